import { fileURLToPath } from 'node:url';
import { configDefaults, defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** Tests that hold a room to its tick rate. They run beside the simulated tests alone, and those give way to them. */
const TIMED = ['packages/server/runtime/test/{faults,platforms,traffic}.test.ts'];
/** Tests that replace a module or the timers, or measure their own process, get a process each. The rest share theirs. */
const ISOLATED = [
  ...TIMED,
  'packages/server/runtime/test/{libc,lifecycle,load,thread-pool}.test.ts',
  'packages/server/lobby/test/live-list.test.ts',
  'test/lobby/{guards,sdk}.test.ts',
];
/** Tests on the simulated clock, which never wait. */
const SIMULATED = [
  'packages/{core/*,sdk/testing}/test/*.test.ts',
  'packages/sdk/client/test/changeover.test.ts',
  'apps/games/*/test/{rules,network,shots}.test.ts',
  '{examples/*,apps/cli/template,test/stress,test/cluster-sim}/*.test.ts',
  'test/{deserted,beginners}.test.ts',
];

/** Only from its source can a package's modules be replaced. */
const REPLACEABLE = {
  '#server/runtime': fileURLToPath(new URL('packages/server/runtime/src/index.ts', import.meta.url)),
};

/** V8's defaults suit a process that runs for hours and has cores to spare. */
const LESS_GC = [
  '--min-semi-space-size=16',
  '--initial-old-space-size=512',
  '--no-memory-reducer',
  '--single-threaded-gc',
];
const LESS_OPTIMISING = [
  '--max-inlined-bytecode-size-cumulative=300',
  process.version.startsWith('v20.') ? '--ticks-before-optimization=10' : '--invocation-count-for-turbofan=10000',
];
/** Optimising a physics engine or a database takes longer than a test uses it for. */
const PLAIN_WASM = ['--no-wasm-dynamic-tiering', '--no-wasm-tier-up'];

class InOrderOfProjects extends BaseSequencer {
  async sort(files) {
    const place = ({ project }) => this.ctx.projects.indexOf(project);
    return (await super.sort(files)).sort((a, b) => place(a) - place(b));
  }
}

export default defineConfig(({ mode }) => {
  // Packages are imported as built, which is a fifth faster.
  const project = ({ fromSource, ...test }) => ({
    ssr: { resolve: { conditions: fromSource ? ['roomkeep-source', 'node'] : ['node'] } },
    test: {
      server: { deps: { external: [/\/dist\/packages\//] } },
      env: { ROOMKEEP_TEST_LONG: mode === 'long' ? '1' : '' },
      testTimeout: mode === 'long' ? 3_600_000 : 120_000,
      // More at once would only wait for the CPU, while their matches go on using it.
      maxConcurrency: 3,
      sequence: { groupOrder: 2 },
      hookTimeout: 120_000,
      expect: { poll: { timeout: 60_000, interval: 100 } },
      ...test,
    },
  });
  // Installing takes minutes and the network, so it has a command of its own.
  if (mode === 'install') return project({ include: ['test/install/install.ts'], fromSource: true });

  // Every Node process would parse these as it starts, which doubles its cost. These tests call no outside address.
  delete process.env.NODE_EXTRA_CA_CERTS;
  // The long forms measure memory and time, so they run everything as it comes.
  const isShort = mode !== 'long';
  // Collecting garbage is a third of esbuild's work.
  if (isShort) process.env.GOGC ??= '800';
  const v8 = (...flags) => (isShort ? flags.flat() : []);

  const exclude = [...configDefaults.exclude, ...ISOLATED, ...SIMULATED];
  return {
    test: {
      globalSetup: mode === 'built' ? [] : 'test/support/build.js',
      reporters: ['default', './test/support/unfinished.js'],
      sequence: { sequencer: InOrderOfProjects },
      // Tests of real parts wait for much of their time, so four keep two cores busy. The long forms time things.
      maxWorkers: mode === 'long' ? 2 : 4,
      projects: [
        project({ name: 'timed', include: TIMED, alias: REPLACEABLE, sequence: { groupOrder: 1 } }),
        project({
          name: 'simulated',
          include: SIMULATED,
          isolate: false,
          execArgv: v8(LESS_GC, LESS_OPTIMISING, PLAIN_WASM),
          setupFiles: 'test/support/give-way.ts',
          sequence: { groupOrder: 1 },
          // One may get little of the CPU until the other tests are over.
          ...(isShort && { testTimeout: 300_000 }),
        }),
        project({ name: 'isolated', include: ISOLATED, exclude: TIMED, alias: REPLACEABLE, execArgv: v8(PLAIN_WASM) }),
        project({
          name: 'real',
          include: ['{packages,apps,test}/**/*.test.ts'],
          exclude,
          isolate: false,
          execArgv: v8(LESS_GC, LESS_OPTIMISING, PLAIN_WASM),
        }),
      ],
    },
  };
});

import { configDefaults, defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** Tests that hold a room to its tick rate. They run beside the simulated tests alone, and those give way to them. */
const TIMED = ['packages/server/runtime/test/{faults,platforms,traffic}.test.ts'];
/** Tests that replace a module or the timers, or measure their own process, get a process each. The rest share theirs. */
const ISOLATED = ['packages/server/{runtime,lobby}/test/*.test.ts', 'test/lobby/{guards,sdk}.test.ts'];
/** Tests on the simulated clock, which never wait. */
const SIMULATED = [
  'packages/{core/*,sdk/testing}/test/*.test.ts',
  'packages/sdk/client/test/changeover.test.ts',
  'apps/games/*/test/{rules,network,shots}.test.ts',
  '{examples/*,apps/cli/template,test/stress,test/cluster-sim}/*.test.ts',
  'test/{deserted,beginners}.test.ts',
];

class InOrderOfProjects extends BaseSequencer {
  async sort(files) {
    const place = ({ project }) => this.ctx.projects.indexOf(project);
    return (await super.sort(files)).sort((a, b) => place(a) - place(b));
  }
}

export default defineConfig(({ mode }) => {
  // Packages are imported as built, which is a fifth faster. Only from their source can their modules be replaced.
  const project = ({ fromSource, ...test }) => ({
    ssr: { resolve: { conditions: fromSource ? ['roomkeep-source', 'node'] : ['node'] } },
    test: {
      server: { deps: { external: [/\/dist\/packages\//] } },
      env: { ROOMKEEP_TEST_LONG: mode === 'long' ? '1' : '' },
      testTimeout: mode === 'long' ? 3_600_000 : 120_000,
      // More at once would only wait for the CPU, while their matches go on using it.
      maxConcurrency: 3,
      hookTimeout: 120_000,
      expect: { poll: { timeout: 60_000, interval: 100 } },
      ...test,
    },
  });
  // Installing takes minutes and the network, so it has a command of its own.
  if (mode === 'install') return project({ include: ['test/install/install.ts'], fromSource: true });

  const exclude = [...configDefaults.exclude, ...ISOLATED, ...SIMULATED];
  return {
    test: {
      globalSetup: 'test/support/build.ts',
      reporters: ['default', './test/support/unfinished.js'],
      sequence: { sequencer: InOrderOfProjects },
      // Tests of real parts wait for much of their time, so four keep two cores busy. The long forms time things.
      maxWorkers: mode === 'long' ? 2 : 4,
      projects: [
        project({ name: 'timed', include: TIMED, fromSource: true }),
        project({ name: 'simulated', include: SIMULATED, isolate: false, setupFiles: 'test/support/give-way.ts' }),
        project({ name: 'isolated', include: ISOLATED, exclude: TIMED, fromSource: true }),
        project({ name: 'real', include: ['{packages,apps,test}/**/*.test.ts'], exclude, isolate: false }),
      ],
    },
  };
});

// The server and the SDK in the surroundings that users give them.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { runInNewContext } from 'node:vm';
import { build } from 'esbuild';
import { connect } from 'roomkeep/client';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { scratchGames } from './support/rules.js';
import { ADMIN_TOKEN, fromRoot, spawnServer } from './support/server.js';

const run = promisify(execFile);
const write = scratchGames();
const scratch = mkdtempSync(join(tmpdir(), 'roomkeep-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const bundle = (contents: string, options: object) =>
  build({ stdin: { contents, resolveDir: fromRoot('') }, bundle: true, logLevel: 'silent', ...options });

it("holds a match to its heap's limit whatever NODE_OPTIONS allows the process", async () => {
  // It would finish with 320 MB.
  const body = `for (let n = 0; n < 50; n++) hoard.push(new Array(1e4).fill(0.5)); if (w.tick === 80) w.finish();`;
  const game = write({ top: 'const hoard = [];', body });
  const server = await spawnServer({ games: [game], webrtc: false }, { NODE_OPTIONS: '--max-old-space-size=1024' });
  onTestFinished(server.stop);
  const [{ id }] = await connect(server.url).games();
  const connection = await connect(server.url).quickJoin(id, { name: 'Ada' });
  const room = async () =>
    (await server.get(`/api/admin/rooms/${connection.seat.room.id}`, { token: ADMIN_TOKEN })).body;
  await expect.poll(async () => (await room()).endReason).toBeDefined();
  expect(await room()).toMatchObject({ endReason: 'crashed', error: expect.stringContaining('memory') });
  await connection.leave();
});

it('plays where libsodium does not load, with an SDK that is bundled for Node far from its packages', async () => {
  const oldGlibc = join(scratch, 'old-glibc.cjs');
  writeFileSync(
    oldGlibc,
    `const { dlopen } = process;
    process.dlopen = (module, file) => {
      if (file.includes('sodium')) throw new Error("version 'GLIBC_2.33' not found");
      return dlopen(module, file);
    };`,
  );
  const server = await spawnServer({ webrtc: false }, { NODE_OPTIONS: `--require ${JSON.stringify(oldGlibc)}` });
  onTestFinished(server.stop);
  expect(server.output()).toContain('glibc 2.33');

  const play = `import { connect } from 'roomkeep/client';
    connect(process.argv[2]).quickJoin('coins', { name: 'Ada', transport: 'udp' })
      .then((seat) => (console.log(seat.stats.transport), seat.leave()));`;
  for (const [format, name] of Object.entries({ esm: 'play.mjs', cjs: 'play.cjs' })) {
    const outfile = join(scratch, name);
    await bundle(play, { platform: 'node', format, outfile });
    expect((await run(process.execPath, [outfile, server.url])).stdout).toBe('udp\n');
  }
});

it.each(['react-native', 'workerd'])(
  'has an SDK that loads under the condition %s, with no DOM and no Node',
  async (name) => {
    const source = `import { connect } from 'roomkeep/client'; globalThis.lobby = connect('localhost');`;
    const { outputFiles } = await bundle(source, {
      platform: 'neutral',
      conditions: [name],
      format: 'iife',
      write: false,
    });
    const globals = { URL, TextEncoder, TextDecoder };
    runInNewContext(outputFiles[0].text, globals);
    expect(globals.lobby.quickJoin).toBeTypeOf('function');
  },
);

describe("npm's scripts", () => {
  const { scripts } = JSON.parse(readFileSync(fromRoot('package.json'), 'utf8'));

  it('mean the same to cmd.exe as to a POSIX shell', () => {
    for (const command of Object.values<string>(scripts).flatMap((script) => script.split(' && '))) {
      expect(command).toMatch(/^(node|npm|vitest|esbuild|tsc|eslint|prettier|depcruise)( [\w./=:-]+| "[\w#*:-]+")*$/);
    }
  });

  it.skipIf(process.platform === 'win32')('drain the server when their shell is stopped', async () => {
    const flags = `examples/coins --port=0 --bind=127.0.0.1 --data-dir="${join(scratch, 'data')}"`;
    const env = { ...process.env, npm_lifecycle_script: scripts.start };
    // With a second command, no shell can give its own process to the server.
    const shell = spawn('sh', ['-c', `${scripts.start} ${flags}; true`], { cwd: fromRoot(''), env, detached: true });
    let output = '';
    shell.stdout.on('data', (text) => (output += text));
    const closed = once(shell, 'close');
    onTestFinished(() => void (shell.stdout.closed || process.kill(-shell.pid!, 'SIGKILL')));
    await expect.poll(() => output).toContain('is ready');
    shell.kill('SIGTERM');
    await closed;
    expect(output).toContain('"Stopped"');
  });
});

it('has the same line ends in a clone on Windows', async () => {
  const files = ['bin/roomkeep.js', '.ci/run', 'infra/Dockerfile', 'apps/cli/template/rules.ts'];
  const prefix = join(scratch, 'clone/');
  await run('git', ['-c', 'core.autocrlf=true', 'checkout-index', `--prefix=${prefix}`, ...files], {
    cwd: fromRoot(''),
  });
  for (const file of files) expect(readFileSync(prefix + file, 'utf8'), file).not.toContain('\r');
});

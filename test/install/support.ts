import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { someUdpPorts } from '../support/ports.js';
import { clientOf, fromRoot } from '../support/server.js';

/** As in a user's own shell: nothing of this checkout's, of the npm that runs the tests, or of vitest's. */
const INHERITED = /^(npm_(?!config_)|npm_config_local_prefix|INIT_CWD|NODE_ENV|NODE_PATH|VITEST|ROOMKEEP_)/;
const ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED.test(name))),
  PATH: process.env
    .PATH!.split(delimiter)
    .filter((folder) => !folder.endsWith(join('node_modules', '.bin')))
    .join(delimiter),
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_prefer_offline: 'true',
  NO_COLOR: '1',
  // For examples/tumble, which takes no flags.
  PORT: '0',
};

/** Gives its standard output. */
export async function run(cwd: string, command: string, ...args: string[]) {
  const { stdout } = await promisify(execFile)(command, args, { cwd, env: ENV }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** A new repository with this checkout's files as they are now, committed or not. */
export async function copyRepository(target: string) {
  const listed = await run(fromRoot(''), 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  const paths = listed.split('\0').filter((path) => path && existsSync(fromRoot(path)));
  for (const path of paths) await cp(fromRoot(path), join(target, path));
  await run(target, 'git', 'init', '-q');
  await run(target, 'git', 'add', '-A');
  await run(
    target,
    'git',
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@localhost',
    'commit',
    '-qm',
    'Copy',
    '--no-gpg-sign',
  );
}

/** Runs a command that serves, in a process group of its own, as a terminal would. */
export async function serving(cwd: string, command: string, ...args: string[]) {
  const { first } = someUdpPorts();
  const flags = ['--port=0', '--bind=127.0.0.1', `--udp-ports=${first}-${first + 99}`];
  const unset = flags.filter((flag) => !args.some((arg) => arg.split('=')[0] === flag.split('=')[0]));
  const child = spawn(command, [...args, ...unset], { cwd, env: ENV, detached: true });
  let output = '';
  let running = true;
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  // Only once every process that holds its output has gone.
  const closed = once(child, 'close').finally(() => (running = false));
  onTestFinished(() => void (running && process.kill(-child.pid!, 'SIGKILL')));

  const address = /(?:ready|Play) at (http:\/\/(?:127\.0\.0\.1|localhost):\d+)/;
  await expect.poll(() => !running || address.test(output), { timeout: 600_000 }).toBe(true);
  expect(output).toMatch(address);
  return {
    ...clientOf(address.exec(output)![1]),
    /** A supervisor signals the one process. Ctrl-C reaches the whole group. */
    async stop(signal: 'SIGTERM' | 'SIGINT') {
      process.kill(signal === 'SIGINT' ? -child.pid! : child.pid!, signal);
      const [code] = await closed;
      return { code, output };
    },
  };
}

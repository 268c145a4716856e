import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export async function freeTcpPort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A real redis-server that keeps nothing, on a socket of its own. */
export async function startRedis(program: string, ...flags: string[]) {
  const folder = mkdtempSync(join(tmpdir(), 'roomkeep-redis-'));
  const url = join(folder, 'redis.sock');
  let child: ChildProcess;

  const start = () =>
    new Promise<void>((resolve, reject) => {
      let output = '';
      child = spawn(program, ['--port', '0', '--unixsocket', url, '--save', '', '--dir', folder, ...flags]);
      child.on('exit', () => reject(new Error(`redis-server did not start:\n${output}`)));
      child.stdout!.on('data', (data) => /ready to accept connections/i.test((output += data)) && resolve());
    });
  const kill = async () => {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  };

  await start();
  return {
    url,
    freeze: () => void child.kill('SIGSTOP'),
    thaw: () => void child.kill('SIGCONT'),
    /** Empty, unless it was told to SAVE. */
    restart: () => kill().then(start),
    stop: () => kill().then(() => rmSync(folder, { recursive: true, force: true })),
  };
}

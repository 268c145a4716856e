import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { freeTcpPort } from './ports.js';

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

/** A primary and its replicas on loopback, all in step. */
export async function startReplicated(program: string, replicaCount: number) {
  async function start(...flags: string[]) {
    const port = await freeTcpPort();
    const tcp = ['--port', `${port}`, '--bind', '127.0.0.1', '--repl-diskless-sync-delay', '0'];
    const server = await startRedis(program, ...tcp, ...flags);
    const client = new Redis(server.url).on('error', () => {});
    return { ...server, port, client, stop: () => (client.disconnect(), server.stop()) };
  }
  const primary = await start();
  const replicas = await Promise.all(
    Array.from({ length: replicaCount }, () => start('--replicaof', '127.0.0.1', `${primary.port}`)),
  );
  while ((await primary.client.info('replication')).split('state=online').length <= replicaCount) await sleep(50);
  return {
    primary,
    replicas,
    stop: async () => void (await Promise.all([primary, ...replicas].map(({ stop }) => stop()))),
  };
}

/** Three Sentinels that watch that primary as `main`. It resolves once they know each other and the replicas. */
export async function startSentinels(program: string, primaryPort: number, replicaCount: number) {
  const folder = mkdtempSync(join(tmpdir(), 'roomkeep-sentinels-'));
  const ports = await Promise.all([1, 2, 3].map(freeTcpPort));
  const children = ports.map((port) => {
    const file = join(folder, `${port}.conf`);
    const watch = [
      `monitor main 127.0.0.1 ${primaryPort} 2`,
      'down-after-milliseconds main 2000',
      'failover-timeout main 3000',
    ];
    writeFileSync(file, [`port ${port}`, 'bind 127.0.0.1', ...watch.map((line) => `sentinel ${line}`), ''].join('\n'));
    // The same program as redis-sentinel.
    return spawn(program, [file, '--sentinel'], { stdio: 'ignore' });
  });
  async function untilAllSay(isTrue: (info: string) => boolean) {
    for (const port of ports) {
      const client = new Redis({ port, host: '127.0.0.1', enableReadyCheck: false }).on('error', () => {});
      while (!isTrue(await client.info('sentinel'))) await sleep(100);
      client.disconnect();
    }
  }
  await untilAllSay((info) => info.includes(`slaves=${replicaCount},sentinels=3`));
  return {
    ports,
    /** A replica takes writes before this, and its clients connect once more when each Sentinel announces it. */
    electionOver: () => untilAllSay((info) => info.includes('status=ok') && !info.includes(`:${primaryPort},`)),
    url: `redis+sentinel://${ports.map((port) => `127.0.0.1:${port}`).join()}/main`,
    async stop() {
      await Promise.all(children.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

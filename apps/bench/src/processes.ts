// The benchmark's child processes, each pinned to a core, and what Linux knows of them.
import { spawn } from 'node:child_process';
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import type { AddressInfo } from 'node:net';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BUCKET_SECONDS } from '#server/runtime';
import { ADMIN_TOKEN, folderOf, fromRoot } from './setting.js';
import type { Trial } from './workload.js';

const CORES = { server: 0, clients: availableParallelism() > 1 ? 1 : 0 };
const CLOCK_TICKS_PER_SECOND = 100;
const START_MS = 60_000;

const children = new Set<ChildProcess>();
process.once('exit', () => children.forEach((child) => child.kill('SIGKILL')));

export function spawnPinned(role: keyof typeof CORES, args: readonly string[]): ChildProcess {
  const stdio =
    role === 'clients'
      ? (['ignore', 'inherit', 'inherit', 'ipc'] as const)
      : (['ignore', 'ignore', 'inherit'] as const);
  const child = spawn('taskset', ['-c', `${CORES[role]}`, process.execPath, ...args], { stdio: [...stdio] });
  children.add(child);
  child.once('exit', () => children.delete(child));
  return child;
}

export async function stop(child: ChildProcess): Promise<void> {
  if (children.has(child)) await Promise.all([once(child, 'exit'), child.kill('SIGKILL')]);
}

export interface Server {
  readonly url: string;
  readonly metricsUrl: string;
  /** Of all its threads, in the kernel too. */
  cpuSeconds(): number;
  memoryMb(): number;
  stop(): Promise<void>;
}

export async function startServer(
  trial: Pick<Trial, 'contender' | 'matchesPerThread'>,
  games: readonly string[],
): Promise<Server> {
  const port = await freePort();
  const metricsPort = trial.contender === 'colyseus' ? await freePort() : port;
  const dataDir = mkdtempSync(join(tmpdir(), 'roomkeep-bench-'));
  const flags = {
    port,
    bind: '127.0.0.1',
    'data-dir': dataDir,
    'empty-timeout': 600,
    'admin-token': ADMIN_TOKEN,
    'matches-per-thread': trial.matchesPerThread ?? 1,
  };
  const child = spawnPinned(
    'server',
    trial.contender === 'colyseus'
      ? [
          fromRoot('apps/bench/colyseus/server.js'),
          JSON.stringify({ port, metricsPort, bucketSeconds: BUCKET_SECONDS }),
        ]
      : [
          fromRoot('bin/roomkeep.js'),
          'serve',
          ...games.map(folderOf),
          '--no-rate-limit',
          ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
        ],
  );
  const base = `http://127.0.0.1:${metricsPort}`;
  const server: Server = {
    url: `http://127.0.0.1:${port}`,
    metricsUrl: `${base}/metrics`,
    cpuSeconds() {
      const fields = readFileSync(`/proc/${child.pid}/stat`, 'utf8').split(') ')[1].split(' ');
      return (Number(fields[11]) + Number(fields[12])) / CLOCK_TICKS_PER_SECOND;
    },
    memoryMb: () => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))![1]) / 1024,
    async stop() {
      await stop(child);
      rmSync(dataDir, { recursive: true, force: true });
    },
  };
  if (await becomesReady(`${base}/readyz`, child)) return server;
  await server.stop();
  throw new Error('The server did not start.');
}

async function becomesReady(url: string, child: ChildProcess): Promise<boolean> {
  const endMs = performance.now() + START_MS;
  while (!(await fetch(url).catch(() => undefined))?.ok) {
    if (!children.has(child) || performance.now() > endMs) return false;
    await sleep(50);
  }
  return true;
}

async function freePort(): Promise<number> {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), 'close');
  return port;
}

// The benchmark's child processes, each pinned to a core, and what Linux knows of them.
import { execFile, spawn } from 'node:child_process';
import type { ChildProcess, StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import type { AddressInfo } from 'node:net';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { BUCKET_SECONDS } from '#server/runtime';
import type { Measurement } from './measure.js';
import { ADMIN_TOKEN, folderOf, fromRoot } from './setting.js';
import type { Trial } from './workload.js';

export const CORES = { server: 0, clients: availableParallelism() > 1 ? 1 : 0 };
const CLOCK_TICKS_PER_SECOND = 100;
const START_MS = 60_000;

const children = new Set<ChildProcess>();
process.once('exit', () => children.forEach((child) => child.kill('SIGKILL')));

export function spawnChild([program, ...args]: readonly string[], stdio: StdioOptions): ChildProcess {
  const child = spawn(program, args, { stdio });
  children.add(child);
  child.once('exit', () => children.delete(child));
  return child;
}

export function spawnPinned(role: keyof typeof CORES | 'either', args: readonly string[]): ChildProcess {
  const stdio: StdioOptions =
    role === 'clients' ? ['ignore', 'inherit', 'inherit', 'ipc'] : ['ignore', 'ignore', 'inherit'];
  return spawnChild(
    [...(role === 'either' ? [] : ['taskset', '-c', `${CORES[role]}`]), process.execPath, ...args],
    stdio,
  );
}

/** Runs a script that prints a measurement. In namespaces of its own it reaches no network and leaves no process. */
export async function measureApart(script: string, trial?: object): Promise<Measurement> {
  const asRoot = process.getuid!() === 0 ? [] : ['--map-root-user'];
  const namespaces = [...asRoot, '--net', '--pid', '--mount-proc', '--kill-child'];
  const command = [process.execPath, fromRoot(`dist/apps/bench/src/${script}.js`), JSON.stringify(trial ?? {})];
  const withLoopback = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...command];
  return JSON.parse((await promisify(execFile)('unshare', [...namespaces, ...withLoopback])).stdout);
}

/** Of all its threads, in the kernel too. */
export function cpuSecondsOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / CLOCK_TICKS_PER_SECOND;
}

export const memoryMbOf = (pid: number): number =>
  Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;

export async function stop(child: ChildProcess): Promise<void> {
  if (children.has(child)) await Promise.all([once(child, 'exit'), child.kill('SIGKILL')]);
}

export interface BenchServer {
  readonly url: string;
  readonly metricsUrl: string;
  cpuSeconds(): number;
  memoryMb(): number;
  /** The largest in its data folder, if there is one. */
  checkpointKb(): number | undefined;
  stop(): Promise<void>;
}

interface ServerChoices {
  readonly bind?: string;
  /** Default true: it has one core, and its clients the other. */
  readonly pinned?: boolean;
  readonly flags?: Readonly<Record<string, string>>;
}

/** It flushes its log once a second, as one with replicas may. It never rewrites it: that would take one of the two cores. */
export async function startRedis(): Promise<{ url: string; pid: number; stop(): Promise<void> }> {
  const folder = mkdtempSync(join(tmpdir(), 'roomkeep-bench-'));
  const url = join(folder, 'redis.sock');
  const flags = [
    '--port',
    '0',
    '--unixsocket',
    url,
    '--dir',
    folder,
    '--appendonly',
    'yes',
    '--save',
    '',
    '--auto-aof-rewrite-percentage',
    '0',
  ];
  const child = spawnChild(['redis-server', ...flags], 'ignore');
  await once(child, 'spawn');
  while (!existsSync(url) && children.has(child)) await sleep(20);
  const removeFolder = () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  return { url, pid: child.pid!, stop: () => stop(child).then(removeFolder) };
}

export async function startServer(
  trial: Pick<Trial, 'contender' | 'matchesPerThread'> & ServerChoices,
  games: readonly string[],
): Promise<BenchServer> {
  const { bind = '127.0.0.1', contender } = trial;
  const port = await freePort();
  const metricsPort = contender !== 'roomkeep' ? await freePort() : port;
  const dataDir = mkdtempSync(join(tmpdir(), 'roomkeep-bench-'));
  const flags = {
    port,
    bind,
    'data-dir': dataDir,
    'empty-timeout': 600,
    'admin-token': ADMIN_TOKEN,
    'matches-per-thread': trial.matchesPerThread ?? 1,
    ...trial.flags,
  };
  const child = spawnPinned(
    trial.pinned === false ? 'either' : 'server',
    contender !== 'roomkeep'
      ? [
          fromRoot('apps/bench/colyseus/server.js'),
          JSON.stringify({
            port,
            metricsPort,
            bind,
            plain: contender === 'plain colyseus',
            bucketSeconds: BUCKET_SECONDS,
          }),
        ]
      : [
          fromRoot('bin/roomkeep.js'),
          'serve',
          ...games.map(folderOf),
          '--no-rate-limit',
          ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
        ],
  );
  const base = `http://${bind}:${metricsPort}`;
  const server: BenchServer = {
    url: `http://${bind}:${port}`,
    metricsUrl: `${base}/metrics`,
    cpuSeconds: () => cpuSecondsOf(child.pid!),
    memoryMb: () => memoryMbOf(child.pid!),
    checkpointKb() {
      const names = readdirSync(dataDir, { recursive: true, encoding: 'utf8' }).filter((name) =>
        name.endsWith('.checkpoint'),
      );
      // A checkpoint is missing for a moment while it is replaced.
      const sizes = names.map((name) => statSync(join(dataDir, name), { throwIfNoEntry: false })?.size ?? 0);
      return Math.max(0, ...sizes) / 1000 || undefined;
    },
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

export async function freePort(): Promise<number> {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), 'close');
  return port;
}

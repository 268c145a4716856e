// What this process may use of its machine. In a container, that is less than the machine has.
import { readFileSync } from 'node:fs';
import { availableParallelism, freemem, getPriority, hostname, totalmem } from 'node:os';
import { dirname, join } from 'node:path';

/** A file may be missing, and none can be read while the process is out of descriptors. */
function readOr<T>(otherwise: T, read: () => T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}

const readIfThere = (file: string): string => readOr('', () => readFileSync(file, 'utf8'));

/** The same in every container on one machine. */
export const MACHINE_ID = readIfThere('/proc/sys/kernel/random/boot_id').trim() || hostname();

/** The whole machine's, since it started. All 0 off Linux. `os.cpus()` would also ask each core for its speed, slowly. */
export function machineTimes(
  root = '/',
  niceness = getPriority(),
): { readonly cores: number; readonly idle: number; readonly total: number } {
  const [all = '', ...cores] = readIfThere(join(root, 'proc/stat')).match(/^cpu.*/gm) ?? [];
  // User, nice, system, idle, waiting for I/O, two kinds of interrupt, and stolen by a hypervisor.
  const times = all.split(/ +/).slice(1, 9).map(Number);
  const sum = (some: number[]): number => some.reduce((a, b) => a + b, 0);
  // Work at a lower priority, such as a backup's, gives way to matches.
  const yielding = niceness > 0 ? [] : times.slice(1, 2);
  return { cores: cores.length, idle: sum([...times.slice(3, 5), ...yielding]), total: sum(times) };
}

/** The cores that it may run on, or its cgroup's quota if that is less. */
export function usableCores(root = '/'): number {
  const read = (...path: string[]): string => readIfThere(join(root, ...path));
  const quotas: number[] = [];
  // A line is "0::/path" under cgroups v2 and "4:cpu,cpuacct:/path" under v1. Any group above it may set the limit.
  for (const line of read('proc/self/cgroup').trim().split('\n')) {
    const [, controllers = '', path = '/'] = line.split(':');
    if (controllers !== '' && !controllers.split(',').includes('cpu')) continue;
    for (let group = path; ; group = dirname(group)) {
      const setting = (name: string): string => read('sys/fs/cgroup', controllers, group, name).trim();
      const [quota, period] = setting('cpu.max').split(' ');
      quotas.push(Number(quota || setting('cpu.cfs_quota_us')) / Number(period ?? setting('cpu.cfs_period_us')));
      if (group === dirname(group)) break;
    }
  }
  return Math.min(availableParallelism(), ...quotas.filter((cores) => cores > 0));
}

/** A cgroup's own figure for its use counts cached files, which it would give up, so the resident size stands in. */
export function memory(): { readonly usedBytes: number; readonly freeBytes: number } {
  const totalBytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  const usedBytes = readOr(0, process.memoryUsage.rss);
  // macOS and the BSDs count only unused pages as free, and keep almost none: the rest is cache that they would give up.
  const availableBytes = ['linux', 'win32'].includes(process.platform) ? freemem() : Infinity;
  return { usedBytes, freeBytes: Math.max(Math.min(availableBytes, totalBytes - usedBytes), 0) };
}

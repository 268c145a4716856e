// What this process may use of its machine. In a container, that is less than the machine has.
import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism, freemem, totalmem } from 'node:os';
import { dirname, join } from 'node:path';

/** The cores that it may run on, or its cgroup's quota if that is less. */
export function usableCores(root = '/'): number {
  const read = (...path: string[]): string => {
    const file = join(root, ...path);
    return existsSync(file) ? readFileSync(file, 'utf8') : '';
  };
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
export function memory(): { readonly totalBytes: number; readonly freeBytes: number } {
  const totalBytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return { totalBytes, freeBytes: Math.max(Math.min(freemem(), totalBytes - process.memoryUsage.rss()), 0) };
}

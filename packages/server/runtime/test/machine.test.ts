import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { machineTimes, usableCores } from '../src/machine.js';

const ALL = availableParallelism();

function emptyRoot() {
  const root = mkdtempSync(join(tmpdir(), 'roomkeep-machine-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const write = (file, text) => {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), `${text}\n`);
  };
  return { root, write };
}

it('counts the time of work at a lower priority as idle, unless this process is such work', () => {
  const { root, write } = emptyRoot();
  write('proc/stat', 'cpu  1 20 300 4000 50000 0 0 0 0 0\ncpu0 1 20 300 4000 50000 0 0 0 0 0');
  expect(machineTimes(root, 0)).toEqual({ cores: 1, idle: 54_020, total: 54_321 });
  expect(machineTimes(root, 10).idle).toBe(54_000);
});

it.each([
  ['no cgroups', undefined, {}, ALL],
  ['v2 without a limit', '0::/', { 'cpu.max': 'max 100000' }, ALL],
  ['v2 in a container', '0::/', { 'cpu.max': '50000 100000' }, 0.5],
  ['v2 under a limited slice', '0::/a/b', { 'a/b/cpu.max': 'max 100000', 'a/cpu.max': '25000 100000' }, 0.25],
  ['v1 without a limit', '1:cpu:/', { 'cpu/cpu.cfs_quota_us': '-1', 'cpu/cpu.cfs_period_us': '100000' }, ALL],
  [
    'v1 in a container',
    '5:memory:/docker/x\n4:cpu,cpuacct:/docker/x',
    { 'cpu,cpuacct/cpu.cfs_quota_us': '75000', 'cpu,cpuacct/cpu.cfs_period_us': '100000' },
    0.75,
  ],
])('counts the cores with %s', (_, membership, settings, cores) => {
  const { root, write } = emptyRoot();
  if (membership) write('proc/self/cgroup', membership);
  for (const [file, text] of Object.entries(settings)) write(`sys/fs/cgroup/${file}`, text);
  expect(usableCores(root)).toBe(cores);
});

import { afterEach, expect, it, vi } from 'vitest';
import { LoadMeter } from '../src/load.js';

const machine = vi.hoisted(() => ({ cores: 4, idle: 0, total: 0 }));
vi.mock('../src/machine.js', async (original) => ({
  ...(await original()),
  usableCores: () => machine.cores,
  machineTimes: () => ({ ...machine }),
}));
afterEach(() => vi.restoreAllMocks());

/** A meter in a process whose use of the CPU is made up. Shares are of all its cores. */
function simulatedMeter() {
  let user = 0;
  vi.spyOn(process, 'cpuUsage').mockImplementation(() => ({ user, system: 0 }));
  let hostsShare = 0;
  const meter = new LoadMeter(() => hostsShare * machine.cores);
  const read = () => meter.read(1, 100, 100, 0);
  function run(seconds, { cpu, ticks, starting = false, allHosts = 0, everything = cpu }) {
    hostsShare = allHosts;
    const roundCoreMs = 250 * read().cores;
    for (let round = 0; round < seconds * 4; round++) {
      user += cpu * roundCoreMs * 1000;
      machine.total += 100;
      machine.idle += 100 * (1 - everything);
      meter.sample(250, ticks * roundCoreMs, starting);
    }
    return read();
  }
  return { read, run };
}

it('is short of CPU under lasting load, but not after a spike or a burst of creates', () => {
  const { run } = simulatedMeter();
  expect(run(1, { cpu: 1, ticks: 0.9 }).shortage).toBeUndefined();
  expect(run(20, { cpu: 1, ticks: 0.1, starting: true }).shortage).toBeUndefined();
  expect(run(6, { cpu: 0.95, ticks: 0.8 })).toMatchObject({ shortage: 'cpu', headroom: 0 });
  expect(run(2, { cpu: 0.3, ticks: 0.2 }).shortage).toBeUndefined();
});

it('is short of CPU when hosts and lobbies fill the machine between them, but not when other programs do', () => {
  const { run } = simulatedMeter();
  expect(run(20, { cpu: 0.1, ticks: 0.1, everything: 1 }).shortage).toBeUndefined();
  expect(run(20, { cpu: 0.2, ticks: 0.1, allHosts: 0.6, everything: 0.7 }).shortage).toBeUndefined();
  expect(run(6, { cpu: 0.2, ticks: 0.1, allHosts: 0.6, everything: 0.95 }).shortage).toBe('cpu');
});

it('has less headroom when other programs stretch its ticks', () => {
  const { run } = simulatedMeter();
  expect(run(20, { cpu: 0.1, ticks: 0.9 }).headroom).toBeCloseTo(0.1);
});

it("is short of memory near its cgroup's limit", () => {
  const { read } = simulatedMeter();
  vi.spyOn(process, 'constrainedMemory').mockReturnValue(process.memoryUsage.rss() + 2 ** 20);
  expect(read()).toMatchObject({ shortage: 'memory', headroom: 0 });
});

import * as limits from './limits.js';
import { machineTimes, memory, usableCores } from './machine.js';
import type { HostLoad, Shortage } from './types.js';

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Measures how much more this host can take. */
export class LoadMeter {
  private readonly cores = usableCores();
  private tickShare = 0;
  private cpuShare = 0;
  private cpuMs = cpuMs();
  private machineShare = 0;
  private machine = machineTimes();

  /** `hostsCores` is what all the hosts on this machine use. */
  constructor(private readonly hostsCores: () => number = () => 0) {}

  /** `busyMs` is time on the clock, so it also grows when other programs take the cores away. */
  sample(elapsedMs: number, busyMs: number, startedThreads: boolean): void {
    const previousCpuMs = this.cpuMs;
    this.cpuMs = cpuMs();
    const tickShare = busyMs / elapsedMs / this.cores;
    let cpuShare = (this.cpuMs - previousCpuMs) / elapsedMs / this.cores;
    // A burst of creates takes every core for a moment, and says nothing of what its rooms will need.
    if (startedThreads) cpuShare = Math.min(cpuShare, Math.max(tickShare, this.cpuShare));
    this.tickShare += (tickShare - this.tickShare) * limits.LOAD_SMOOTHING;
    this.cpuShare += (cpuShare - this.cpuShare) * limits.LOAD_SMOOTHING;
    this.sampleMachine(startedThreads);
  }

  /** Hosts and lobbies that share a machine can fill it between them, while each uses only a part. */
  private sampleMachine(startedThreads: boolean): void {
    const before = this.machine;
    const { cores, idle, total } = machineTimes();
    if (total <= before.total) return;
    this.machine = { cores, idle, total };
    const hostsShare = Math.max(this.hostsCores(), this.cpuShare * this.cores) / cores;
    let share = hostsShare < limits.MIN_HOSTS_SHARE ? 0 : 1 - (idle - before.idle) / (total - before.total);
    if (startedThreads) share = Math.min(share, Math.max(hostsShare, this.machineShare));
    this.machineShare += (share - this.machineShare) * limits.LOAD_SMOOTHING;
  }

  /** `expectedCores` is what the rooms' ticks will take once all of them play. */
  read(rooms: number, maxRooms: number, ports: number, startingThreads: number, expectedCores = 0): HostLoad {
    const { usedBytes, freeBytes } = memory();
    const spareBytes = freeBytes - limits.MIN_FREE_MEMORY_BYTES - startingThreads * limits.THREAD_MEMORY_BYTES;
    // CPU comes last, since it is the one shortage that a restore overlooks.
    const left: [Shortage, number][] = [
      ['rooms', 1 - rooms / maxRooms],
      ['ports', 1 - rooms / ports],
      // Of what this host could have: other programs' memory is none of its load.
      ['memory', spareBytes / (usedBytes + freeBytes)],
      ['cpu', 1 - Math.max(this.cpuShare, this.machineShare) / limits.MAX_CPU_SHARE],
      ['cpu', 1 - expectedCores / this.cores / limits.MAX_TICK_SHARE],
    ];
    return {
      rooms,
      maxRooms: Math.min(maxRooms, ports),
      cores: this.cores,
      tickShare: this.tickShare,
      cpuShare: this.cpuShare,
      headroom: Math.max(Math.min(1 - this.tickShare, ...left.map(([, share]) => share)), 0),
      shortage: left.find(([, share]) => !(share > 0))?.[0],
    };
  }
}

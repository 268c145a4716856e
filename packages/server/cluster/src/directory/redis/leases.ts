import { z } from 'zod';
import type { HostLease } from '../records.js';
import type { StoredLease } from '../store.js';

/** The answer of the script `leases`. A host that has gone has only its id. */
type LeaseReading = [
  generation: string,
  nowMs: number,
  isWhole: 0 | 1,
  hostCount: number,
  hosts: [id: string, json?: string, lapsesAtMs?: number][],
];

/**
 * One node's copy of every lease. Were each node to read them all, Redis's work would grow with the square of the nodes.
 * So a read brings only the hosts that came, changed, lapsed or went since the last, and the load of a few others.
 */
export class LeaseCopy {
  private readonly hosts = new Map<string, { lease: HostLease | undefined; lapsedAtMs: number }>();
  private readonly descriptions = new Map<string, string>();
  private since: [generation: string, atMs: number] | [] = [];

  async read(run: (...since: (string | number)[]) => Promise<LeaseReading>): Promise<StoredLease[]> {
    const [generation, nowMs, isWhole, hostCount, hosts] = await run(...this.since);
    if (isWhole) this.hosts.clear();
    for (const [id, json, lapsesAtMs = 0] of hosts) {
      if (json !== undefined)
        this.hosts.set(id, { lease: parseLease(id, json), lapsedAtMs: lapsesAtMs > nowMs ? Infinity : lapsesAtMs });
      else this.hosts.delete(id);
    }
    this.since = [generation, nowMs];
    if (!isWhole && this.hosts.size !== hostCount) {
      // The keys changed with no announcement, as when they are flushed.
      this.since = [];
      return this.read(run);
    }
    return [...this.hosts].map(([id, { lease, lapsedAtMs }]) => ({ id, lease, lapsedMs: nowMs - lapsedAtMs }));
  }

  /** Tells `run` whether every node must read this lease at once: whether more than its load has changed. */
  async renew<T>(lease: HostLease, run: (announce: boolean) => Promise<T>): Promise<T> {
    const description = JSON.stringify({ ...lease, rooms: 0, coresUsed: 0, headroom: 0 });
    const announce = description !== this.descriptions.get(lease.id);
    this.descriptions.delete(lease.id);
    const answer = await run(announce);
    this.descriptions.set(lease.id, description);
    return answer;
  }
}

/** What every node computes with. */
const usableLease = z.object({
  url: z.url(),
  secret: z.string(),
  games: z.array(z.object({ id: z.string() })),
  rooms: z.number(),
  maxRooms: z.number(),
  headroom: z.number(),
  cores: z.number(),
  coresUsed: z.number(),
});

/** Undefined if it is damaged. A host that lives writes it again at its next renewal. */
function parseLease(id: string, json: string): HostLease | undefined {
  try {
    const stored = JSON.parse(json) as HostLease & { lease?: HostLease };
    // Version 1 was the lease alone.
    const lease = stored.lease ?? stored;
    return lease.id === id && usableLease.safeParse(lease).success ? lease : undefined;
  } catch {
    return undefined;
  }
}

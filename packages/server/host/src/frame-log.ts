import { checkpointSpacing, LEASE_RENEWAL_MS, sleep, type RoomFrames } from '#server/cluster';
import type { HostContext } from './context.js';
import { LARGE_CLUSTER_LOG_INTERVAL_MS, LOG_INTERVAL_MS } from './limits.js';

export const logIntervalMs = (clusterRooms: number): number =>
  checkpointSpacing(clusterRooms) > 1 ? LARGE_CLUSTER_LOG_INTERVAL_MS : LOG_INTERVAL_MS;

/** One room's side of the log. */
export interface LogSource {
  readonly durable: boolean;
  /** The log must keep every entry after this position. */
  readonly neededAfter: number;
  takeFrames(): (RoomFrames & { readonly markStored: () => void }) | undefined;
  /** Its frames may not have been stored, or it may have another owner. */
  rewrite(): unknown;
}

/** Stores the frames of all of a host's rooms, in one write at a time. */
export class FrameLog {
  /** How many entries have been sent. */
  position = 0;
  /** By the room's id. */
  private readonly sources = new Map<string, LogSource>();
  private isWanted = false;
  private isFlushing = false;

  constructor(private readonly host: Pick<HostContext, 'id' | 'clock' | 'directory' | 'metrics' | 'pool'>) {}

  /** Returns the function that removes it. */
  add(roomId: string, source: LogSource): () => void {
    this.sources.set(roomId, source);
    return () => void (this.sources.get(roomId) === source && this.sources.delete(roomId));
  }

  /** A source has frames. */
  wake(): void {
    this.isWanted = true;
    if (!this.isFlushing) void this.flush();
  }

  private async flush(): Promise<void> {
    this.isFlushing = true;
    while (this.isWanted) {
      this.isWanted = false;
      await Promise.all([this.append(), sleep(this.host.clock, logIntervalMs(this.host.pool.roomCount()))]);
    }
    this.isFlushing = false;
  }

  private async append(): Promise<void> {
    const sources = [...this.sources.values()];
    const rooms = sources.flatMap((source) => source.takeFrames() ?? []);
    if (rooms.length === 0) return;
    const keepEntries = ++this.position - Math.min(...sources.map(({ neededAfter }) => neededAfter));
    const durable = sources.some((source) => source.durable);
    try {
      const taken = await this.host.directory.appendFrames(this.host.id, rooms, { keepEntries, durable });
      for (const roomId of taken) this.sources.get(roomId)?.rewrite();
      for (const room of rooms) if (!taken.includes(room.record.id)) room.markStored();
    } catch {
      // Each room logs its own failure, if its next write fails too.
      this.host.metrics.directoryFailed('write');
      for (const source of this.sources.values()) source.rewrite();
      // The next renewal fixes a failure that concerns the lease.
      await sleep(this.host.clock, LEASE_RENEWAL_MS);
    }
  }
}

import { checkpointSpacing, coalesce, LEASE_RENEWAL_MS, sleep, type RoomFrames } from '#server/cluster';
import type { HostContext } from './context.js';
import { LARGE_CLUSTER_LOG_INTERVAL_MS, LOG_INTERVAL_MS } from './limits.js';
import type { RoomWriter } from './room-writer.js';

export const logIntervalMs = (clusterRooms: number): number =>
  checkpointSpacing(clusterRooms) > 1 ? LARGE_CLUSTER_LOG_INTERVAL_MS : LOG_INTERVAL_MS;

/** Stores the frames of all of a host's rooms, in one write at a time. */
export class FrameLog {
  /** How many entries have been sent. */
  position = 0;
  /** Of the rooms that have a match on this host. */
  readonly writers = new Set<RoomWriter>();
  /** A writer has increments. */
  readonly flush = coalesce(() =>
    Promise.all([this.append(), sleep(this.host.clock, logIntervalMs(this.host.pool.roomCount()))]),
  );

  constructor(private readonly host: Pick<HostContext, 'id' | 'clock' | 'directory' | 'metrics' | 'pool'>) {}

  private async append(): Promise<void> {
    const batch: (RoomFrames & { writer: RoomWriter; added: number })[] = [];
    let neededAfter = this.position;
    let durable = false;
    for (const writer of this.writers) {
      const { room, added } = writer;
      for (const frames of writer.takeIncrements()) batch.push({ record: room.record, frames, writer, added });
      neededAfter = Math.min(neededAfter, writer.neededAfter);
      durable ||= writer.durable;
    }
    if (batch.length === 0) return;
    const keepEntries = ++this.position - neededAfter;
    try {
      const taken = await this.host.directory.appendFrames(this.host.id, batch, { keepEntries, durable });
      for (const writer of this.writers) if (taken.includes(writer.room.record.id)) void writer.rewrite();
      for (const { record, writer, added } of batch) if (!taken.includes(record.id)) writer.markStored(added);
    } catch {
      // Each room logs its own failure, if its next write fails too.
      this.host.metrics.directoryFailed('write');
      for (const writer of this.writers) void writer.rewrite();
      // The next renewal fixes a failure that concerns the lease.
      await sleep(this.host.clock, LEASE_RENEWAL_MS);
    }
  }
}

import { LRUCache } from 'lru-cache';
import type { RoomRecord } from '#server/cluster';
import { toReport } from './back-end.js';
import type { HostContext } from './context.js';
import { DELIVERY_RETRY_MS, MAX_DELIVERIES, MAX_REMEMBERED_ENDS } from './limits.js';

/** Hands ended rooms' last reports and their results to the hooks. They stay in the directory until taken, so any host may. */
export class Outbox {
  private readonly delivering = new Map<string, Promise<unknown>>();
  /** How many of a room's reports have been taken, so that a hook which often fails still gets to the last. */
  private readonly reportsTaken = new LRUCache<string, number>({ max: MAX_REMEMBERED_ENDS });
  private taking: Promise<unknown> = Promise.resolve();

  constructor(private readonly host: HostContext) {}

  /** Starts the deliveries that are due. It does not wait for them, so a slow one holds up no other. */
  deliverDue(): Promise<void> {
    // One at a time, or the ends of many rooms would each count the same free places.
    const taken = this.taking.then(() => this.takeDue());
    this.taking = taken.catch(() => {});
    return taken;
  }

  async settled(): Promise<void> {
    await this.taking;
    await Promise.all(this.delivering.values());
  }

  private async takeDue(): Promise<void> {
    const places = MAX_DELIVERIES - this.delivering.size;
    if (!(this.host.onResult ?? this.host.onReport) || places <= 0) return;
    for (const record of await this.host.directory.takeResults(places, DELIVERY_RETRY_MS)) {
      if (!this.delivering.has(record.id)) this.delivering.set(record.id, this.deliver(record));
    }
  }

  private async deliverReports(record: RoomRecord): Promise<void> {
    const { onReport, metrics } = this.host;
    const { reports = [] } = record.end!;
    for (let taken = this.reportsTaken.get(record.id) ?? 0; taken < reports.length;) {
      await onReport?.(toReport(record, reports[taken]));
      metrics.reportDelivery('taken');
      this.reportsTaken.set(record.id, ++taken);
    }
  }

  private deliver(record: RoomRecord): Promise<unknown> {
    const { onResult, directory, log, metrics } = this.host;
    return this.deliverReports(record)
      .then(() => onResult?.(record))
      .then(() => directory.markDelivered(record.id))
      .then(
        () => {
          this.delivering.delete(record.id);
          metrics.delivery('taken');
        },
        (error: unknown) => {
          this.delivering.delete(record.id);
          metrics.delivery('failed');
          log.warn({ room: record.id }, `The result will be sent again: ${String(error)}`);
        },
      );
  }
}

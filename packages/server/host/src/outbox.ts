import type { RoomRecord } from '#server/cluster';
import type { HostContext } from './context.js';
import { DELIVERY_RETRY_MS, MAX_DELIVERIES } from './limits.js';

/** Hands results to the hook. One stays in the directory until the hook has taken it, so any host may deliver it. */
export class Outbox {
  private readonly delivering = new Map<string, Promise<unknown>>();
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
    if (!this.host.onResult || places <= 0) return;
    for (const record of await this.host.directory.takeResults(places, DELIVERY_RETRY_MS)) {
      if (!this.delivering.has(record.id)) this.delivering.set(record.id, this.deliver(record));
    }
  }

  private deliver(record: RoomRecord): Promise<unknown> {
    const { onResult, directory, log, metrics } = this.host;
    return Promise.resolve(record)
      .then(onResult)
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

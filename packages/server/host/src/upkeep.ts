import { LRUCache } from 'lru-cache';
import { coalesce, DirectoryError, repeat, type RoomRecord } from '#server/cluster';
import { toReport } from './back-end.js';
import type { HostContext } from './context.js';
import { sweep } from './failover.js';
import type { LeaseKeeper } from './lease.js';
import * as limits from './limits.js';

/**
 * Prunes, sweeps, and hands ended rooms' last reports and their results to the hooks. Those stay in the directory until
 * they are taken. Every host does all this and each part is safe to do twice, so there is no leader.
 */
export class Upkeep {
  private readonly delivering = new Map<string, Promise<void>>();
  /** How many of a room's reports have been taken, so that a hook which often fails still gets to the last. */
  private readonly reportsTaken = new LRUCache<string, number>({ max: limits.MAX_REMEMBERED_ENDS });
  /** One at a time, or the ends of many rooms would each count the same free places. */
  private readonly takeResults = coalesce(() => this.startDeliveries().catch(this.failed));
  private taking: Promise<void> | undefined;
  private stops: (() => void)[] = [];

  constructor(
    private readonly host: HostContext,
    private readonly lease: LeaseKeeper,
  ) {}

  start(): void {
    const { clock } = this.host;
    const prune = () => this.prune().catch(this.failed);
    void prune();
    this.stops = [
      repeat(clock, limits.PRUNE_INTERVAL_MS, prune),
      repeat(clock, limits.SWEEP_INTERVAL_MS, () => sweep(this.host, this.lease.heldForMs).catch(this.failed)),
      repeat(clock, limits.SWEEP_INTERVAL_MS, () => this.deliverNow()),
    ];
  }

  deliverNow(): void {
    this.taking = this.takeResults();
  }

  /** Resolves once the results that are on their way have been taken or refused. */
  async stop(): Promise<void> {
    for (const stop of this.stops) stop();
    await this.taking;
    await Promise.all(this.delivering.values());
  }

  private async prune(): Promise<void> {
    const { directory, retention, metrics, log } = this.host;
    for (const { id, end } of await directory.prune({ ...limits.DEFAULT_RETENTION, ...retention })) {
      metrics.resultDropped();
      log.error({ room: id, result: end?.result }, 'Too many results wait for the hook: this one is dropped');
    }
    metrics.noteUsage(await directory.store.usage());
  }

  /** It does not wait for them, so a slow one holds up no other. */
  private async startDeliveries(): Promise<void> {
    const { delivering, host } = this;
    const places = limits.MAX_DELIVERIES - delivering.size;
    if (!(host.onResult ?? host.onReport) || places <= 0) return;
    for (const record of await host.directory.takeResults(places, limits.DELIVERY_RETRY_MS)) {
      if (delivering.has(record.id)) continue;
      const delivery = this.deliver(record).finally(() => delivering.delete(record.id));
      delivering.set(record.id, delivery);
    }
  }

  private async deliver(record: RoomRecord): Promise<void> {
    const { onReport, onResult, directory, log, metrics } = this.host;
    const { reports = [] } = record.end!;
    try {
      for (let taken = this.reportsTaken.get(record.id) ?? 0; taken < reports.length;) {
        await onReport?.(toReport(record, reports[taken]));
        metrics.reportDelivery('taken');
        this.reportsTaken.set(record.id, ++taken);
      }
      await onResult?.(record);
      await directory.markDelivered(record.id);
      metrics.delivery('taken');
    } catch (error) {
      metrics.delivery('failed');
      log.warn({ room: record.id }, `The result will be sent again: ${String(error)}`);
    }
  }

  private readonly failed = (err: Error): void => {
    if (err instanceof DirectoryError) this.host.metrics.directoryFailed('upkeep');
    else this.host.log.error({ err }, 'Upkeep failed');
  };
}

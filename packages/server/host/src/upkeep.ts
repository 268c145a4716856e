import { DirectoryError, repeat } from '#server/cluster';
import type { HostContext } from './context.js';
import type { Failover } from './failover.js';
import type { LeaseKeeper } from './lease.js';
import { DEFAULT_RETENTION, PRUNE_INTERVAL_MS, SWEEP_INTERVAL_MS } from './limits.js';
import { Outbox } from './outbox.js';

/** Prunes, sweeps and delivers results. Every host does these and each is safe to do twice, so there is no leader. */
export class Upkeep {
  private readonly outbox: Outbox;
  private stops: (() => void)[] = [];

  constructor(
    private readonly host: HostContext,
    private readonly failover: Failover,
    private readonly lease: LeaseKeeper,
  ) {
    this.outbox = new Outbox(host);
  }

  start(): void {
    const prune = () => this.prune();
    prune().catch(this.failed);
    const every = (intervalMs: number, job: () => Promise<unknown>) =>
      repeat(this.host.clock, intervalMs, () => job().catch(this.failed));
    this.stops = [
      every(PRUNE_INTERVAL_MS, prune),
      every(SWEEP_INTERVAL_MS, () => this.failover.sweep(this.lease.heldForMs)),
      every(SWEEP_INTERVAL_MS, () => this.outbox.deliverDue()),
    ];
  }

  private async prune(): Promise<void> {
    const { directory, retention, metrics, log } = this.host;
    for (const { id, end } of await directory.prune({ ...DEFAULT_RETENTION, ...retention })) {
      metrics.resultDropped();
      log.error({ room: id, result: end?.result }, 'Too many results wait for the hook: this one is dropped');
    }
    metrics.noteUsage(await directory.usage());
  }

  deliverNow(): void {
    this.outbox.deliverDue().catch(this.failed);
  }

  /** Resolves once the results that are on their way have been taken or refused. */
  stop(): Promise<void> {
    for (const stop of this.stops) stop();
    return this.outbox.settled();
  }

  private readonly failed = (err: Error): void => {
    if (err instanceof DirectoryError) this.host.metrics.directoryFailed('upkeep');
    else this.host.log.error({ err }, 'Upkeep failed');
  };
}

import { LEASE_RENEWAL_MS, repeat, type HostLease } from '#server/cluster';
import type { HostContext } from './context.js';
import { CUT_OFF_MS } from './limits.js';

export interface LeaseEvents {
  /** The directory answers, and may have missed or lost something of this host's. */
  regained(): void;
  /** Neither the directory nor any lobby is in contact, so others may be running this host's rooms by now. */
  cutOff(): void;
}

/** Keeps a host's lease, and says when it has lost touch with the cluster and when it is back. */
export class LeaseKeeper {
  private heldSinceMs = Infinity;
  private inTouchAtMs = -Infinity;
  private stops: (() => void)[] = [];

  constructor(
    private readonly host: HostContext,
    private readonly describe: () => HostLease,
    private readonly events: LeaseEvents,
  ) {}

  /** For how long the lease has been renewed without a break. */
  get heldForMs(): number {
    return this.host.clock.nowMs() - this.heldSinceMs;
  }

  /** Only a failed renewal counts, so a process that was merely paused is not cut off when it wakes. */
  get isCutOff(): boolean {
    return this.heldSinceMs === Infinity && this.host.clock.nowMs() - this.inTouchAtMs > CUT_OFF_MS;
  }

  async start(): Promise<void> {
    await this.renew();
    this.stops = [
      repeat(this.host.clock, LEASE_RENEWAL_MS, () => this.renew()),
      repeat(this.host.clock, LEASE_RENEWAL_MS / 2, () => this.isCutOff && this.events.cutOff()),
    ];
  }

  noteLobbyContact(): void {
    this.inTouchAtMs = this.host.clock.nowMs();
  }

  /** Never rejects: the pool logs an absent directory. */
  async renew(): Promise<void> {
    try {
      const unbroken = await this.host.directory.renewLease(this.describe());
      this.inTouchAtMs = this.host.clock.nowMs();
      if (unbroken && this.heldSinceMs !== Infinity) return;
      this.heldSinceMs = this.inTouchAtMs;
      this.events.regained();
    } catch {
      this.heldSinceMs = Infinity;
      this.host.metrics.directoryFailed('lease');
    }
  }

  /** Its rooms can then be restored at once. If this fails, the lease lapses by itself. */
  async release(): Promise<void> {
    for (const stop of this.stops) stop();
    await this.host.directory.releaseLease(this.host.id).catch(() => this.host.metrics.directoryFailed('lease'));
  }
}

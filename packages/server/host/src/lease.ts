import { LEASE_RENEWAL_MS, repeat, type HostLease } from '#server/cluster';
import type { HostContext } from './context.js';

/** Keeps a host's lease, and says when the directory may have missed something of it. */
export class LeaseKeeper {
  private heldSinceMs = Infinity;
  private stopRenewing: (() => void) | undefined;

  constructor(
    private readonly host: HostContext,
    private readonly describe: () => HostLease,
    private readonly republish: () => void,
  ) {}

  /** For how long the directory has heard from this host without a break. */
  get heldForMs(): number {
    return this.host.clock.nowMs() - this.heldSinceMs;
  }

  async start(): Promise<void> {
    await this.renew();
    this.stopRenewing = repeat(this.host.clock, LEASE_RENEWAL_MS, () => this.renew());
  }

  /** Never rejects: the pool logs an absent directory. */
  async renew(): Promise<void> {
    try {
      const unbroken = await this.host.directory.renewLease(this.describe());
      if (unbroken && this.heldSinceMs !== Infinity) return;
      this.heldSinceMs = this.host.clock.nowMs();
      this.republish();
    } catch {
      this.heldSinceMs = Infinity;
      this.host.metrics.directoryFailed('lease');
    }
  }

  /** Its rooms can then be restored at once. If this fails, the lease lapses by itself. */
  async release(): Promise<void> {
    this.stopRenewing?.();
    await this.host.directory.releaseLease(this.host.id).catch(() => this.host.metrics.directoryFailed('lease'));
  }
}

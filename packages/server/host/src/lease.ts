import { LEASE_RENEWAL_MS, repeat, type HostLease } from '#server/cluster';
import type { HostContext } from './context.js';
import { CUT_OFF_MS } from './limits.js';
import { pause, restart } from './supervisor.js';

/** Keeps a host's lease, and stops its matches for as long as it is out of touch with the cluster. */
export class LeaseKeeper {
  private heldSinceMs = Infinity;
  private inTouchAtMs = -Infinity;
  private stops: (() => void)[] = [];

  constructor(
    private readonly host: HostContext,
    private readonly describe: () => HostLease,
  ) {}

  /** For how long the lease has been renewed without a break. */
  get heldForMs(): number {
    return this.host.clock.nowMs() - this.heldSinceMs;
  }

  /** Only a failed renewal counts, so a process that was merely paused is not cut off when it wakes. */
  private get isCutOff(): boolean {
    return this.heldSinceMs === Infinity && this.host.clock.nowMs() - this.inTouchAtMs > CUT_OFF_MS;
  }

  async start(): Promise<void> {
    await this.renew();
    this.stops = [
      repeat(this.host.clock, LEASE_RENEWAL_MS, () => this.renew()),
      repeat(this.host.clock, LEASE_RENEWAL_MS / 2, () => this.isCutOff && this.pauseAll()),
    ];
  }

  noteLobbyContact(): void {
    if (this.isCutOff) for (const room of this.host.rooms.openRooms) void room.exclusively(restart);
    this.inTouchAtMs = this.host.clock.nowMs();
  }

  /** Never rejects: the pool logs an absent directory. */
  async renew(): Promise<void> {
    try {
      const unbroken = await this.host.directory.renewLease(this.describe());
      this.inTouchAtMs = this.host.clock.nowMs();
      if (unbroken && this.heldSinceMs !== Infinity) return;
      this.heldSinceMs = this.inTouchAtMs;
      // The directory may have missed or lost something of this host's.
      for (const room of this.host.rooms.all) void room.writer.rewrite().then(() => room.exclusively(restart));
    } catch {
      this.heldSinceMs = Infinity;
      this.host.metrics.directoryFailed('lease');
    }
  }

  /** Its rooms can then be restored at once. If this fails, the lease lapses by itself. */
  async release(): Promise<void> {
    for (const stop of this.stops) stop();
    await this.host.directory.store.removeHost(this.host.id).catch(() => this.host.metrics.directoryFailed('lease'));
  }

  /** Another host may be running them by now. Each goes on later, if this host still owns it. */
  private pauseAll(): void {
    const running = this.host.rooms.openRooms.filter((room) => room.isRunning);
    if (running.length > 0) this.host.log.error('Neither the directory nor a lobby answers: stopping every match');
    for (const room of running) void room.exclusively(async () => this.isCutOff && pause(room));
  }
}

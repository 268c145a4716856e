import type { Clock } from '#server/cluster';
import type { Reservation } from '#server/runtime';
import { RESERVATION_KEPT_MS } from './limits.js';

/** A thread, and the build of the rules that it has loaded. */
export interface Readied {
  readonly build: string;
  readonly reservation: Reservation;
}

/** Threads that were readied for rooms on their way here. One that is not taken in time is given up. */
export class Reservations {
  private readonly held = new Map<string, { readied: Readied; cancelExpiry(): void }>();

  constructor(private readonly clock: Clock) {}

  hold(roomId: string, readied: Readied): void {
    const cancelExpiry = this.clock.after(RESERVATION_KEPT_MS, () => this.take(roomId)?.reservation.cancel());
    this.held.set(roomId, { readied, cancelExpiry });
  }

  cancelAll(): void {
    for (const roomId of this.held.keys()) this.take(roomId)?.reservation.cancel();
  }

  take(roomId: string): Readied | undefined {
    const held = this.held.get(roomId);
    this.held.delete(roomId);
    held?.cancelExpiry();
    return held?.readied;
  }
}

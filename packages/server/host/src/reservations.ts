import type { Clock } from '#server/cluster';
import type { Reservation } from '#server/runtime';
import { RESERVATION_KEPT_MS } from './limits.js';

/** Threads that were readied for rooms on their way here. One that is not taken in time is given up. */
export class Reservations {
  private readonly held = new Map<string, { reservation: Reservation; cancelExpiry(): void }>();

  constructor(private readonly clock: Clock) {}

  hold(roomId: string, reservation: Reservation): void {
    const cancelExpiry = this.clock.after(RESERVATION_KEPT_MS, () => this.take(roomId)?.cancel());
    this.held.set(roomId, { reservation, cancelExpiry });
  }

  cancelAll(): void {
    for (const roomId of this.held.keys()) this.take(roomId)?.cancel();
  }

  take(roomId: string): Reservation | undefined {
    const held = this.held.get(roomId);
    this.held.delete(roomId);
    held?.cancelExpiry();
    return held?.reservation;
  }
}

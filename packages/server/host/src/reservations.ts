import type { Reservation } from '#server/runtime';
import { RESERVATION_KEPT_MS } from './limits.js';

/** Threads that were readied for rooms on their way here. One that is not taken in time is given up. */
export class Reservations {
  private readonly held = new Map<string, { reservation: Reservation; expiry: NodeJS.Timeout }>();

  hold(roomId: string, reservation: Reservation): void {
    const expiry = setTimeout(() => this.take(roomId)?.cancel(), RESERVATION_KEPT_MS).unref();
    this.held.set(roomId, { reservation, expiry });
  }

  cancelAll(): void {
    for (const roomId of this.held.keys()) this.take(roomId)?.cancel();
  }

  take(roomId: string): Reservation | undefined {
    const held = this.held.get(roomId);
    this.held.delete(roomId);
    clearTimeout(held?.expiry);
    return held?.reservation;
  }
}

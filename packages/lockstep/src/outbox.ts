import { KEPT_ORDERS, MAX_ORDER_BYTES, MAX_WAITING_ORDERS } from './limits.js';
import type { Order } from './orders.js';
import type { Setup } from './turns.js';

/** A client's orders, kept across its connections until they have surely taken effect. */
export class Outbox {
  private orders: Order[] = [];
  /** Counted from the seat's first order: the number of `orders[0]`, and how many have taken effect. */
  private firstNumber = 0;
  private applied = 0;
  /** The tick from which the room of the last connection went on. */
  private roomFirstTick: number | undefined;

  add(order: Order): void {
    if (order.body.length > MAX_ORDER_BYTES) {
      throw new RangeError(
        `a command of ${order.body.length} bytes is longer than the ${MAX_ORDER_BYTES} that lockstep allows`,
      );
    }
    if (this.firstNumber + this.orders.length - this.applied >= MAX_WAITING_ORDERS) {
      throw new RangeError(`${MAX_WAITING_ORDERS} commands are already waiting to take effect`);
    }
    this.orders.push(order);
  }

  tookEffect(): void {
    for (this.applied++; this.applied - this.firstNumber > KEPT_ORDERS; this.firstNumber++) this.orders.shift();
  }

  /** Returns the orders that a new connection's room lacks. */
  resume({ applied, waiting, firstTick, tick }: Omit<Setup, 'pieces'>): Order[] {
    const received = applied + waiting;
    if (this.roomFirstTick === undefined) {
      // These were given before the client knew of any tick, and any that the seat had came from an earlier client.
      this.firstNumber = received;
      this.orders = this.orders.map(({ body }) => ({ seenTick: tick, dueTick: tick, body }));
    } else if (firstTick !== this.roomFirstTick) {
      // What the client saw after the tick of a restore may never happen.
      this.orders = this.orders.map((order) => ({ ...order, seenTick: Math.min(order.seenTick, firstTick) }));
    }
    this.roomFirstTick = firstTick;
    this.applied = applied;
    this.firstNumber = Math.min(Math.max(this.firstNumber, received - this.orders.length), received);
    return this.orders.slice(received - this.firstNumber);
  }
}

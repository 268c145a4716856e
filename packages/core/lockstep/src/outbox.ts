import { forkTickOf } from '#core/wire';
import type { Run } from '#core/wire';
import { KEPT_ORDERS, MAX_ORDER_BYTES, MAX_WAITING_ORDERS } from './limits.js';
import type { Order } from './orders.js';
import type { Setup } from './turns.js';

/** A client's orders, kept across its connections until they have surely taken effect. */
export class Outbox {
  private orders: Order[] = [];
  /** Counted from the seat's first order: the number of `orders[0]`, and how many have taken effect. */
  private firstNumber = 0;
  private applied = 0;
  /** Of the last connection. */
  private runs: readonly Run[] | undefined;
  /** What the client shows of later ticks than this may never happen: the match was restored. */
  private forkTick = Infinity;

  /** Returns the order as it is to be sent. */
  add(order: Order): Order {
    if (order.body.length > MAX_ORDER_BYTES) {
      throw new RangeError(
        `a command of ${order.body.length} bytes is longer than the ${MAX_ORDER_BYTES} that lockstep allows`,
      );
    }
    if (this.firstNumber + this.orders.length - this.applied >= MAX_WAITING_ORDERS) {
      throw new RangeError(`${MAX_WAITING_ORDERS} commands are already waiting to take effect`);
    }
    const sound = this.beforeFork(order);
    this.orders.push(sound);
    return sound;
  }

  /** The client shows a tick of the present run. */
  caughtUp(): void {
    this.forkTick = Infinity;
  }

  tookEffect(): void {
    for (this.applied++; this.applied - this.firstNumber > KEPT_ORDERS; this.firstNumber++) this.orders.shift();
  }

  /** Returns the orders that a new connection's room lacks. */
  resume({ applied, waiting, runs, tick }: Omit<Setup, 'pieces'>): Order[] {
    const received = applied + waiting;
    if (!this.runs) {
      // These were given before the client knew of any tick, and any that the seat had came from an earlier client.
      this.firstNumber = received;
      this.orders = this.orders.map(({ body }) => ({ seenTick: tick, dueTick: tick, body }));
    } else {
      this.forkTick = Math.min(this.forkTick, forkTickOf(this.runs, runs));
      this.orders = this.orders.map((order) => this.beforeFork(order));
    }
    this.runs = runs;
    this.applied = applied;
    this.firstNumber = Math.min(Math.max(this.firstNumber, received - this.orders.length), received);
    return this.orders.slice(received - this.firstNumber);
  }

  private beforeFork(order: Order): Order {
    return { ...order, seenTick: Math.min(order.seenTick, this.forkTick) };
  }
}

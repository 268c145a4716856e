import { mapEntities, mapReferences } from '#core/sim';
import type { Layout, MessageValues } from '#core/sim';
import { KEPT_ORDERS, MAX_ORDER_AGE_TICKS, MAX_ORDER_BYTES, MAX_WAITING_ORDERS } from './limits.js';
import { encodeBody } from './orders.js';
import type { Order } from './orders.js';
import type { Setup } from './turns.js';

export interface GivenOrder extends Omit<Order, 'body'> {
  readonly type: number;
  readonly values: MessageValues;
  /** By each entity that it names: the tick since which the client had seen that one. */
  readonly sinceTicks: ReadonlyMap<number, number>;
}

/** A client's orders, kept across its connections until they have surely taken effect. */
export class OrderOutbox {
  private orders: GivenOrder[] = [];
  /** Counted from the seat's first order: the number of `orders[0]`, and how many have taken effect. */
  private firstNumber = 0;
  private applied = 0;
  private hadSetup = false;
  /** What the client shows of later ticks than this may never happen: the match was restored. */
  private forkTick = Infinity;

  constructor(private readonly layout: Layout) {}

  /** Returns the order as it is to be sent. */
  add(given: GivenOrder): Order {
    const valid = this.asOf(this.forkTick, given);
    const order = this.encode(valid);
    if (order.body.length > MAX_ORDER_BYTES) {
      throw new RangeError(
        `a command of ${order.body.length} bytes is longer than the ${MAX_ORDER_BYTES} that lockstep allows`,
      );
    }
    if (this.firstNumber + this.orders.length - this.applied >= MAX_WAITING_ORDERS) {
      throw new RangeError(`${MAX_WAITING_ORDERS} commands are already waiting to take effect`);
    }
    this.orders.push(valid);
    return order;
  }

  undoAfter(forkTick: number): void {
    this.forkTick = Math.min(this.forkTick, forkTick);
    this.orders = this.orders.map((order) => this.asOf(forkTick, order));
  }

  /** The client shows a tick of the present run. */
  caughtUp(): void {
    this.forkTick = Infinity;
  }

  tookEffect(): void {
    for (this.applied++; this.applied - this.firstNumber > KEPT_ORDERS; this.firstNumber++) this.orders.shift();
  }

  /** Returns the orders that a new connection's room lacks. */
  resume({ applied, waiting, tick }: Omit<Setup, 'pieces'>): Order[] {
    const received = applied + waiting;
    if (!this.hadSetup) {
      // These were given before the client knew of any tick, and any that the seat had came from an earlier client.
      this.firstNumber = received;
      this.orders = this.orders.map((order) => ({ ...order, seenTick: tick, dueTick: tick }));
    }
    this.hadSetup = true;
    this.applied = applied;
    this.firstNumber = Math.min(Math.max(this.firstNumber, received - this.orders.length), received);
    return this.orders.slice(received - this.firstNumber).map((order) => {
      if (tick - order.seenTick <= MAX_ORDER_AGE_TICKS) return this.encode(order);
      const values = mapReferences(this.layout.commands[order.type], order.values, () => 0);
      return this.encode({ ...order, values, seenTick: tick, dueTick: tick });
    });
  }

  /**
   * An entity that was first seen after the fork may not exist in the restored match, and another may have its number.
   */
  private asOf(forkTick: number, order: GivenOrder): GivenOrder {
    if (order.seenTick <= forkTick) return order;
    const keep = (entity: number): number => (order.sinceTicks.get(entity)! <= forkTick ? entity : 0);
    return { ...order, seenTick: forkTick, values: mapEntities(this.layout.commands[order.type], order.values, keep) };
  }

  private encode({ seenTick, dueTick, type, values }: GivenOrder): Order {
    return { seenTick, dueTick, body: encodeBody(this.layout, type, values) };
  }
}

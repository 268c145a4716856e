import { expand16 } from '#core/wire';
import type { SyncListener } from './contract.js';
import { Echo } from './events.js';
import type { TimedEvent } from './events.js';
import { MAX_UNDRAWN_EVENTS } from './limits.js';

/** A late input moves its event by a few ticks. A copy further off than this is another event. */
const ECHO_WINDOW_MS = 250;
/** A predicted event that the room has not echoed after this long never happened there. */
const ECHO_WAIT_MS = 3000;

interface PredictedEvent extends TimedEvent {
  /** It was predicted on an earlier connection, and may be predicted again up to this tick. */
  repeatsUntilTick?: number;
}

/** Fires each of a client's events once, whether it was predicted or came from the room, and again when it is drawn. */
export class EventInbox {
  private readonly arrived: TimedEvent[] = [];
  private readonly awaitingEcho: PredictedEvent[] = [];
  private readonly undrawn: TimedEvent[] = [];
  private readonly ticksPerMs: number;
  private readonly windowTicks: number;

  constructor(
    tickRate: number,
    private readonly listener: SyncListener,
  ) {
    this.ticksPerMs = tickRate / 1000;
    this.windowTicks = Math.max(1, ECHO_WINDOW_MS * this.ticksPerMs);
  }

  /** Held until `flush`, so that a listener sees the state that came with it. */
  receive(event: TimedEvent): void {
    this.arrived.push(event);
  }

  firePredicted(event: TimedEvent): void {
    const { awaitingEcho } = this;
    const fired = awaitingEcho.findIndex(
      ({ repeatsUntilTick = 0, type }) => type === event.type && event.tick <= repeatsUntilTick,
    );
    if (fired >= 0) awaitingEcho.splice(fired, 1);
    else this.fire({ ...event, tick: 0 });
    awaitingEcho.push(event);
  }

  /** After a correction, the room's copy of a predicted event may differ in its values. */
  flush(newestTick: number, correctedTick: number): void {
    const { arrived, awaitingEcho } = this;
    while (arrived.length > 0) {
      const event = arrived.shift()!;
      event.tick = expand16(event.tick, newestTick);
      const echoed = event.echo === Echo.never ? -1 : this.findPredicted(event, correctedTick);
      if (echoed >= 0) awaitingEcho.splice(echoed, 1);
      else this.fire(event);
    }
    while (awaitingEcho.length > 0 && awaitingEcho[0].tick < newestTick - ECHO_WAIT_MS * this.ticksPerMs)
      awaitingEcho.shift();
  }

  /** Tells of the events that a scene at this tick has reached. */
  draw(tick: number): void {
    const { undrawn } = this;
    for (let index = 0; index < undrawn.length;) {
      if (undrawn[index].tick > tick) {
        index++;
      } else {
        const [{ type, values }] = undrawn.splice(index, 1);
        this.listener.drawn(type, values);
      }
    }
  }

  /** A new connection predicts anew from `ranTick`, which is Infinity if it leads to another timeline. */
  resume(ranTick: number, rttMs: number): void {
    if (ranTick === Infinity) this.awaitingEcho.length = 0;
    for (const event of this.awaitingEcho)
      // A press is given again a round trip later.
      event.repeatsUntilTick = event.tick > ranTick ? event.tick + this.windowTicks + rttMs * this.ticksPerMs : 0;
    for (const event of this.undrawn) event.tick = 0;
  }

  private fire(event: TimedEvent): void {
    if (this.undrawn.push(event) > MAX_UNDRAWN_EVENTS) this.undrawn.shift();
    this.listener.event(event.type, event.values);
  }

  private findPredicted(copy: TimedEvent, correctedTick: number): number {
    const { windowTicks } = this;
    const mayDiffer = copy.echo === Echo.own || Math.abs(correctedTick - copy.tick) <= windowTicks;
    const sameValues = (event: TimedEvent): boolean => JSON.stringify(event.values) === JSON.stringify(copy.values);
    const exact = this.awaitingEcho.findIndex(
      (event) => event.type === copy.type && event.tick === copy.tick && sameValues(event),
    );
    if (exact >= 0 || !mayDiffer) return exact;
    return this.awaitingEcho.findIndex(
      (event) => event.type === copy.type && Math.abs(event.tick - copy.tick) <= windowTicks,
    );
  }
}

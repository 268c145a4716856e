import type { BitReader } from '#core/wire';
import type { SyncContext } from './contract.js';
import { EventPosition, readMissedEvents } from './event-backlog.js';
import { Echo, readEvent } from './events.js';
import type { TimedEvent } from './events.js';
import { MAX_UNDRAWN_EVENTS } from './limits.js';
import { packetsPerSecond } from './terms.js';

/** A late input moves its event by a few ticks. A copy further off than this is another event. */
const ECHO_WINDOW_MS = 250;
/** A predicted event that the room has not echoed within this much time's worth of packets was mispredicted. */
const ECHO_WAIT_MS = 3000;

interface PredictedEvent extends TimedEvent {
  /** It was predicted on an earlier connection or before a correction, and may be predicted again up to this tick. */
  repeatsUntilTick?: number;
  /** Counted in packets, so that an outage is no part of it. */
  waitedMs: number;
}

/** Fires each of a client's events once, whether it was predicted or came from the room, and again when it is drawn. */
export class EventInbox {
  /** Set until a new connection has brought the events that the last one missed. */
  private awaitsBacklog = false;
  /** How far this client has come in its seat's reliable events. */
  readonly position = new EventPosition();
  /** The newest tick of the room's that this connection has told of. */
  private roomTick = 0;
  /** Held until `flush`, so that a listener sees the state that came with them. */
  private readonly arrived: TimedEvent[] = [];
  private awaitingEcho: PredictedEvent[] = [];
  private readonly undrawn: TimedEvent[] = [];
  private readonly ticksPerMs: number;
  private readonly windowTicks: number;

  constructor(private readonly context: SyncContext) {
    this.ticksPerMs = context.layout.tickRate / 1000;
    this.windowTicks = Math.max(1, ECHO_WINDOW_MS * this.ticksPerMs);
  }

  connect(forkTick: number): void {
    this.awaitsBacklog = this.context.layout.events.length > 0;
    this.roomTick = 0;
    this.position.undoAfter(forkTick);
  }

  readBacklog(reader: BitReader): void {
    const { tick, gapTick, events } = readMissedEvents(reader, this.context.layout, this.position);
    this.roomTick = Math.max(this.roomTick, tick);
    this.awaitsBacklog = false;
    if (gapTick !== undefined) this.context.listener.gap(gapTick);
    this.arrived.push(...events);
  }

  readReliable(reader: BitReader): void {
    this.position.pass(this.read(reader).tick);
  }

  /** Reads the unreliable events in a snapshot of that tick. */
  readUnreliable(reader: BitReader, tick: number): void {
    this.roomTick = Math.max(this.roomTick, tick);
    while (reader.readFlag()) this.read(reader);
  }

  /** Another player's input may have moved the events predicted after this tick. Each still fires only once. */
  doubtPredicted(tick: number): void {
    for (const event of this.awaitingEcho) {
      if (event.tick > tick)
        event.repeatsUntilTick = Math.max(event.repeatsUntilTick ?? 0, event.tick + this.windowTicks);
    }
  }

  /** `isRepeat` is for a tick that was predicted before. */
  firePredicted(event: TimedEvent, isRepeat: boolean): void {
    const { awaitingEcho } = this;
    const fired = awaitingEcho.findIndex(
      ({ repeatsUntilTick = 0, type }) => type === event.type && event.tick <= repeatsUntilTick,
    );
    if (fired >= 0) awaitingEcho.splice(fired, 1);
    // What turns out to have happened already is left to the room to tell.
    else if (isRepeat) return;
    else this.fire({ ...event, tick: 0 });
    // A property added after a spread would give each copy a hidden class of its own.
    awaitingEcho.push({ waitedMs: 0, ...event });
  }

  /** After a correction, the room's copy of a predicted event may differ in its values. Without prediction there is no `correctedTick`. */
  flush(newestTick: number, correctedTick: number | undefined): void {
    const { arrived, awaitingEcho } = this;
    const { layout } = this.context;
    // A scene that predicts what others do has passed the tick of any event that could have been predicted.
    const drawsAhead = correctedTick !== undefined && layout.predictedByAllMask !== 0;
    while (arrived.length > 0) {
      const event = arrived.shift()!;
      const echoed = event.echo === Echo.never ? -1 : this.findPredicted(event, correctedTick ?? -Infinity);
      if (echoed >= 0) awaitingEcho.splice(echoed, 1);
      else this.fire(drawsAhead && event.echo !== Echo.never ? { ...event, tick: 0 } : event);
    }
    if (this.awaitsBacklog) return;
    for (const event of awaitingEcho) if (event.tick <= newestTick) event.waitedMs += 1000 / packetsPerSecond(layout);
    while (awaitingEcho[0]?.waitedMs > ECHO_WAIT_MS) awaitingEcho.shift();
  }

  /** Tells of the events that a scene at this tick has reached. */
  draw(tick: number): void {
    const { undrawn } = this;
    for (let index = 0; index < undrawn.length;) {
      if (undrawn[index].tick > tick) {
        index++;
      } else {
        const [{ type, values }] = undrawn.splice(index, 1);
        this.context.listener.drawn(type, values);
      }
    }
  }

  /** The ticks that a restore undid fire their events again. */
  undoAfter(forkTick: number): void {
    this.awaitingEcho = this.awaitingEcho.filter(({ tick }) => tick <= forkTick);
  }

  /** A new connection predicts anew from `ranTick`. */
  resume(ranTick: number, rttMs: number): void {
    for (const event of this.awaitingEcho)
      // A press is given again a round trip later.
      event.repeatsUntilTick = event.tick > ranTick ? event.tick + this.windowTicks + rttMs * this.ticksPerMs : 0;
    for (const event of this.undrawn) event.tick = 0;
  }

  private read(reader: BitReader): TimedEvent {
    const { layout, meter } = this.context;
    meter?.skip(reader);
    const event = readEvent(reader, layout, this.roomTick);
    meter?.charge(reader, `events.${layout.events[event.type].name}`);
    this.arrived.push(event);
    return event;
  }

  private fire(event: TimedEvent): void {
    if (this.undrawn.push(event) > MAX_UNDRAWN_EVENTS) this.undrawn.shift();
    this.context.listener.event(event.type, event.values);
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

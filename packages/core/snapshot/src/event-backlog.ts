// The reliable events that a member's client may still lack. They outlive its connections and are in each checkpoint,
// so a new connection can begin with them, wherever the match has gone meanwhile.
import type { Layout } from '#core/sim';
import { BitWriter, writeUnary } from '#core/wire';
import type { BitReader } from '#core/wire';
import { Echo, EncodedEvent, readPayload } from './events.js';
import type { TimedEvent } from './events.js';
import { MAX_BACKLOG_EVENT_BYTES, MAX_BACKLOG_EVENTS } from './limits.js';

const TICK_ORDER = 8;
const MAX_TICK = 2 ** 31 - 1;

/** A place in one member's events: after the first `count` of those that they were due on `tick`. */
export class EventPosition {
  tick = 0;
  count = 0;

  pass(eventTick: number): void {
    this.count = eventTick === this.tick ? this.count + 1 : 1;
    this.tick = eventTick;
  }

  isBefore(other: EventPosition): boolean {
    return this.tick === other.tick ? this.count < other.count : this.tick < other.tick;
  }

  /** Goes back to the end of that tick, if it is further on. */
  undoAfter(tick: number): void {
    if (this.tick > tick) [this.tick, this.count] = [tick, Infinity];
  }
}

export interface BacklogEntry {
  readonly event: EncodedEvent;
  readonly echo: number;
  /** The bytes of events that the present connection had been handed, once it had this one. */
  sentBytes: number;
}

export class EventBacklog {
  /** Oldest first. */
  readonly entries: BacklogEntry[] = [];
  private readonly start = new EventPosition();
  /** The event before `start` was dropped for want of room, and not because the client had it. */
  private overflowed = false;
  private bytes = 0;

  add(event: EncodedEvent, echo: number, sentBytes = 0): void {
    this.entries.push({ event, echo, sentBytes });
    this.bytes += event.byteLength;
    while (this.entries.length > MAX_BACKLOG_EVENTS || this.bytes > MAX_BACKLOG_EVENT_BYTES) this.removeFirst(true);
  }

  /** The client has the oldest event. */
  confirmFirst(): void {
    this.removeFirst(false);
  }

  /** What `readMissedEvents` reads. */
  toMessage(tick: number): Uint8Array {
    const writer = new BitWriter();
    writer.writeGolomb(tick, TICK_ORDER);
    this.writeHead(writer);
    let previousTick = this.start.tick;
    for (const { event, echo } of this.entries) {
      writer.writeGolomb(event.tick - previousTick);
      writeUnary(writer, echo);
      event.writePayload(writer);
      previousTick = event.tick;
    }
    return writer.bytes();
  }

  /** `indexOf` gives an event's place in a table that all members' backlogs share. */
  save(writer: BitWriter, indexOf: (event: EncodedEvent) => number): void {
    this.writeHead(writer);
    let previous = -1;
    for (const { event, echo } of this.entries) {
      writer.writeSigned(indexOf(event) - previous - 1);
      writeUnary(writer, echo);
      previous = indexOf(event);
    }
  }

  restore(reader: BitReader, table: readonly EncodedEvent[]): void {
    let length;
    [this.overflowed, length] = readHead(reader, this.start);
    for (let index = -1; length > 0; length--) {
      index += reader.readSigned() + 1;
      const echo = reader.readUnary(Echo.maybe);
      if (table[index]) this.add(table[index], echo);
    }
  }

  private writeHead(writer: BitWriter): void {
    writer.writeGolomb(this.start.tick, TICK_ORDER);
    writer.writeGolomb(this.start.count);
    writer.writeFlag(this.overflowed);
    writer.writeGolomb(this.entries.length);
  }

  private removeFirst(overflowed: boolean): void {
    const { event } = this.entries.shift()!;
    this.bytes -= event.byteLength;
    this.start.pass(event.tick);
    this.overflowed = overflowed;
  }
}

function readHead(reader: BitReader, start: EventPosition): [overflowed: boolean, length: number] {
  start.tick = reader.readGolomb(TICK_ORDER, MAX_TICK);
  start.count = reader.readGolomb();
  return [reader.readFlag(), reader.readGolomb(0, MAX_BACKLOG_EVENTS)];
}

export interface MissedEvents {
  /** The room's, when it sent them. */
  readonly tick: number;
  /** Set if events up to this tick are lost to the client. */
  readonly gapTick: number | undefined;
  readonly events: readonly TimedEvent[];
}

/** Leaves out the events that a client at `position` has had. */
export function readMissedEvents(reader: BitReader, layout: Layout, position: EventPosition): MissedEvents {
  const tick = reader.readGolomb(TICK_ORDER, MAX_TICK);
  const at = new EventPosition();
  const [overflowed, length] = readHead(reader, at);
  const gapTick = overflowed && position.isBefore(at) ? at.tick : undefined;
  const events: TimedEvent[] = [];
  for (let index = 0; index < length; index++) {
    at.pass(at.tick + reader.readGolomb());
    const event = { tick: at.tick, echo: reader.readUnary(Echo.maybe), ...readPayload(reader, layout) };
    if (position.isBefore(at)) events.push(event);
  }
  // The count within a tick goes on from the room's, which includes what this client never had.
  if (position.isBefore(at)) Object.assign(position, at);
  return { tick, gapTick, events };
}

/** Writes every member's backlog, by id, with each event once. */
export function saveBacklogs(writer: BitWriter, backlogs: ReadonlyMap<number, EventBacklog>): void {
  const indexes = new Map<EncodedEvent, number>();
  for (const { entries } of backlogs.values()) {
    for (const { event } of entries) if (!indexes.has(event)) indexes.set(event, indexes.size);
  }
  writer.writeGolomb(indexes.size);
  let previousTick = 0;
  for (const event of indexes.keys()) {
    writer.writeSigned(event.tick - previousTick);
    event.writePayload(writer);
    previousTick = event.tick;
  }
  writer.writeGolomb(backlogs.size);
  for (const [memberId, backlog] of backlogs) {
    writer.writeGolomb(memberId);
    backlog.save(writer, (event) => indexes.get(event)!);
  }
}

export function restoreBacklogs(reader: BitReader, layout: Layout): Map<number, EventBacklog> {
  let tick = 0;
  const table = Array.from({ length: reader.readGolomb(0, reader.bitsLeft) }, () => {
    tick += reader.readSigned();
    return new EncodedEvent(layout, readPayload(reader, layout), tick);
  });
  const backlogs = new Map<number, EventBacklog>();
  for (let left = reader.readGolomb(); left > 0; left--) {
    const backlog = new EventBacklog();
    backlogs.set(reader.readGolomb(), backlog);
    backlog.restore(reader, table);
  }
  return backlogs;
}

// Game events on their way from the room to a client: reliable ones as messages, the others inside one packet.
import type { EmittedEvent, Layout, MessageValues } from '#core/sim';
import {
  appendBits,
  bitsFor,
  expand16,
  BitWriter,
  MalformedError,
  readValues,
  writeValues,
  writeUnary,
} from '#core/wire';
import type { BitReader } from '#core/wire';

/** Whether the receiver may have fired the event already, by prediction. */
export const Echo = {
  never: 0,
  /** A predicted system emitted it, about an entity of the receiver's or for the receiver alone. */
  own: 1,
  /** A predicted system emitted it, but it is not known for which player. */
  maybe: 2,
} as const;

/** `predictedMask` has the components that are `predictedByAll`. */
export function echoFor(
  player: number,
  { predicted, at, atOwner, atMask, to }: EmittedEvent,
  predictedMask: number,
): number {
  if (!predicted || player === 0) return Echo.never;
  if (at !== 0) return atOwner === player ? Echo.own : atMask & predictedMask ? Echo.maybe : Echo.never;
  return to?.length === 1 ? Echo.own : Echo.maybe;
}

type Payload = Pick<EmittedEvent, 'type' | 'values'>;

/** An event's type and values, encoded once for all who get it. */
export class EncodedEvent {
  private readonly payload = new BitWriter(16);

  constructor(
    layout: Layout,
    { type, values }: Payload,
    readonly tick: number,
  ) {
    this.payload.write(type, bitsFor(layout.events.length - 1));
    writeValues(this.payload, layout.events[type], values);
  }

  get byteLength(): number {
    return this.payload.byteLength;
  }

  write(writer: BitWriter, echo: number): void {
    writer.write(this.tick, 16);
    writeUnary(writer, echo);
    this.writePayload(writer);
  }

  writePayload(writer: BitWriter): void {
    appendBits(writer, this.payload, 0, this.payload.bitLength);
  }
}

export interface TimedEvent {
  tick: number;
  readonly echo: number;
  readonly type: number;
  readonly values: MessageValues;
}

export function readPayload(reader: BitReader, layout: Layout): Payload {
  if (layout.events.length === 0) throw new MalformedError('this game has no events');
  const type = reader.readUpTo(layout.events.length - 1);
  return { type, values: readValues(reader, layout.events[type]) };
}

export const readEvent = (reader: BitReader, layout: Layout, nearTick: number): TimedEvent => ({
  tick: expand16(reader.read(16), nearTick),
  echo: reader.readUnary(Echo.maybe),
  ...readPayload(reader, layout),
});

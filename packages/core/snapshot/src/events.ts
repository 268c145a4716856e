// Game events on their way from the room to a client: reliable ones as messages, the others inside one packet.
import type { EmittedEvent, Layout, MessageValues } from '#core/sim';
import { bitsFor, BitWriter, MalformedError, readValues, writeValues } from '#core/wire';
import type { BitReader } from '#core/wire';

/** Whether the receiver may have fired the event already, by prediction. */
export const Echo = {
  never: 0,
  /** A predicted system emitted it, about an entity of the receiver's or for the receiver alone. */
  own: 1,
  /** A predicted system emitted it, and nothing says on whose account. */
  maybe: 2,
} as const;

export function echoFor(player: number, { predicted, at, atOwner, to }: EmittedEvent): number {
  if (!predicted || player === 0) return Echo.never;
  if (at !== 0) return atOwner === player ? Echo.own : Echo.never;
  return to?.length === 1 ? Echo.own : Echo.maybe;
}

/** An event's type and values, encoded once for all who get it. */
export class EncodedEvent {
  private readonly payload = new BitWriter(16);

  constructor(
    layout: Layout,
    readonly event: EmittedEvent,
    private readonly tick: number,
  ) {
    this.payload.write(event.type, bitsFor(layout.events.length - 1));
    writeValues(this.payload, layout.events[event.type], event.values);
  }

  write(writer: BitWriter, player: number): void {
    writer.write(this.tick, 16);
    writer.writeUnary(echoFor(player, this.event));
    writer.append(this.payload, 0, this.payload.bitLength);
  }
}

export interface TimedEvent {
  /** Only its low 16 bits, until the reader expands it. */
  tick: number;
  readonly echo: number;
  readonly type: number;
  readonly values: MessageValues;
}

export function readEvent(reader: BitReader, layout: Layout): TimedEvent {
  if (layout.events.length === 0) throw new MalformedError('this game has no events');
  const tick = reader.read(16);
  const echo = reader.readUnary(Echo.maybe);
  const type = reader.readUpTo(layout.events.length - 1);
  return { tick, echo, type, values: readValues(reader, layout.events[type]) };
}

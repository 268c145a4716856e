// An order is a command on its way. Its body, the command's type and values, is laid out alike in both directions.
import { mapReferences } from '#core/sim';
import type { FrameCommand, Layout, MessageValues, ReferenceKind } from '#core/sim';
import { BitReader, bitsFor, BitWriter, expand16, MalformedError, readValues, writeValues } from '#core/wire';

export interface Order {
  /** The tick of the world in which it was given: its entities and players are those of that tick. */
  readonly seenTick: number;
  readonly dueTick: number;
  readonly body: Uint8Array;
}

/** What `encodeOrder` adds to a body. */
export const ORDER_HEADER_BYTES = 4;

export function encodeBody(layout: Layout, type: number, values: MessageValues): Uint8Array {
  const writer = new BitWriter();
  writer.write(type, bitsFor(layout.commands.length));
  writeValues(writer, layout.commands[type], values);
  return writer.bytes();
}

/** An entity's id is its number, and a player's comes after all of those. */
export const maxReferenceId = ({ maxEntities, maxPlayers }: Layout): number => maxEntities + maxPlayers;

/** A reference whose id is `gone` is decoded as 0, which names nothing. */
export function decodeBody(
  layout: Layout,
  player: number,
  body: Uint8Array,
  gone: (id: number) => boolean,
): FrameCommand {
  const reader = new BitReader(body);
  const type = reader.read(bitsFor(layout.commands.length));
  if (type >= layout.commands.length) throw new MalformedError('an order is of no known type');
  const values = readValues(reader, layout.commands[type]);
  if (reader.bitsLeft >= 8) throw new MalformedError('bytes follow the end of an order');
  const keep = (code: number, kind: ReferenceKind): number =>
    gone(kind === 'entityRef' ? code : layout.maxEntities + code) ? 0 : code;
  return { player, type, values: mapReferences(layout.commands[type], values, keep) };
}

export function encodeOrder({ seenTick, dueTick, body }: Order): Uint8Array {
  const writer = new BitWriter();
  writer.write(seenTick, 16);
  writer.write(dueTick, 16);
  writer.writeBytes(body);
  return writer.bytes();
}

export function decodeOrder(message: Uint8Array, nearTick: number): Order {
  const reader = new BitReader(message);
  const seenTick = expand16(reader.read(16), nearTick);
  return { seenTick, dueTick: expand16(reader.read(16), nearTick), body: message.subarray(ORDER_HEADER_BYTES) };
}

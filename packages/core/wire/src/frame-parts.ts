// The parts of a frame that replays and lockstep's turns write alike.
import { maxRole, packRole, SEAT_CHANGES, unpackRole } from '#core/sim';
import type { FrameServerCommand, Layout, SeatChange } from '#core/sim';
import { type BitReader, bitsFor, type BitWriter, MalformedError } from './bits.js';
import { readValues, writeValues } from './values.js';

const LAST_CHANGE = SEAT_CHANGES.length - 1;

export function writeSeatChange(
  writer: BitWriter,
  layout: Layout,
  { change, player, role, arrival }: SeatChange,
): void {
  writer.write(SEAT_CHANGES.indexOf(change), bitsFor(LAST_CHANGE));
  writer.write(player, bitsFor(layout.maxPlayers));
  if (change === 'join' || change === 'role') writer.write(packRole(role), bitsFor(maxRole(layout)));
  if (change !== 'join' || layout.arrival.fields.length === 0) return;
  writer.writeFlag(arrival !== undefined);
  if (arrival) writeValues(writer, layout.arrival, arrival);
}

export function readSeatChange(reader: BitReader, layout: Layout): SeatChange {
  const change = SEAT_CHANGES[reader.readUpTo(LAST_CHANGE)];
  const player = reader.readUpTo(layout.maxPlayers);
  if (change !== 'join' && change !== 'role') return { change, player };
  const role = unpackRole(reader.readUpTo(maxRole(layout)));
  if (change !== 'join' || layout.arrival.fields.length === 0 || !reader.readFlag()) return { change, player, role };
  return { change, player, role, arrival: readValues(reader, layout.arrival) };
}

/** A game that declares none spends no bit on them. */
export function writeServerCommands(writer: BitWriter, layout: Layout, commands: readonly FrameServerCommand[]): void {
  if (layout.serverCommands.length === 0) return;
  for (const { type, values } of commands) {
    writer.writeFlag(true);
    writer.writeGolomb(type);
    writeValues(writer, layout.serverCommands[type], values);
  }
  writer.writeFlag(false);
}

export function readServerCommands(reader: BitReader, layout: Layout): FrameServerCommand[] {
  const commands: FrameServerCommand[] = [];
  while (layout.serverCommands.length > 0 && reader.readFlag()) {
    const message = layout.serverCommands[reader.readGolomb()];
    if (!message) throw new MalformedError('it has a server command that the game lacks');
    commands.push({ type: message.index, values: readValues(reader, message) });
  }
  return commands;
}

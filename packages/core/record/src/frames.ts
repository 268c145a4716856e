// A frame, as what changed since the one before. A tick on which nothing did is one bit.
import { SEAT_CHANGES } from '#core/sim';
import type { Frame, Layout } from '#core/sim';
import { bitsFor, MalformedError, readCode, readValues, writeCode, writeValues } from '#core/wire';
import { readSeatChange, readServerCommands, writeSeatChange, writeServerCommands } from '#core/wire';
import type { BitReader, BitWriter } from '#core/wire';

/** A view's lag wanders by a few sixteenths of a tick. */
const LAG_ORDER = 2;

/** Also brings the inputs and lags of `previous` up to date. */
export function writeFrame(writer: BitWriter, layout: Layout, frame: Frame, previous: Frame): void {
  const { seatChanges, commands, serverCommands } = frame;
  const playerBits = bitsFor(layout.maxPlayers);
  let player = nextChanged(layout, frame, previous, 1);
  const changed = player !== 0 || seatChanges.length > 0 || commands.length > 0 || serverCommands.length > 0;
  writer.writeFlag(changed);
  if (!changed) return;

  writer.writeGolomb(seatChanges.length);
  for (const seatChange of seatChanges) writeSeatChange(writer, layout, seatChange);
  writeServerCommands(writer, layout, serverCommands);
  writer.writeGolomb(commands.length);
  for (const command of commands) {
    writer.write(command.player, playerBits);
    writer.writeGolomb(command.type);
    writeValues(writer, layout.commands[command.type], command.values);
  }
  // Each changed player is given as a distance from the last, and 0 ends the list.
  for (let last = 0; player !== 0; player = nextChanged(layout, frame, previous, player + 1)) {
    writer.writeGolomb(player - last, 1);
    writeControls(writer, layout, frame, previous, player);
    last = player;
  }
  writer.writeGolomb(0, 1);
}

/** The first player, from this one on, whose input or lag has changed; or 0. */
function nextChanged(layout: Layout, frame: Frame, previous: Frame, from: number): number {
  const fields = layout.input.length;
  const { inputs, viewLag } = frame;
  let at = from * fields;
  while (at < inputs.length && inputs[at] === previous.inputs[at]) at++;
  const next = at < inputs.length ? Math.floor(at / fields) : viewLag.length;
  for (let player = from; layout.rewindTicks > 0 && player < next; player++) {
    if (viewLag[player] !== previous.viewLag[player]) return player;
  }
  return next < viewLag.length ? next : 0;
}

function writeControls(writer: BitWriter, layout: Layout, frame: Frame, previous: Frame, player: number): void {
  for (let field = 0, at = player * layout.input.length; field < layout.input.length; field++, at++) {
    const changed = frame.inputs[at] !== previous.inputs[at];
    writer.writeFlag(changed);
    if (changed) writeCode(writer, layout.input[field], (previous.inputs[at] = frame.inputs[at]));
  }
  if (layout.rewindTicks === 0) return;
  writer.writeSigned(frame.viewLag[player] - previous.viewLag[player], LAG_ORDER);
  previous.viewLag[player] = frame.viewLag[player];
}

/** Turns `frame`, which holds the tick before, into the next one. */
export function readFrame(reader: BitReader, layout: Layout, frame: Frame, version: number): void {
  frame.clear();
  if (!reader.readFlag()) return;
  for (let count = reader.readGolomb(); count > 0; count--) {
    frame.seatChanges.push(
      version === 1
        ? { player: reader.readUpTo(layout.maxPlayers), change: SEAT_CHANGES[reader.read(2)] }
        : readSeatChange(reader, layout),
    );
  }
  if (layout.serverCommands.length > 0) frame.serverCommands.push(...readServerCommands(reader, layout));
  for (let count = reader.readGolomb(); count > 0; count--) {
    const player = reader.readUpTo(layout.maxPlayers);
    const message = layout.commands[reader.readGolomb()];
    if (!message) throw new MalformedError('it has a command that the game lacks');
    frame.commands.push({ player, type: message.index, values: readValues(reader, message) });
  }
  let player = 0;
  for (let distance; (distance = reader.readGolomb(1, layout.maxPlayers - player)) !== 0;) {
    player += distance;
    layout.input.forEach((field, index) => {
      if (reader.readFlag()) frame.inputs[player * layout.input.length + index] = readCode(reader, field);
    });
    if (layout.rewindTicks > 0) frame.viewLag[player] += reader.readSigned(LAG_ORDER);
  }
}

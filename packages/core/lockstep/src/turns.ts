// What a room's redundant sender carries: a setup, and then a turn for each tick, with now and then a pin between two.
import type { FrameCommand, FrameServerCommand, Layout, SeatChange } from '#core/sim';
import { BitReader, bitsFor, BitWriter, concatenate, MalformedError } from '#core/wire';
import { readSeatChange, readServerCommands, writeSeatChange, writeServerCommands } from '#core/wire';
import { MAX_HELD_ORDERS } from './limits.js';
import { decodeBody, maxReferenceId } from './orders.js';
import { lockstepSettings } from './settings.js';
import type { LockstepSettings } from './settings.js';

/** The kinds of reliable message from a client, and from a room. */
export const FromClient = { load: 1, repair: 2, digests: 3 } as const;
export const FromRoom = { rows: 1, lastRows: 2, events: 3 } as const;

/** A person's orders are sent under their player's number, and a bot's under `maxPlayers` more. */
export const maxSenderOf = ({ maxPlayers, bots }: Layout): number => (bots ? 2 * maxPlayers : maxPlayers);
export const playerOf = ({ maxPlayers }: Layout, sender: number): number =>
  sender > maxPlayers ? sender - maxPlayers : sender;

/** Whether a change discards the orders of the bot that played that seat. */
export const endsBotsPlay = ({ change, role }: SeatChange): boolean =>
  change === 'leave' || (change === 'role' && !role?.bot);

/** The next bytes of the body of a sender's order. */
export interface Piece {
  readonly sender: number;
  readonly bytes: Uint8Array;
  /** Only on an order's last piece: the ids of its references whose numbers were reused since its first. */
  readonly reused?: readonly number[];
}

export interface Setup extends LockstepSettings {
  /** The last one before this connection's first turn. */
  readonly tick: number;
  /** Of the room's world after `tick`. */
  readonly hash: number;
  /** How many of this seat's orders have taken effect, and how many more the room holds. */
  readonly applied: number;
  readonly waiting: number;
  /** What earlier turns had of orders that are not yet whole. */
  readonly pieces: readonly Piece[];
}

/** What a frame needs to be filled. */
export interface Turn {
  readonly seatChanges: readonly SeatChange[];
  readonly serverCommands: readonly FrameServerCommand[];
  readonly commands: readonly (FrameCommand & { readonly sender?: number })[];
}

const SETUP_NUMBERS = ['delayMs', 'packetBytes', 'packetsPerSecond', 'tick', 'applied', 'waiting'] as const;
const LENGTH_ORDER = 3;
const QUIET_TURN: Turn = { seatChanges: [], serverCommands: [], commands: [] };
const QUIET = new Uint8Array(0);

/** Asks the client to note its world as it is after the turn before. It is encoded as a long turn with no content. */
export const PIN = new Uint8Array(1);
export const isPin = (message: Uint8Array): boolean => message.length === 1 && message[0] === 0;

/** About what a turn spends on a piece besides its bytes. */
export const PIECE_OVERHEAD_BYTES = 2;

function writePieces(writer: BitWriter, layout: Layout, pieces: readonly Piece[]): void {
  for (const { sender, bytes, reused } of pieces) {
    writer.writeFlag(true);
    writer.write(sender, bitsFor(maxSenderOf(layout)));
    writer.writeGolomb(bytes.length, LENGTH_ORDER);
    writer.writeBytes(bytes);
    writer.writeFlag(reused !== undefined);
    if (!reused) continue;
    writer.writeGolomb(reused.length);
    for (const id of reused) writer.write(id, bitsFor(maxReferenceId(layout)));
  }
  writer.writeFlag(false);
}

export function encodeSetup(layout: Layout, setup: Setup): Uint8Array {
  const writer = new BitWriter();
  for (const name of SETUP_NUMBERS) writer.writeGolomb(setup[name], LENGTH_ORDER);
  writePieces(writer, layout, setup.pieces);
  writer.write(setup.hash, 32);
  return writer.bytes();
}

export function encodeTurn(
  layout: Layout,
  { seatChanges, serverCommands }: Turn,
  pieces: readonly Piece[],
): Uint8Array {
  if (seatChanges.length === 0 && serverCommands.length === 0 && pieces.length === 0) return QUIET;
  const writer = new BitWriter();
  for (const seatChange of seatChanges) {
    writer.writeFlag(true);
    writeSeatChange(writer, layout, seatChange);
  }
  writer.writeFlag(false);
  writeServerCommands(writer, layout, serverCommands);
  writePieces(writer, layout, pieces);
  return writer.bytes();
}

/** Reads one connection's turns, and puts its orders together. */
export class TurnReader {
  readonly setup: Omit<Setup, 'pieces'>;
  private readonly partsBySender = new Map<number, Uint8Array[]>();

  constructor(
    private readonly layout: Layout,
    setup: Uint8Array,
  ) {
    const reader = new BitReader(setup);
    const numbers = SETUP_NUMBERS.map((name) => [name, reader.readGolomb(LENGTH_ORDER)]);
    const given = Object.fromEntries(numbers) as typeof this.setup;
    if (given.waiting > MAX_HELD_ORDERS) throw new MalformedError('a setup counts more orders than a room holds');
    this.readPieces(reader);
    this.setup = { ...given, ...lockstepSettings(layout.lockstep!, given), hash: reader.read(32) };
  }

  read(message: Uint8Array): Turn {
    if (message.length === 0) return QUIET_TURN;
    const reader = new BitReader(message);
    const seatChanges: SeatChange[] = [];
    while (reader.readFlag()) {
      const seatChange = readSeatChange(reader, this.layout);
      seatChanges.push(seatChange);
      if (seatChange.change === 'leave') this.partsBySender.delete(seatChange.player);
      if (endsBotsPlay(seatChange)) this.partsBySender.delete(this.layout.maxPlayers + seatChange.player);
    }
    return { seatChanges, serverCommands: readServerCommands(reader, this.layout), commands: this.readPieces(reader) };
  }

  private readPieces(reader: BitReader): Turn['commands'] {
    const { layout, partsBySender } = this;
    const commands: Turn['commands'][number][] = [];
    while (reader.readFlag()) {
      const sender = reader.readUpTo(maxSenderOf(layout));
      const parts = partsBySender.get(sender) ?? [];
      parts.push(reader.readBytes(reader.readGolomb(LENGTH_ORDER)));
      partsBySender.set(sender, parts);
      if (!reader.readFlag()) continue;

      const length = reader.readGolomb(0, maxReferenceId(layout));
      const reused = Array.from({ length }, () => reader.readUpTo(maxReferenceId(layout)));
      const command = decodeBody(layout, playerOf(layout, sender), concatenate(parts), (id) => reused.includes(id));
      commands.push({ ...command, sender });
      partsBySender.delete(sender);
    }
    return commands;
  }
}

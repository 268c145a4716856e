// Decides on which tick each order takes effect. A turn holds no more of them than a packet can carry, so nobody waits
// for a large one: it goes ahead in pieces, and takes effect with its last.
import { ABSENT } from '#core/sim';
import type { Frame, FrameCommand, WorldState } from '#core/sim';
import { bitsFor, MalformedError } from '#core/wire';
import type { BitReader, BitWriter } from '#core/wire';
import { MAX_HELD_ORDERS, MAX_ORDER_BYTES, MAX_WAITING_ORDERS, ORDERS_SHARE } from './limits.js';
import { decodeBody, encodeBody, maxReferenceId } from './orders.js';
import type { Order } from './orders.js';
import { fragmentBytesOf } from './settings.js';
import type { LockstepSettings } from './settings.js';
import { endsBotsPlay, maxSenderOf, PIECE_OVERHEAD_BYTES, playerOf } from './turns.js';
import type { Piece } from './turns.js';

class Seat {
  readonly orders: Order[] = [];
  /** Of the first order. */
  sentBytes = 0;
  applied = 0;
  /** Bytes that its orders took in about the last second. Whoever took least goes first. */
  usage = 0;

  constructor(
    readonly sender: number,
    readonly player: number,
  ) {}

  get unsentBytes(): number {
    return this.orders[0].body.length - this.sentBytes;
  }
}

/** Full packets of orders that may follow each other before they are held to their share. */
const BURST_PACKETS = 4;
const NO_PIECES: readonly Piece[] = [];

export class Scheduler {
  /** By sender. */
  readonly seats: Seat[];
  private readonly fragmentBytes: number;
  /** What is left of the coming packet, and of the share that orders have in the long run. */
  private packetBytesLeft: number;
  private shareBytesLeft: number;

  constructor(
    private readonly state: WorldState,
    private readonly settings: LockstepSettings,
  ) {
    this.seats = Array.from(
      { length: maxSenderOf(state.layout) + 1 },
      (_, sender) => new Seat(sender, playerOf(state.layout, sender)),
    );
    this.fragmentBytes = this.packetBytesLeft = fragmentBytesOf(settings);
    this.shareBytesLeft = BURST_PACKETS * this.fragmentBytes;
  }

  /** Throws a MalformedError for an order that no honest client sends. */
  add(player: number, { seenTick, dueTick, body }: Order): void {
    const { layout, tick } = this.state;
    const { orders } = this.seats[player];
    if (orders.length >= MAX_HELD_ORDERS) throw new MalformedError('too many orders are waiting');
    decodeBody(layout, player, body, () => false);
    const latestTick = tick + 1 + Math.ceil((this.settings.delayMs * layout.tickRate) / 1000);
    orders.push({ seenTick: Math.min(seenTick, tick), dueTick: Math.min(dueTick, latestTick), body });
  }

  /** A bot's order is due on the coming tick. Past the limits that a client keeps to, it is dropped. */
  addBotOrder(player: number, body: Uint8Array): void {
    const { layout, tick } = this.state;
    const { orders } = this.seats[layout.maxPlayers + player];
    if (orders.length < MAX_WAITING_ORDERS && body.length <= MAX_ORDER_BYTES)
      orders.push({ seenTick: tick, dueTick: tick, body });
  }

  vacate(sender: number): void {
    this.seats[sender] &&= new Seat(sender, this.seats[sender].player);
  }

  packetSent(): void {
    const earned = this.fragmentBytes * ORDERS_SHARE;
    this.packetBytesLeft = this.fragmentBytes;
    this.shareBytesLeft = Math.min(this.shareBytesLeft + earned, BURST_PACKETS * this.fragmentBytes);
    for (const seat of this.seats) seat.usage *= 1 - 1 / this.settings.packetsPerSecond;
  }

  /** What has been sent of orders that are not yet whole. */
  get unfinished(): Piece[] {
    const begun = this.seats.filter((seat) => seat.sentBytes > 0);
    return begun.map(({ sender, orders, sentBytes }) => ({ sender, bytes: orders[0].body.subarray(0, sentBytes) }));
  }

  /** Adds the coming tick's orders to its frame, and returns the pieces of its turn. */
  fill(frame: Frame, bots: Uint8Array | undefined): readonly Piece[] {
    for (const change of frame.seatChanges)
      if (endsBotsPlay(change)) this.vacate(this.state.layout.maxPlayers + change.player);
    let pieces: Piece[] | undefined;
    for (let seat; (seat = this.nextSeat(frame, bots));) {
      // A large order leaves a packet's worth of the share for the small ones that may come.
      const shareBytes = this.shareBytesLeft - (this.isLarge(seat) ? this.fragmentBytes : 0);
      const length = Math.min(
        seat.unsentBytes,
        Math.floor(Math.min(this.packetBytesLeft, shareBytes)) - PIECE_OVERHEAD_BYTES,
      );
      if (length < Math.min(seat.unsentBytes, 2 * PIECE_OVERHEAD_BYTES)) break;
      (pieces ??= []).push(this.takePiece(seat, length, frame));
    }
    return pieces ?? NO_PIECES;
  }

  private isLarge(seat: Seat): boolean {
    return seat.unsentBytes + PIECE_OVERHEAD_BYTES > this.fragmentBytes;
  }

  private nextSeat(frame: Frame, bots: Uint8Array | undefined): Seat | undefined {
    const { presence, tick } = this.state;
    let next: Seat | undefined;
    let least = Infinity;
    for (const seat of this.seats) {
      if (seat.orders.length === 0 || presence[seat.player] === ABSENT) continue;
      if ((seat.sender !== seat.player) !== (bots?.[seat.player] === 1)) continue;
      if (seat.orders[0].dueTick > tick + 1 && !this.isLarge(seat)) continue;
      if (frame.seatChanges.some(({ change, player }) => change === 'leave' && player === seat.player)) continue;
      const claim = seat.usage + (this.isLarge(seat) ? BURST_PACKETS * this.fragmentBytes : seat.unsentBytes);
      if (claim < least) [next, least] = [seat, claim];
    }
    return next;
  }

  private takePiece(seat: Seat, length: number, frame: Frame): Piece {
    const { sender } = seat;
    if (seat.sentBytes === 0) this.clearReused(seat);
    const bytes = seat.orders[0].body.subarray(seat.sentBytes, (seat.sentBytes += length));
    this.charge(seat, length + PIECE_OVERHEAD_BYTES);
    if (seat.unsentBytes > 0) return { sender, bytes };

    const { command, reused } = this.decodeFirst(seat);
    this.charge(seat, (reused.size * bitsFor(maxReferenceId(this.state.layout))) / 8);
    frame.commands.push(command);
    seat.orders.shift();
    seat.sentBytes = 0;
    seat.applied++;
    return { sender, bytes, reused: [...reused] };
  }

  private charge(seat: Seat, costBytes: number): void {
    this.packetBytesLeft -= costBytes;
    this.shareBytesLeft -= costBytes;
    seat.usage += costBytes;
  }

  /** Zeroes stale references before the first piece is sent. Listing them in the turn could double the order. */
  private clearReused(seat: Seat): void {
    const { command, reused } = this.decodeFirst(seat);
    if (reused.size === 0) return;
    seat.orders[0] = { ...seat.orders[0], body: encodeBody(this.state.layout, command.type, command.values) };
  }

  /** The simulation clears a reference to an empty slot, but cannot tell that a slot or a seat was reused. */
  private decodeFirst({ player, orders: [{ body, seenTick }] }: Seat): { command: FrameCommand; reused: Set<number> } {
    const { bornTick, leftTick, layout } = this.state;
    const reused = new Set<number>();
    const changedTick = (id: number): number =>
      id <= layout.maxEntities ? bornTick[id] : leftTick[id - layout.maxEntities];
    const isReused = (id: number): boolean => changedTick(id) > Math.max(seenTick, 0) && Boolean(reused.add(id));
    return { command: decodeBody(layout, player, body, isReused), reused };
  }

  /** A bot's orders are not saved: it looks at the world again. */
  private get people(): Seat[] {
    return this.seats.slice(1, this.state.layout.maxPlayers + 1);
  }

  /** Pieces that were sent are sent again after a restore, since every connection is then new. */
  save(writer: BitWriter): void {
    for (const { applied, orders } of this.people) {
      writer.write(applied, 32);
      writer.write(orders.length, 16);
      for (const { seenTick, dueTick, body } of orders) {
        writer.write(seenTick, 32);
        writer.write(dueTick, 32);
        writer.write(body.length, 16);
        writer.writeBytes(body);
      }
    }
  }

  restore(reader: BitReader): void {
    for (const seat of this.people) {
      seat.applied = reader.read(32);
      for (let left = reader.read(16); left > 0; left--) {
        const [seenTick, dueTick] = [reader.read(32) | 0, reader.read(32) | 0];
        this.add(seat.player, { seenTick, dueTick, body: reader.readBytes(reader.read(16)) });
      }
    }
  }
}

import { isInAudience } from '#core/sim';
import type { Onlooker } from '#core/sim';
import { BitWriter, MalformedError, MAX_DATAGRAM_BYTES, sealingBytes } from '#core/wire';
import type { BitReader, Body } from '#core/wire';
import { CellEncoder } from './cells/encoder.js';
import type { CellHistory, SentPages } from './cells/encoder.js';
import { COMMAND_MESSAGE } from './commands.js';
import type { CommandQueue } from './commands.js';
import type { Outlet } from './contract.js';
import { COUNT_ORDER, EntityEncoder } from './entities/encoder.js';
import type { SentEntities } from './entities/encoder.js';
import type { EntityPublisher } from './entities/publisher.js';
import type { EncodedEvent } from './events.js';
import { InputBuffer } from './inputs/buffer.js';
import type { InputFormat } from './inputs/format.js';
import {
  HARMLESS_LOSS,
  IN_FLIGHT_MS,
  INPUT_HOLD_MS,
  MAX_WAITING_EVENTS,
  MIN_BUDGET_SHARE,
  MIN_PACKET_BYTES,
} from './limits.js';
import { EVENT_MESSAGE, LOSS_BITS, LOSS_STEPS } from './terms.js';

const HARD_END_BIT = (MAX_DATAGRAM_BYTES - sealingBytes('room')) * 8;
/** How much budget each further share of loss takes away. */
const BUDGET_PER_LOSS = 3;

// Each part of a packet may take this share of the room that the parts before it left. Entities get the rest.
const STREAM_SHARE = 0.5;
const EVENT_SHARE = 0.25;
const CELL_SHARE = 0.5;

/** What all the encoders of a room share. */
export interface SnapshotSource {
  readonly packetsPerSecond: number;
  readonly running: boolean;
  readonly entities: EntityPublisher;
  readonly cells: CellHistory;
  readonly inputFormat: InputFormat;
  /** Whether the world still has an earlier occupant in this seat, whose secrets the new one must not be sent. */
  isAnothers(player: number): boolean;
  /** Whether `interest` decides what this player sees. */
  isFiltered(player: number): boolean;
  /** Valid until the next call. */
  weightsFor(player: number): Float32Array | undefined;
}

interface SentPacket extends SentEntities, SentPages {
  counter: number;
}

const messageWriter = new BitWriter();

/** The room's side of one connection: snapshots and events out, inputs and commands in. */
export class SnapshotEncoder implements Body, Onlooker {
  readonly padded = false;
  readonly filtered: boolean;
  readonly inputs: InputBuffer;
  readonly entities: EntityEncoder;
  packetBytes: number;
  private readonly fullPacketBytes: number;
  private readonly cells: CellEncoder;
  private readonly events: EncodedEvent[] = [];
  private readonly inFlight: SentPacket[] = [];
  private readonly sparePackets: SentPacket[] = [];
  /** The client has a tick to reckon from, so the low bits of the next will do. */
  private knowsTick = false;
  private skipped = false;
  /** While a backed-up socket gets no packets its view stands still, and this is what `interest` says meanwhile. */
  private weightsWhileSkipped: Float32Array | undefined;

  constructor(
    private readonly source: SnapshotSource,
    readonly player: number,
    private readonly outlet: Outlet,
    private readonly commands: CommandQueue | undefined,
  ) {
    const { bytesPerSecond = Infinity, tickRate } = source.entities.state.layout;
    this.fullPacketBytes = Math.min(MAX_DATAGRAM_BYTES, bytesPerSecond / source.packetsPerSecond);
    this.packetBytes = this.budgetAt(0);
    this.filtered = source.isFiltered(player);
    this.inputs = new InputBuffer(source.inputFormat, Math.ceil((INPUT_HOLD_MS * tickRate) / 1000) + 1);
    this.entities = new EntityEncoder(source.entities, player);
    this.cells = new CellEncoder(source.cells, player);
    commands?.open(outlet);
  }

  get streamBytes(): number {
    return this.packetBytes * STREAM_SHARE;
  }

  close(): void {
    this.commands?.close(this.outlet);
  }

  /** Called before each round of packets. */
  prepare(): void {
    if (this.skipped) this.weightsWhileSkipped = this.source.weightsFor(this.player)?.slice();
    this.skipped = true;
  }

  hadInView(entity: number, generation: number): boolean {
    const { view } = this.entities;
    // A backed-up socket's view stands still, so it is checked against what would have been sent.
    const isShown = this.source.entities.everyone.now.has(entity) && this.weightsWhileSkipped?.[entity] !== 0;
    return isShown && view.sees(entity, generation);
  }

  /** Queues the event if this client is in its audience. */
  offer(encoded: EncodedEvent): void {
    if (!isInAudience(this, encoded.event, this.source.entities.state.layout)) return;
    if (!encoded.event.unreliable) {
      messageWriter.truncate();
      encoded.write(messageWriter, this.player);
      this.outlet.send(EVENT_MESSAGE, messageWriter.bytes());
    } else if (this.events.length < MAX_WAITING_EVENTS) {
      this.events.push(encoded);
    }
  }

  write(writer: BitWriter, endBit: number, counter: number): void {
    const { tick } = this.source.entities.state;
    const { newestTick } = this.inputs;
    const sent = this.track(counter);
    this.skipped = false;
    this.weightsWhileSkipped = undefined;
    writer.writeFlag(this.knowsTick);
    writer.write(tick, this.knowsTick ? 16 : 32);
    writer.writeFlag(this.source.running);
    writer.writeFlag(newestTick > 0);
    if (newestTick > 0) writer.writeSigned(newestTick - tick, 2);

    this.writeEvents(writer, writer.bitLength + (endBit - writer.bitLength) * EVENT_SHARE);
    if (this.source.isAnothers(this.player)) return writeNoState(writer, sent);
    this.cells.write(writer, writer.bitLength + (endBit - writer.bitLength) * CELL_SHARE, sent);
    this.entities.write(writer, endBit, HARD_END_BIT, this.source.weightsFor(this.player), sent);
  }

  read(reader: BitReader): void {
    this.packetBytes = this.budgetAt(reader.read(LOSS_BITS) / LOSS_STEPS);
    this.inputs.read(reader, this.source.entities.state.tick);
  }

  onAck(counter: number, received: boolean): void {
    if (this.inFlight.length === 0 || this.inFlight[0].counter !== counter) return;
    const sent = this.inFlight.shift()!;
    this.knowsTick ||= received;
    this.entities.onAck(sent, received);
    if (received) this.cells.acknowledge(sent);
    this.sparePackets.push(sent);
  }

  message(kind: number, message: Uint8Array): void {
    if (kind !== COMMAND_MESSAGE || !this.commands) throw new MalformedError('a message that this client may not send');
    this.commands.receive(message);
  }

  private budgetAt(loss: number): number {
    const share = Math.max(MIN_BUDGET_SHARE, 1 - BUDGET_PER_LOSS * Math.max(0, loss - HARMLESS_LOSS));
    return Math.max(MIN_PACKET_BYTES, Math.floor(this.fullPacketBytes * share));
  }

  private track(counter: number): SentPacket {
    const full = this.inFlight.length * 1000 >= IN_FLIGHT_MS * this.source.packetsPerSecond;
    const sent = (full ? this.inFlight.shift() : this.sparePackets.pop()) ?? newSentPacket();
    sent.counter = counter;
    sent.publication = this.source.cells.publication;
    this.inFlight.push(sent);
    return sent;
  }

  private writeEvents(writer: BitWriter, endBit: number): void {
    for (let index = 0; index < this.events.length; index++) {
      const startBit = writer.bitLength;
      writer.writeFlag(true);
      this.events[index].write(writer, this.player);
      if (writer.bitLength > endBit) writer.truncate(startBit);
    }
    writer.writeFlag(false);
    if (this.events.length > 0) this.events.length = 0;
  }
}

/** No cells, and an incomplete list of no entities. */
function writeNoState(writer: BitWriter, sent: SentPacket): void {
  writer.writeFlag(false);
  writer.writeFlag(false);
  writer.writeGolomb(0, COUNT_ORDER);
  sent.pageCount = sent.entityCount = sent.priority = 0;
}

function newSentPacket(): SentPacket {
  return {
    counter: 0,
    publication: 0,
    entities: new Uint16Array(0),
    entityCount: 0,
    priority: 0,
    pages: [],
    pageCount: 0,
  };
}

import { BitWriter, concatenate, MalformedError, MAX_DATAGRAM_BYTES, sealingBytes } from '#core/wire';
import type { BitReader, Body } from '#core/wire';
import type { CellHistory, SentPages } from './cells/encoder.js';
import type { CommandQueue } from './commands.js';
import type { Outlet, SyncMember } from './contract.js';
import type { SentEntities } from './entities/encoder.js';
import type { EntityPublisher } from './entities/publisher.js';
import type { EncodedEvent } from './events.js';
import { InputBuffer } from './inputs/buffer.js';
import type { InputFormat } from './inputs/format.js';
import type { SharedInputWriter } from './inputs/shared.js';
import { IN_FLIGHT_MS, INPUT_HOLD_MS, MAX_WAITING_EVENTS } from './limits.js';
import type { ClientCopy, Recipient } from './recipient.js';
import { SendBudget } from './send-budget.js';
import { CATCH_UP_MESSAGE, CatchUp, COMMAND_MESSAGE, EVENT_MESSAGE, LOSS_BITS, LOSS_STEPS } from './terms.js';

const HARD_END_BIT = (MAX_DATAGRAM_BYTES - sealingBytes('room')) * 8;

// Each part of a packet may take this share of the space that the parts before it left. Entities get the rest.
const STREAM_SHARE = 0.5;
const EVENT_SHARE = 0.25;
/** For the first event alone, so that a large one is not always dropped. */
const FIRST_EVENT_SHARE = 0.5;
const INPUT_SHARE = 0.3;
const CELL_SHARE = 0.5;

/** What all the encoders of a room share. */
export interface SnapshotSource {
  readonly packetsPerSecond: number;
  readonly running: boolean;
  readonly entities: EntityPublisher;
  readonly cells: CellHistory;
  readonly inputFormat: InputFormat;
  readonly sharedInputs: SharedInputWriter | undefined;
  /** Whether the world still has an earlier occupant in this seat, whose secrets the new one must not be sent. */
  isAnothers(member: SyncMember): boolean;
  /** Whether `interest` decides what this player sees. */
  isFiltered(player: number): boolean;
  /** Valid until the next call. Only `forPacket` does it throw what `interest` throws. */
  weightsFor(member: SyncMember, forPacket: boolean): Float32Array | undefined;
}

interface SentPacket extends SentEntities, SentPages {
  counter: number;
  sentMs: number;
  bytes: number;
}

const messageWriter = new BitWriter();

/** The room's side of one connection: snapshots and events out, inputs and commands in. */
export class SnapshotEncoder implements Body {
  readonly padded = false;
  readonly inputs: InputBuffer;
  private readonly budget: SendBudget;
  /** The newest packet that the packet being read acknowledges. */
  private justAcked: SentPacket | undefined;
  private readonly copy: ClientCopy;
  /** The unreliable events for the next packet, and the echo of each. */
  private readonly events: EncodedEvent[] = [];
  private readonly echoes: number[] = [];
  /** What reliable events have taken of the stream, or a little less. */
  private eventBytes = 0;
  private readonly inFlight: SentPacket[] = [];
  private readonly sparePackets: SentPacket[] = [];
  /** The client has a tick to reckon from, so the low bits of the next will do. */
  private knowsTick = false;
  private sentState = false;

  /** If it is `resumed`, the client keeps the world that it has, and is sent only what it lacks. */
  constructor(
    private readonly source: SnapshotSource,
    readonly recipient: Recipient,
    private readonly outlet: Outlet,
    private readonly commands: CommandQueue | undefined,
    private readonly resumed: boolean,
  ) {
    const { bytesPerSecond = Infinity, tickRate } = source.entities.state.layout;
    const { packetsPerSecond } = source;
    this.budget = new SendBudget(
      Math.min(MAX_DATAGRAM_BYTES, bytesPerSecond / packetsPerSecond),
      1000 / packetsPerSecond,
    );
    this.copy = recipient.copy!;
    this.inputs = new InputBuffer(source.inputFormat, Math.ceil((INPUT_HOLD_MS * tickRate) / 1000) + 1);
    commands?.open(outlet);
    this.sendBacklog();
  }

  get packetBytes(): number {
    return this.budget.packetBytes;
  }

  get streamBytes(): number {
    return this.packetBytes * STREAM_SHARE;
  }

  close(): void {
    this.commands?.close(this.outlet);
  }

  /** Returns what a backlog needs in order to tell when the client has the event. */
  sendReliably(event: EncodedEvent, echo: number): number {
    messageWriter.truncate();
    event.write(messageWriter, echo);
    return this.sendEvents(EVENT_MESSAGE, messageWriter.bytes());
  }

  sendUnreliably(event: EncodedEvent, echo: number): void {
    if (this.events.length < MAX_WAITING_EVENTS) this.echoes[this.events.push(event) - 1] = echo;
  }

  write(writer: BitWriter, endBit: number, counter: number, nowMs: number): void {
    const { recipient } = this;
    const { tick } = this.source.entities.state;
    const { newestTick } = this.inputs;
    writer.writeFlag(this.knowsTick);
    if (this.knowsTick) {
      writer.write(tick, 16);
    } else {
      const withheld = this.source.isAnothers(recipient.member);
      writer.writeFlag(withheld);
      if (withheld) return;
      writer.writeFlag(this.resumed);
      writer.write(tick, 32);
    }
    writer.writeFlag(this.source.running);
    writer.writeFlag(newestTick > 0);
    if (newestTick > 0) writer.writeSigned(newestTick - tick, 2);

    const sent = this.track(counter);
    const { cells, entities } = this.copy;
    const weights = this.source.weightsFor(recipient.member, true);
    this.writeEvents(writer, endBit);
    if (recipient.player !== 0) {
      this.source.sharedInputs?.write(
        writer,
        writer.bitLength + (endBit - writer.bitLength) * INPUT_SHARE,
        recipient.player,
        weights,
      );
    }
    cells.write(writer, writer.bitLength + (endBit - writer.bitLength) * CELL_SHARE, sent);
    const complete = entities.write(writer, endBit, HARD_END_BIT, weights, sent);
    if (!this.sentState && !this.resumed && !complete) this.sendFirstView();
    sent.sentMs = nowMs;
    sent.bytes = writer.byteLength + sealingBytes('room');
    this.sentState = true;
    recipient.noteServed();
  }

  read(reader: BitReader, _late: boolean, nowMs: number): void {
    const { budget, justAcked } = this;
    this.justAcked = undefined;
    budget.noteLoss(reader.read(LOSS_BITS) / LOSS_STEPS);
    if (justAcked) budget.noteRoundTrip(justAcked.sentMs, justAcked.bytes, nowMs);
    this.inputs.read(reader, this.source.entities.state.tick);
    this.confirmEvents();
  }

  onAck(counter: number, received: boolean): void {
    if (this.inFlight.length === 0 || this.inFlight[0].counter !== counter) return;
    const sent = this.inFlight.shift()!;
    this.knowsTick ||= received;
    this.copy.entities.onAck(sent, received);
    if (received) this.copy.cells.acknowledge(sent);
    if (received) this.justAcked = sent;
    this.sparePackets.push(sent);
  }

  message(kind: number, message: Uint8Array): void {
    if (kind !== COMMAND_MESSAGE || !this.commands) throw new MalformedError('a message that this client may not send');
    this.commands.receive(message);
  }

  private sendBacklog(): void {
    const { layout, tick } = this.source.entities.state;
    if (layout.events.length === 0) return;
    const { backlog } = this.recipient;
    const sentBytes = this.sendEvents(
      CATCH_UP_MESSAGE,
      concatenate([Uint8Array.of(CatchUp.events), backlog.toMessage(tick)]),
    );
    for (const entry of backlog.entries) entry.sentBytes = sentBytes;
  }

  private sendFirstView(): void {
    messageWriter.truncate();
    messageWriter.write(CatchUp.view, 8);
    this.copy.entities.view.writeShown(messageWriter);
    this.outlet.send(CATCH_UP_MESSAGE, messageWriter.bytes());
  }

  private sendEvents(kind: number, message: Uint8Array): number {
    this.outlet.send(kind, message);
    // A message's header is at least one byte.
    return (this.eventBytes += message.length + 1);
  }

  /** What is unacknowledged is the end of the stream, so an event with at least that much after it has arrived. */
  private confirmEvents(): void {
    const { backlog } = this.recipient;
    // A stream that has overflowed did not take all that it was given.
    if (this.outlet.overflowed) return;
    const arrivedBytes = this.eventBytes - this.outlet.unacknowledgedBytes;
    while (backlog.entries.length > 0 && backlog.entries[0].sentBytes <= arrivedBytes) backlog.confirmFirst();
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
    const firstBit = writer.bitLength;
    for (let index = 0; index < this.events.length; index++) {
      const startBit = writer.bitLength;
      const share = startBit === firstBit ? FIRST_EVENT_SHARE : EVENT_SHARE;
      writer.writeFlag(true);
      this.events[index].write(writer, this.echoes[index]);
      if (writer.bitLength > firstBit + (endBit - firstBit) * share) writer.truncate(startBit);
    }
    writer.writeFlag(false);
    if (this.events.length > 0) this.events.length = 0;
  }
}

function newSentPacket(): SentPacket {
  return {
    counter: 0,
    sentMs: 0,
    bytes: 0,
    publication: 0,
    packet: 0,
    entities: new Uint16Array(0),
    entityCount: 0,
    priority: 0,
    pages: [],
    pageCount: 0,
  };
}

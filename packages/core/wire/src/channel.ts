// The payload of a data packet is an ack, segments of the reliable stream, and a body that the channel knows nothing of.
import { BitWriter, expand16, MalformedError } from './bits.js';
import type { BitReader } from './bits.js';
import { ACK_HISTORY_PACKETS, MAX_DATAGRAM_BYTES, MAX_STREAM_BYTES, MAX_UNACKED_PACKETS } from './limits.js';
import { PacketType, sealingBytes } from './sealer.js';
import type { Sealer } from './sealer.js';
import { StreamReceiver, StreamSender } from './stream.js';

/** The unreliable part of each packet, and what is told of the reliable one. */
export interface Body {
  /** The size that the next datagram should keep to. */
  readonly packetBytes: number;
  /** Whether every datagram is padded to `packetBytes`. */
  readonly padded: boolean;
  /** How much of the next datagram the reliable stream may take, ahead of the body. */
  readonly streamBytes: number;
  /** Writes up to `endBit`. A body must mark its own end, since padding may follow. */
  write(writer: BitWriter, endBit: number, counter: number, nowMs: number): void;
  /** A `late` packet was overtaken by a newer one, and is not acknowledged; nor is one whose body throws. */
  read(reader: BitReader, late: boolean, nowMs: number): void;
  /** Called once for each packet, in order. "Not received" may be wrong; "received" never is. */
  onAck(counter: number, received: boolean): void;
  /** A reliable message, of any kind but CONTROL_MESSAGE. Its bytes are valid only during the call. */
  message(kind: number, message: Uint8Array): void;
}

/** The kind of message that carries roster changes and chat. Kinds 1 to 3 are the body's. */
export const CONTROL_MESSAGE = 0;

const ALL_RECEIVED = (1 << ACK_HISTORY_PACKETS) - 1;
const TIMED_PACKETS = 256;
const RTT_AVERAGE_PACKETS = 16;

const writer = new BitWriter(MAX_DATAGRAM_BYTES);

/** One end of a connection, once the handshake is done. */
export class Channel {
  /** Without one, packets carry acks and control messages alone. */
  body: Body | undefined;
  /** Includes the time that an ack waits for the peer's next packet. */
  rttMs: number;
  /** The peer has left too much unacknowledged: the connection is of no further use. */
  overflowed = false;
  private readonly sender: StreamSender;
  private readonly receiver: StreamReceiver;
  private readonly sentAtMs = new Float64Array(TIMED_PACKETS);
  /** Ahead of `newestReceived` after a packet that could not be acknowledged. */
  private newestRead = 0;
  private newestReceived = 0;
  /** Bit n is set if the packet n + 1 before the newest was received. */
  private receivedHistory = 0;
  private newestAcked = 0;

  constructor(
    private readonly sealer: Sealer,
    private readonly onControl: (message: Uint8Array) => void,
    handshakeRttMs: number,
  ) {
    this.rttMs = handshakeRttMs;
    this.sender = new StreamSender(MAX_STREAM_BYTES[sealer.role]);
    this.receiver = new StreamReceiver(MAX_STREAM_BYTES[sealer.role === 'room' ? 'client' : 'room']);
  }

  /** The share of the peer's recent packets that never came. */
  get loss(): number {
    return this.sealer.loss;
  }

  get unacknowledgedBytes(): number {
    return this.sender.unacknowledgedBytes;
  }

  /** Queues a message, which arrives once and in order. */
  send(kind: number, message: Uint8Array): void {
    // Once a message is refused no later one may follow, or the peer would have them with a hole.
    this.overflowed ||= !this.sender.push(kind, message);
  }

  /** The next datagram, valid until the next one is made on any connection. */
  write(nowMs: number): Uint8Array {
    const { body, sealer } = this;
    const counter = sealer.nextCounter;
    const endBit = ((body?.packetBytes ?? MAX_DATAGRAM_BYTES) - sealingBytes(sealer.role)) * 8;
    this.sentAtMs[counter % TIMED_PACKETS] = nowMs;
    this.overflowed ||= counter - this.newestAcked > MAX_UNACKED_PACKETS;

    writer.truncate();
    writer.write(this.newestReceived, 16);
    writer.writeFlag(this.receivedHistory !== ALL_RECEIVED);
    if (this.receivedHistory !== ALL_RECEIVED) writer.write(this.receivedHistory, ACK_HISTORY_PACKETS);
    const streamEndBit = writer.bitLength + (body?.streamBytes ?? MAX_DATAGRAM_BYTES) * 8;
    this.sender.write(writer, Math.min(streamEndBit, endBit - 2), counter);
    writer.writeFlag(body !== undefined);
    try {
      body?.write(writer, endBit, counter, nowMs);
    } catch (error) {
      // This packet never leaves, and the next takes its counter.
      this.sender.onAck(counter, false);
      throw error;
    }
    while (body?.padded && writer.bitLength < endBit) writer.write(0, Math.min(32, endBit - writer.bitLength));
    return sealer.seal(PacketType.data, writer.bytes());
  }

  /** Takes the payload of the data packet that the sealer has just opened. Throws a MalformedError for a bad one. */
  read(reader: BitReader, nowMs: number): void {
    const counter = this.sealer.openedCounter;
    const late = counter < this.newestRead;
    if (!late) this.newestRead = counter;
    const ack = expand16(reader.read(16), this.newestAcked);
    this.acknowledgeUpTo(ack, reader.readFlag() ? reader.read(ACK_HISTORY_PACKETS) : ALL_RECEIVED, nowMs);
    const keptSegments = this.receiver.read(reader);
    this.receiver.deliver(this);
    if (reader.readFlag()) this.body?.read(reader, late, nowMs);
    if (late || !keptSegments) return;

    const gap = counter - this.newestReceived;
    this.receivedHistory =
      gap > ACK_HISTORY_PACKETS ? 0 : (((this.receivedHistory << 1) | 1) << (gap - 1)) & ALL_RECEIVED;
    this.newestReceived = counter;
  }

  message(kind: number, message: Uint8Array): void {
    if (kind === CONTROL_MESSAGE) this.onControl(message);
    else this.body?.message(kind, message);
  }

  private acknowledgeUpTo(ack: number, history: number, nowMs: number): void {
    if (ack >= this.sealer.nextCounter) throw new MalformedError('an ack names a packet that was never sent');
    if (ack <= this.newestAcked) return;
    for (let counter = this.newestAcked + 1; counter <= ack; counter++) {
      const age = ack - counter;
      const received = age === 0 || (age <= ACK_HISTORY_PACKETS && ((history >> (age - 1)) & 1) === 1);
      this.sender.onAck(counter, received);
      this.body?.onAck(counter, received);
    }
    this.newestAcked = ack;
    if (this.sealer.nextCounter - ack <= TIMED_PACKETS) {
      this.rttMs += (nowMs - this.sentAtMs[ack % TIMED_PACKETS] - this.rttMs) / RTT_AVERAGE_PACKETS;
    }
  }
}

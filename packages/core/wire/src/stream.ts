// The reliable channel: messages, each behind its length, make one stream of bytes. Packets carry segments of it, and
// a lost segment is sent again, cut to whatever room the next packet has.
import { expand16, golombBits, MalformedError } from './bits.js';
import type { BitReader, BitWriter } from './bits.js';
import { MAX_DATAGRAM_BYTES, MAX_EARLY_SEGMENTS, STREAM_WINDOW_BYTES } from './limits.js';

const LENGTH_ORDER = 4;
const LOST = 0;

interface Segment {
  start: number;
  end: number;
  /** The packet that carries it, or LOST. */
  counter: number;
}

/** Bytes addressed by their offset in the stream, added at one end and released at the other. */
class ByteQueue {
  bytes = new Uint8Array(256);
  /** The offset of `bytes[0]`. */
  base = 0;
  start = 0;
  end = 0;

  push(source: ArrayLike<number>): void {
    if (this.end - this.base + source.length > this.bytes.length) {
      const kept = this.bytes.subarray(this.start - this.base, this.end - this.base);
      const needed = 2 * (kept.length + source.length);
      if (needed > this.bytes.length) this.bytes = new Uint8Array(needed);
      this.bytes.set(kept);
      this.base = this.start;
    }
    this.bytes.set(source, this.end - this.base);
    this.end += source.length;
  }
}

export class StreamSender {
  private readonly queue = new ByteQueue();
  /** Every segment not yet acknowledged, in stream order. */
  private readonly segments: Segment[] = [];
  private unsent = 0;

  constructor(private readonly maxBytes: number) {}

  get unacknowledgedBytes(): number {
    return this.queue.end - this.queue.start;
  }

  /** Returns false, and takes nothing, if too much is waiting already. */
  push(kind: number, message: Uint8Array): boolean {
    if (this.unacknowledgedBytes + message.length > this.maxBytes) return false;
    const header: number[] = [];
    let rest = message.length * MESSAGE_KINDS + kind;
    for (; rest >= 0x80; rest >>= 7) header.push(rest | 0x80);
    header.push(rest);
    this.queue.push(header);
    this.queue.push(message);
    return true;
  }

  /** Writes lost segments and then new ones, up to `endBit`, and after them one more bit. */
  write(writer: BitWriter, endBit: number, counter: number): void {
    const { segments, queue } = this;
    for (let index = 0; index <= segments.length; index++) {
      const fresh = index === segments.length;
      if (!fresh && segments[index].counter !== LOST) continue;
      const start = fresh ? this.unsent : segments[index].start;
      const wantedEnd = fresh ? Math.min(queue.end, queue.start + STREAM_WINDOW_BYTES) : segments[index].end;
      const roomBits = endBit - writer.bitLength - 17;
      const end = Math.min(wantedEnd, start + ((roomBits - golombBits(Math.max(0, roomBits >> 3), LENGTH_ORDER)) >> 3));
      if (end <= start) break;

      writer.writeFlag(true);
      writer.write(start, 16);
      writer.writeGolomb(end - start, LENGTH_ORDER);
      writer.writeBytes(queue.bytes, start - queue.base, end - queue.base);
      if (fresh) this.unsent = end;
      else if (end < wantedEnd) segments.splice(index + 1, 0, { start: end, end: wantedEnd, counter: LOST });
      segments[index] = { start, end, counter };
    }
    writer.writeFlag(false);
  }

  onAck(counter: number, received: boolean): void {
    const { segments } = this;
    if (segments.length === 0) return;
    let kept = 0;
    for (const segment of segments) {
      if (segment.counter === counter && received) continue;
      if (segment.counter === counter) segment.counter = LOST;
      segments[kept++] = segment;
    }
    segments.length = kept;
    this.queue.start = kept > 0 ? segments[0].start : this.unsent;
  }
}

/** A message's header is one varint: its length times this, plus its kind. */
const MESSAGE_KINDS = 4;
const MAX_HEADER_BYTES = 4;

export class StreamReceiver {
  private readonly queue = new ByteQueue();
  private readonly early: { start: number; bytes: Uint8Array }[] = [];

  constructor(private readonly maxMessageBytes: number) {}

  /** Returns false if a segment could not be kept, so that its packet must not be acknowledged. */
  read(reader: BitReader): boolean {
    let keptAll = true;
    while (reader.readFlag()) {
      const start = expand16(reader.read(16), this.queue.end);
      const bytes = reader.readBytes(reader.readGolomb(LENGTH_ORDER, MAX_DATAGRAM_BYTES));
      if (start > this.queue.end + STREAM_WINDOW_BYTES) throw new MalformedError('a segment is beyond the window');
      if (this.queue.end - this.queue.start > this.maxMessageBytes + STREAM_WINDOW_BYTES) {
        throw new MalformedError('the stream is stuck on a message that is too long');
      }
      if (start > this.queue.end && this.early.length === MAX_EARLY_SEGMENTS) keptAll = false;
      else this.insert(start, bytes);
    }
    return keptAll;
  }

  /** Hands over each message that is now whole. Its bytes are valid only during the call. */
  deliver(listener: { message(kind: number, message: Uint8Array): void }): void {
    const { queue } = this;
    while (queue.start < queue.end) {
      let header = 0;
      let offset = queue.start;
      for (let more = true; more; offset++) {
        if (offset === queue.end) return;
        if (offset - queue.start === MAX_HEADER_BYTES) throw new MalformedError('a message header is too long');
        const byte = queue.bytes[offset - queue.base];
        header |= (byte & 0x7f) << (7 * (offset - queue.start));
        more = byte >= 0x80;
      }
      const length = Math.floor(header / MESSAGE_KINDS);
      if (length > this.maxMessageBytes) throw new MalformedError(`a message of ${length} bytes is too long`);
      if (offset + length > queue.end) return;
      queue.start = offset + length;
      listener.message(header % MESSAGE_KINDS, queue.bytes.subarray(offset - queue.base, queue.start - queue.base));
    }
  }

  private insert(start: number, bytes: Uint8Array): void {
    const { early, queue } = this;
    early.splice(early.findLastIndex((segment) => segment.start <= start) + 1, 0, { start, bytes });
    while (early.length > 0 && early[0].start <= queue.end) {
      const next = early.shift()!;
      queue.push(next.bytes.subarray(queue.end - next.start));
    }
  }
}

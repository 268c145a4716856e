// Carries messages once and in order, like the channel's reliable stream, but sooner: they do not queue behind chat,
// and each is repeated while there is room, so that a lost packet costs the wait for the next and not a round trip.
import { concatenate, expand16, golombBits, MalformedError } from '#core/wire';
import type { BitReader, BitWriter } from '#core/wire';
import { MAX_COPIES, REMEMBERED_PACKETS, WINDOW_FRAGMENTS } from './limits.js';

/** A message, or a part of one that is too long for a packet. */
interface Fragment {
  readonly bytes: Uint8Array;
  /** The message goes on in the next fragment. */
  readonly continued: boolean;
}

interface SentFragment extends Fragment {
  /** How many packets in flight carry this fragment; Infinity once it has arrived. */
  copies: number;
}

const NUMBER_BITS = 16;

/** A fragment's size, without its sequence number. */
const bitsOf = ({ bytes: { length } }: Fragment): number => 1 + golombBits(length, 0) + Number(length > 0) + 8 * length;

export class RedundantSender {
  /** From the oldest that has not arrived. */
  private readonly fragments: SentFragment[] = [];
  private firstNumber = 0;
  /** What each recent packet carried. */
  private readonly loads = new Map<number, SentFragment[]>();

  get backlog(): number {
    return this.fragments.length;
  }

  /** `message` must not change afterwards. */
  send(message: Uint8Array, fragmentBytes: number): void {
    let start = 0;
    for (; message.length - start > fragmentBytes; start += fragmentBytes) {
      this.fragments.push({ bytes: message.subarray(start, start + fragmentBytes), continued: true, copies: 0 });
    }
    this.fragments.push({ bytes: start ? message.subarray(start) : message, continued: false, copies: 0 });
  }

  /** About what the next packet needs for the fragments that have `copies` on their way. */
  bitsWanted(copies: number): number {
    let bits = copies === 0 ? NUMBER_BITS + 1 : 0;
    for (let index = 0; index < Math.min(this.fragments.length, WINDOW_FRAGMENTS); index++) {
      if (this.fragments[index].copies === copies) bits += 3 + bitsOf(this.fragments[index]);
    }
    return bits;
  }

  /** Writes what is new or lost, and then repeats. It needs at least one bit. */
  write(writer: BitWriter, endBit: number, counter: number): void {
    const load: SentFragment[] = [];
    let expected: number | undefined;
    for (let copies = 0; copies < MAX_COPIES; copies++) {
      for (let index = 0; index < Math.min(this.fragments.length, WINDOW_FRAGMENTS); index++) {
        const fragment = this.fragments[index];
        if (fragment.copies !== copies) continue;
        const startBit = writer.bitLength;
        const number = this.firstNumber + index;
        writer.writeFlag(true);
        if (expected === undefined) writer.write(number, NUMBER_BITS);
        else writer.writeSigned(number - expected);
        writeFragment(writer, fragment);
        if (writer.bitLength >= endBit) {
          writer.truncate(startBit);
          break;
        }
        expected = number + 1;
        load.push(fragment);
      }
    }
    writer.writeFlag(false);

    for (const fragment of load) fragment.copies++;
    if (load.length > 0) this.loads.set(counter, load);
    this.onAck(counter - REMEMBERED_PACKETS, false);
  }

  onAck(counter: number, received: boolean): void {
    const load = this.loads.get(counter);
    if (!load) return;
    this.loads.delete(counter);
    for (const fragment of load) fragment.copies += received ? Infinity : -1;
    for (; this.fragments[0]?.copies === Infinity; this.firstNumber++) this.fragments.shift();
  }
}

function writeFragment(writer: BitWriter, { bytes, continued }: Fragment): void {
  writer.writeGolomb(bytes.length);
  if (bytes.length > 0) writer.writeFlag(continued);
  writer.writeBytes(bytes);
}

/** The other end of a `RedundantSender`. */
export class RedundantReceiver {
  private readonly early = new Map<number, Fragment>();
  private nextNumber = 0;
  private parts: Uint8Array[] = [];
  private partBytes = 0;

  constructor(
    private readonly maxMessageBytes: number,
    private readonly deliver: (message: Uint8Array) => void,
  ) {}

  read(reader: BitReader): void {
    for (let number: number | undefined; reader.readFlag();) {
      number =
        number === undefined ? expand16(reader.read(NUMBER_BITS), this.nextNumber) : number + 1 + reader.readSigned();
      const length = reader.readGolomb();
      const fragment = { continued: length > 0 && reader.readFlag(), bytes: reader.readBytes(length) };
      if (number >= this.nextNumber + WINDOW_FRAGMENTS) throw new MalformedError('a fragment is beyond the window');
      if (number >= this.nextNumber) this.early.set(number, fragment);
    }
    for (let fragment; (fragment = this.early.get(this.nextNumber));) this.take(fragment);
  }

  private take({ bytes, continued }: Fragment): void {
    if (this.partBytes + bytes.length > this.maxMessageBytes) throw new MalformedError('a message is too long');
    this.early.delete(this.nextNumber++);
    if (!continued && this.parts.length === 0) return this.deliver(bytes);
    this.parts.push(bytes);
    this.partBytes += bytes.length;
    if (continued) return;
    const message = concatenate(this.parts);
    this.parts = [];
    this.partBytes = 0;
    this.deliver(message);
  }
}

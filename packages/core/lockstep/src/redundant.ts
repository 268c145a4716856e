// Carries messages once and in order, like the channel's reliable stream, but sooner: they do not queue behind chat,
// and each is repeated while there is room, so that a lost packet costs the wait for the next and not a round trip.
import { concatenate, expand16, golombBits, MalformedError } from '#core/wire';
import type { BitReader, BitWriter } from '#core/wire';
import { MAX_COPIES, REMEMBERED_PACKETS, WINDOW_PARCELS } from './limits.js';

/** A message, or a part of one that is too long for a packet. */
interface Fragment {
  readonly bytes: Uint8Array;
  /** The message goes on in the next parcel. */
  readonly continued: boolean;
}

interface SentParcel extends Fragment {
  /** How many packets have it on their way; Infinity once it has arrived. */
  copies: number;
}

const NUMBER_BITS = 16;

/** Without its number. */
const bitsOf = ({ bytes: { length } }: Fragment): number => 1 + golombBits(length, 0) + Number(length > 0) + 8 * length;

export class RedundantSender {
  /** From the oldest that has not arrived. */
  private readonly parcels: SentParcel[] = [];
  private firstNumber = 0;
  /** What each recent packet carried. */
  private readonly loads = new Map<number, SentParcel[]>();

  get backlog(): number {
    return this.parcels.length;
  }

  /** `message` must not change afterwards. */
  send(message: Uint8Array, parcelBytes: number): void {
    let start = 0;
    for (; message.length - start > parcelBytes; start += parcelBytes) {
      this.parcels.push({ bytes: message.subarray(start, start + parcelBytes), continued: true, copies: 0 });
    }
    this.parcels.push({ bytes: start ? message.subarray(start) : message, continued: false, copies: 0 });
  }

  /** About what the next packet needs for the parcels that have `copies` on their way. */
  bitsWanted(copies: number): number {
    let bits = copies === 0 ? NUMBER_BITS + 1 : 0;
    for (let index = 0; index < Math.min(this.parcels.length, WINDOW_PARCELS); index++) {
      if (this.parcels[index].copies === copies) bits += 3 + bitsOf(this.parcels[index]);
    }
    return bits;
  }

  /** Writes what is new or lost, and then repeats. It needs at least one bit. */
  write(writer: BitWriter, endBit: number, counter: number): void {
    const load: SentParcel[] = [];
    let expected: number | undefined;
    for (let copies = 0; copies < MAX_COPIES; copies++) {
      for (let index = 0; index < Math.min(this.parcels.length, WINDOW_PARCELS); index++) {
        const parcel = this.parcels[index];
        if (parcel.copies !== copies) continue;
        const startBit = writer.bitLength;
        const number = this.firstNumber + index;
        writer.writeFlag(true);
        if (expected === undefined) writer.write(number, NUMBER_BITS);
        else writer.writeSigned(number - expected);
        writeParcel(writer, parcel);
        if (writer.bitLength >= endBit) {
          writer.truncate(startBit);
          break;
        }
        expected = number + 1;
        load.push(parcel);
      }
    }
    writer.writeFlag(false);

    for (const parcel of load) parcel.copies++;
    if (load.length > 0) this.loads.set(counter, load);
    this.onAck(counter - REMEMBERED_PACKETS, false);
  }

  onAck(counter: number, received: boolean): void {
    const load = this.loads.get(counter);
    if (!load) return;
    this.loads.delete(counter);
    for (const parcel of load) parcel.copies += received ? Infinity : -1;
    for (; this.parcels[0]?.copies === Infinity; this.firstNumber++) this.parcels.shift();
  }
}

function writeParcel(writer: BitWriter, { bytes, continued }: Fragment): void {
  writer.writeGolomb(bytes.length);
  if (bytes.length > 0) writer.writeFlag(continued);
  writer.writeBytes(bytes);
}

/** The other end of a courier. */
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
      const parcel = { continued: length > 0 && reader.readFlag(), bytes: reader.readBytes(length) };
      if (number >= this.nextNumber + WINDOW_PARCELS) throw new MalformedError('a parcel is beyond the window');
      if (number >= this.nextNumber) this.early.set(number, parcel);
    }
    for (let parcel; (parcel = this.early.get(this.nextNumber));) this.take(parcel);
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

// Bits fill each byte from its lowest bit up, and a number's lowest bit comes first.

/** Bytes that are not what their format allows. */
export class MalformedError extends Error {
  override readonly name = 'MalformedError';
}

/** How many bits hold every number from 0 to `max`. */
export const bitsFor = (max: number): number => 32 - Math.clz32(max);

/** The low `bits` bits of `value`, read as two's complement. */
export const signExtend = (value: number, bits: number): number => (value << (32 - bits)) >> (32 - bits);

/** The number nearest to `near` whose low 16 bits are `low`. Counters and ticks are sent that way, and never wrap. */
export const expand16 = (low: number, near: number): number => near + signExtend(low - near, 16);

/** The length of `writeGolomb(value, order)`. */
export function golombBits(value: number, order: number): number {
  return 2 * prefixBits(value >>> order) + 1 + order;
}

/** floor(log2(high + 1)), where `high + 1` may be 2 ** 32. */
const prefixBits = (high: number): number => (high === 0xffffffff ? 32 : 31 - Math.clz32(high + 1));

export class BitWriter {
  /** Bits past `bitLength` are zero within the word that it points into, and unspecified after it. */
  words: Int32Array;
  private view: Uint8Array;
  bitLength = 0;

  /** It grows as needed; the capacity only spares a writer that is reused from growing. */
  constructor(capacityBytes = 64) {
    this.words = new Int32Array((capacityBytes >> 2) + 2);
    this.view = new Uint8Array(this.words.buffer);
  }

  get byteLength(): number {
    return (this.bitLength + 7) >> 3;
  }

  /** A view of what was written, valid until the next write. */
  bytes(): Uint8Array {
    return this.view.subarray(0, this.byteLength);
  }

  /** Forgets everything from this bit on. */
  truncate(bitLength = 0): void {
    this.bitLength = bitLength;
    this.words[bitLength >> 5] &= ~(-1 << (bitLength & 31));
  }

  /** Writes the low `bits` bits of `value`; `bits` is 0 to 32. */
  write(value: number, bits: number): void {
    const index = this.bitLength >> 5;
    if (index + 1 >= this.words.length) this.grow();
    const used = this.bitLength & 31;
    const low = bits === 32 ? value : value & ~(-1 << bits);
    this.words[index] |= low << used;
    if (used + bits >= 32) this.words[index + 1] = (low >>> 1) >>> (31 - used);
    this.bitLength += bits;
  }

  writeFlag(flag: boolean): void {
    this.write(flag ? 1 : 0, 1);
  }

  /** Exponential Golomb code, for an unsigned 32-bit number that is usually below `2 ** order`. */
  writeGolomb(value: number, order = 0): void {
    const high = value >>> order;
    const prefix = prefixBits(high);
    const bits = 2 * prefix + 1 + order;
    if (bits <= 30) {
      const mantissa = high + 1 - (1 << prefix);
      this.write((((((value & ~(-1 << order)) << prefix) | mantissa) << 1) | 1) << prefix, bits);
    } else {
      this.write(0, prefix);
      this.write(1, 1);
      this.write(high + 1, prefix);
      this.write(value, order);
    }
  }

  /** The Golomb code of 0, -1, 1, -2, 2… as 0, 1, 2, 3, 4… */
  writeSigned(value: number, order = 0): void {
    this.writeGolomb((value << 1) ^ (value >> 31), order);
  }

  writeBytes(bytes: Uint8Array, start = 0, end = bytes.length): void {
    for (let index = start; index < end; index++) this.write(bytes[index], 8);
  }

  grow(): void {
    const words = new Int32Array(this.words.length * 2);
    words.set(this.words);
    this.words = words;
    this.view = new Uint8Array(words.buffer);
  }
}

// Only a room writes in these ways. As methods, they would be in every browser's download.

/** `count` zeros and a one; `count` is 0 to 31. */
export function writeUnary(writer: BitWriter, count: number): void {
  writer.write(1 << count, count + 1);
}

/** Pads with zeros up to a multiple of `bits`, which is 8 or 32. */
export function alignBits(writer: BitWriter, bits: 8 | 32): void {
  writer.write(0, -writer.bitLength & (bits - 1));
}

/** Copies bits that begin on a 32-bit boundary of `source`. */
export function appendBits(writer: BitWriter, source: BitWriter, startBit: number, bits: number): void {
  const from = source.words;
  const used = writer.bitLength & 31;
  const wholeWords = bits >> 5;
  const first = startBit >> 5;
  const at = writer.bitLength >> 5;
  while (at + wholeWords + 1 >= writer.words.length) writer.grow();
  const { words } = writer;
  let carried = words[at];
  for (let index = 0; index < wholeWords; index++) {
    words[at + index] = carried | (from[first + index] << used);
    carried = (from[first + index] >>> 1) >>> (31 - used);
  }
  words[at + wholeWords] = carried;
  writer.bitLength += 32 * wholeWords;
  writer.write(from[first + wholeWords], bits & 31);
}

const TOO_SHORT = 'the data ends too soon';

/** Throws a MalformedError rather than read past the end. */
export class BitReader {
  private position = 0;
  private end: number;

  constructor(private readonly source: Uint8Array) {
    this.end = source.length * 8;
  }

  get bitsLeft(): number {
    return this.end - this.position;
  }

  /** Starts again on the first `byteLength` bytes, for a buffer that is reused. */
  rewind(byteLength: number): void {
    this.position = 0;
    this.end = byteLength * 8;
  }

  /** An unsigned number of 0 to 32 bits. */
  read(bits: number): number {
    if (bits > this.end - this.position) throw new MalformedError(TOO_SHORT);
    if (bits === 0) return 0;
    let index = this.position >>> 3;
    const skipped = this.position & 7;
    let value = this.source[index] >> skipped;
    for (let have = 8 - skipped; have < bits; have += 8) value |= this.source[++index] << have;
    this.position += bits;
    return (value << (32 - bits)) >>> (32 - bits);
  }

  readFlag(): boolean {
    if (this.position === this.end) throw new MalformedError(TOO_SHORT);
    return ((this.source[this.position >>> 3] >> (this.position++ & 7)) & 1) === 1;
  }

  /** A number written in `bitsFor(max)` bits. */
  readUpTo(max: number): number {
    return atMost(this.read(bitsFor(max)), max);
  }

  readUnary(max: number): number {
    let count = 0;
    while (!this.readFlag()) atMost(++count, max);
    return count;
  }

  readGolomb(order = 0, max = 0xffffffff): number {
    const prefix = this.readUnary(32);
    const high = powerOfTwo(prefix) + this.read(prefix) - 1;
    return atMost(high * powerOfTwo(order) + this.read(order), max);
  }

  readSigned(order = 0): number {
    const zigzag = this.readGolomb(order);
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }

  readBytes(count: number): Uint8Array {
    const bytes = new Uint8Array(atMost(count, this.bitsLeft / 8));
    for (let index = 0; index < count; index++) bytes[index] = this.read(8);
    return bytes;
  }
}

const powerOfTwo = (exponent: number): number => (exponent < 31 ? 1 << exponent : 2 ** exponent);

function atMost(value: number, max: number): number {
  if (value > max) throw new MalformedError(`${value} is out of range: the most allowed is ${max}`);
  return value;
}

export function concatenate(parts: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

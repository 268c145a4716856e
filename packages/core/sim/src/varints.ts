// Whole numbers in 7 bits a byte, lowest first. The high bit of a byte says that another follows.
import { SaveError } from './errors.js';

const MAX_VARINT_BYTES = 5;

export class VarintWriter {
  private bytes = new Uint8Array(1024);
  private length = 0;

  /** Any 32 bits. */
  write(value: number): void {
    this.reserve(MAX_VARINT_BYTES);
    for (; value >>> 7 !== 0; value >>>= 7) this.bytes[this.length++] = value | 0x80;
    this.bytes[this.length++] = value;
  }

  /** Small numbers of either sign are short. */
  writeSigned(value: number): void {
    this.write((value << 1) ^ (value >> 31));
  }

  /** Their count, and then themselves. */
  writeBytes(bytes: Uint8Array): void {
    this.write(bytes.length);
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** A view of what has been written. */
  written(): Uint8Array {
    return this.bytes.subarray(0, this.length);
  }

  private reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return;
    const larger = new Uint8Array(Math.max(this.bytes.length * 4, this.length + count));
    larger.set(this.bytes);
    this.bytes = larger;
  }
}

export class VarintReader {
  private position = 0;

  constructor(private readonly bytes: Uint8Array) {}

  get atEnd(): boolean {
    return this.position === this.bytes.length;
  }

  read(max = 0xffff_ffff): number {
    let value = 0;
    for (let shift = 0; shift < 7 * MAX_VARINT_BYTES && !this.atEnd; shift += 7) {
      const byte = this.bytes[this.position++];
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return within(value >>> 0, 0, max);
    }
    throw damaged('a number is cut short');
  }

  /** A copy. */
  readBytes(): Uint8Array {
    const count = within(this.read(), 0, this.bytes.length - this.position);
    return new Uint8Array(this.bytes.subarray(this.position, (this.position += count)));
  }

  readSigned(min: number, max: number): number {
    const folded = this.read();
    return within((folded >>> 1) ^ -(folded & 1), min, max);
  }
}

export function within(value: number, min: number, max: number): number {
  if (value < min || value > max) throw damaged('a value is out of range');
  return value;
}

export function damaged(how: string): SaveError {
  return new SaveError(`the saved world is damaged: ${how}`);
}

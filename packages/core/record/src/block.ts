// The envelope of a checkpoint, a replay's header and a chunk. It is the same in every version of their formats, which
// is how a newer file is told from a damaged one.
import { digestBytes } from '#core/sim';
import { BitReader, BitWriter, concatenate, MalformedError, readText } from '#core/wire';
import { RecordError } from './errors.js';

export const FORMAT_VERSION = 2;

const CHECKSUM_AT = 4;
const VERSION_AT = 8;
const LENGTH_AT = 10;
export const ENVELOPE_BYTES = 14;

const encoder = new TextEncoder();
const MAGIC = {
  checkpoint: encoder.encode('RKCP'),
  replay: encoder.encode('RKRP'),
  chunk: encoder.encode('RKCH'),
  increment: encoder.encode('RKIN'),
};
export type BlockKind = keyof typeof MAGIC;

const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

export function writeBlock(kind: BlockKind, ...parts: Uint8Array[]): Uint8Array {
  const block = concatenate([new Uint8Array(ENVELOPE_BYTES), ...parts]);
  block.set(MAGIC[kind]);
  const view = viewOf(block);
  view.setUint16(VERSION_AT, FORMAT_VERSION, true);
  view.setUint32(LENGTH_AT, block.length - ENVELOPE_BYTES, true);
  view.setUint32(CHECKSUM_AT, digestBytes(block.subarray(VERSION_AT)), true);
  return block;
}

/** Of a block that `readBlock` has passed. */
export const versionOf = (block: Uint8Array): number => viewOf(block).getUint16(VERSION_AT, true);

/** The length that the block at the start of `bytes` claims for itself. */
export function blockLength(bytes: Uint8Array): number {
  return ENVELOPE_BYTES + (bytes.length < ENVELOPE_BYTES ? 0 : viewOf(bytes).getUint32(LENGTH_AT, true));
}

/** The payload of the block at the start of `bytes`. */
export function readBlock(kind: BlockKind, bytes: Uint8Array): Uint8Array {
  if (!MAGIC[kind].every((byte, index) => bytes[index] === byte))
    throw new MalformedError(`it does not begin as a Roomkeep ${kind} does`);
  const length = blockLength(bytes);
  if (length > bytes.length) throw new MalformedError('it is cut short');
  if (viewOf(bytes).getUint32(CHECKSUM_AT, true) !== digestBytes(bytes.subarray(VERSION_AT, length))) {
    throw new MalformedError('a checksum does not match');
  }
  const version = versionOf(bytes);
  if (version > FORMAT_VERSION) {
    const name = kind === 'checkpoint' ? kind : 'replay';
    const reason = `it is version ${version}, and this Roomkeep reads up to ${FORMAT_VERSION}`;
    throw new RecordError('newer-format', `The ${name} has a newer format: ${reason}.`);
  }
  return bytes.subarray(ENVELOPE_BYTES, length);
}

/** Runs a decoder, and reports what it finds malformed as damage to the file. */
export function decoding<T>(file: 'checkpoint' | 'replay', decode: () => T): T {
  try {
    return decode();
  } catch (error) {
    throw error instanceof MalformedError
      ? new RecordError('damaged', `The ${file} is damaged: ${error.message}.`)
      : error;
  }
}

const scratch = new BitWriter();

/** What has been written, padded to whole bytes. */
export function bytesOf(write: (writer: BitWriter) => void): Uint8Array {
  scratch.truncate();
  write(scratch);
  return scratch.bytes().slice();
}

/** Reads the start of a payload, and also returns the whole bytes that follow. */
export function readStart<T>(payload: Uint8Array, read: (reader: BitReader) => T): [start: T, rest: Uint8Array] {
  const reader = new BitReader(payload);
  return [read(reader), payload.subarray(payload.length - Math.floor(reader.bitsLeft / 8))];
}

export function writeJson(writer: BitWriter, value: unknown): void {
  const bytes = encoder.encode(JSON.stringify(value));
  writer.write(bytes.length, 32);
  writer.writeBytes(bytes);
}

export function readJson(reader: BitReader): unknown {
  const text = readText(reader.readBytes(reader.read(32)));
  try {
    return JSON.parse(text);
  } catch {
    throw new MalformedError('its description is not JSON');
  }
}

// What is stored as a room's checkpoint: CRC-32 of the rest, the replay's length then, and the match's own checkpoint.
import { crc32 } from 'node:zlib';

const LENGTH_AT = 4;
const HEADER_BYTES = 8;

export interface ResumePoint {
  readonly checkpoint: Uint8Array;
  /** Where the replay goes on from, so that it holds no tick that a restore undid. 0 if the match has no replay. */
  readonly replayBytes: number;
}

export function packResumePoint({ checkpoint, replayBytes }: ResumePoint): Uint8Array {
  const bytes = Buffer.concat([Buffer.alloc(HEADER_BYTES), checkpoint]);
  bytes.writeUInt32LE(replayBytes, LENGTH_AT);
  bytes.writeUInt32LE(crc32(bytes.subarray(LENGTH_AT)), 0);
  return bytes;
}

/** Undefined if the bytes are torn or damaged. */
export function unpackResumePoint(bytes: Uint8Array): ResumePoint | undefined {
  if (bytes.length <= HEADER_BYTES) return undefined;
  const header = new DataView(bytes.buffer, bytes.byteOffset, HEADER_BYTES);
  if (header.getUint32(0, true) !== crc32(bytes.subarray(LENGTH_AT))) return undefined;
  return { checkpoint: Uint8Array.from(bytes.subarray(HEADER_BYTES)), replayBytes: header.getUint32(LENGTH_AT, true) };
}

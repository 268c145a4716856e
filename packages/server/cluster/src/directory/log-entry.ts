// One entry of a host's log holds the latest frames of all its rooms. For each increment: the length of its room's key
// (1 byte), the key, the length of its frames (4 bytes, little-endian) and the frames. redis/scripts.ts reads the same.
import type { RoomRecord } from './records.js';

const LENGTH_BYTES = 4;

export interface RoomFrames {
  readonly record: Pick<RoomRecord, 'id' | 'epoch'>;
  readonly frames: Uint8Array;
}

/** With the epoch, so that what a superseded owner still logs is never read. */
const keyOf = ({ id, epoch }: RoomFrames['record']): string => `${id}:${epoch}`;

export function encodeLogEntry(rooms: readonly RoomFrames[]): Uint8Array {
  const keys = rooms.map(({ record }) => keyOf(record));
  const bytes = rooms.reduce((sum, { frames }) => sum + 1 + LENGTH_BYTES + frames.length, 0);
  const entry = Buffer.allocUnsafe(bytes + Buffer.byteLength(keys.join('')));
  let at = 0;
  rooms.forEach(({ frames }, index) => {
    entry[at] = entry.write(keys[index], at + 1);
    at = entry.writeUInt32LE(frames.length, at + 1 + entry[at]);
    entry.set(frames, at);
    at += frames.length;
  });
  return entry;
}

/** An entry that a crash cut short gives the rooms before the cut. */
export function framesInLog(entries: readonly Uint8Array[], room: RoomFrames['record']): Uint8Array {
  const wanted = Buffer.from(keyOf(room));
  const found: Uint8Array[] = [];
  for (const { buffer, byteOffset, length } of entries) {
    const entry = Buffer.from(buffer, byteOffset, length);
    for (let at = 0; at < length;) {
      const keyEnd = at + 1 + entry[at];
      const start = keyEnd + LENGTH_BYTES;
      const end = start <= length ? start + entry.readUInt32LE(keyEnd) : Infinity;
      if (end <= length && wanted.compare(entry, at + 1, keyEnd) === 0) found.push(entry.subarray(start, end));
      at = end;
    }
  }
  return Buffer.concat(found);
}

// One entry of a host's log holds the latest frames of all its rooms. For each room: the length of its key (1 byte), the
// key, the length of its frames (4 bytes, little-endian) and the frames. redis/scripts.ts reads the same.
import type { RoomRecord } from './records.js';

const LENGTH_BYTES = 4;

export interface RoomFrames {
  readonly record: Pick<RoomRecord, 'id' | 'epoch'>;
  readonly frames: Uint8Array;
}

/** With the epoch, so that what a superseded owner still logs is never read. */
const keyOf = ({ id, epoch }: RoomFrames['record']): string => `${id}:${epoch}`;

export function encodeLogEntry(rooms: readonly RoomFrames[]): Uint8Array {
  return Buffer.concat(
    rooms.flatMap(({ record, frames }) => {
      const key = Buffer.from(keyOf(record));
      const header = Buffer.concat([Uint8Array.of(key.length), key, Buffer.alloc(LENGTH_BYTES)]);
      header.writeUInt32LE(frames.length, 1 + key.length);
      return [header, frames];
    }),
  );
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

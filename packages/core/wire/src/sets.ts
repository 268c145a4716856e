// A set of small numbers, as the lengths of the runs that are out of it and in it, in turn.
import type { BitReader, BitWriter } from './bits.js';

/** Of the numbers from 0 up to, and without, `end`. */
export function writeSet(writer: BitWriter, end: number, has: (number: number) => boolean): void {
  for (let at = 0, previousEnd = 0; at < end; at++) {
    if (!has(at)) continue;
    const start = at;
    while (at < end && has(at)) at++;
    writer.writeFlag(true);
    writer.writeGolomb(start - previousEnd);
    writer.writeGolomb(at - start - 1);
    previousEnd = at;
  }
  writer.writeFlag(false);
}

/** In ascending order, each below `end`. */
export function readSet(reader: BitReader, end: number): number[] {
  const numbers: number[] = [];
  for (let at = 0; reader.readFlag();) {
    at += reader.readGolomb(0, end - at - 1);
    for (let left = reader.readGolomb(0, end - at - 1); left >= 0; left--) numbers.push(at++);
  }
  return numbers;
}

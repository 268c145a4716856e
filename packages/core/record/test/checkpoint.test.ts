import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decodeCheckpoint, encodeCheckpoint } from '#core/record';
import { scaled } from '../../../../test/support/scale.js';
import { altered, concat, problemOf } from './support.js';

const checkpoints = fc.record({
  build: fc.string({ unit: 'grapheme' }),
  layoutHash: fc.nat(2 ** 31 - 1).map((hash) => hash * 2),
  tick: fc.nat(),
  seed: fc.maxSafeInteger(),
  options: fc.dictionary(
    fc.constantFrom('a', 'b'),
    fc.integer().map((code) => code / 2560),
  ),
  runs: fc.array(fc.tuple(fc.nat(), fc.nat()), { maxLength: 2 }),
  attendees: fc.array(fc.nat(), { maxLength: 2 }),
  world: fc.uint8Array(),
  room: fc.uint8Array(),
});
const runs = { seed: 1, numRuns: scaled(300, 1_000_000) };

describe('a checkpoint', () => {
  const [bytes] = fc.sample(checkpoints, { seed: 2, numRuns: 1 }).map(encodeCheckpoint);

  it('decodes to what was encoded, from anywhere in a buffer', () => {
    const shifted = (checkpoint) => concat([Uint8Array.of(0), encodeCheckpoint(checkpoint)]).subarray(1);
    fc.assert(
      fc.property(checkpoints, (given) => void expect(decodeCheckpoint(shifted(given))).toEqual(given)),
      runs,
    );
  });

  it('is damaged if any bit is wrong, or it is cut or lengthened', () => {
    const copies = [...bytes.keys()].flatMap((at) => [
      bytes.subarray(0, at),
      ...[1, 2, 4, 8, 16, 32, 64, 128].map((bit) => bytes.with(at, bytes[at] ^ bit)),
    ]);
    const problems = [...copies, concat([bytes, bytes])].map((copy) => problemOf(() => decodeCheckpoint(copy)));
    expect(new Set(problems)).toEqual(new Set(['damaged']));
  });

  it('says so if its format is newer', () => {
    expect(() => decodeCheckpoint(altered(bytes, 8, 2))).toThrow('The checkpoint has a newer format');
  });

  it('is read or refused, whatever lies behind a valid checksum', () => {
    const changes = [fc.integer({ min: 10, max: bytes.length - 1 }), fc.nat(255)];
    const outcome = (at, byte) => problemOf(() => decodeCheckpoint(altered(bytes, at, byte)));
    fc.assert(
      fc.property(...changes, (at, byte) => ['none', 'damaged'].includes(outcome(at, byte))),
      runs,
    );
  });
});

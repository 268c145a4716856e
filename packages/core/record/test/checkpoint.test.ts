import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decodeCheckpoint, encodeCheckpoint, resumeSimulation, stampCheckpoint } from '#core/record';
import { initially, Simulation } from '#core/sim';
import coins from '../../../../examples/coins/rules.js';
import { scaled } from '../../../../test/support/scale.js';
import { altered, concat, problemOf } from './support.js';

const checkpoints = fc.record({
  build: fc.string({ unit: 'grapheme' }),
  schema: fc.constant(coins.schema),
  tick: fc.nat(),
  replayBytes: fc.nat(),
  runs: fc.array(fc.tuple(fc.nat(), fc.nat()), { maxLength: 2 }),
  formerBuilds: fc.array(fc.string(), { maxLength: 2 }),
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

  it('is damaged if a host could not read its notes', () => {
    const notes = { made: 1, delivered: 0, reports: [], applied: [['once', 3]] };
    const problemWith = (notes) =>
      problemOf(() => decodeCheckpoint(encodeCheckpoint({ ...decodeCheckpoint(bytes), notes })));
    expect([notes, { ...notes, reports: [null] }, { ...notes, applied: [3] }].map(problemWith)).toEqual([
      'none',
      'damaged',
      'damaged',
    ]);
  });

  it("takes the replay's length inside its one envelope", () => {
    expect(decodeCheckpoint(stampCheckpoint(bytes, 3e9))).toEqual({ ...decodeCheckpoint(bytes), replayBytes: 3e9 });
  });

  it('goes on under rules that differ only in rates and starting values', () => {
    const { schema } = coins;
    const original = new Simulation(coins, { seed: 1 });
    const saved = encodeCheckpoint({ build: '', schema, tick: 0, world: original.save(), room: new Uint8Array() });
    const changed = {
      ...schema,
      sendRate: 7,
      bytesPerSecond: 5000,
      player: { score: initially(3, schema.player.score) },
    };
    expect(resumeSimulation({ ...coins, schema: changed }, decodeCheckpoint(saved)).hash()).toBe(original.hash());
  });

  it('says so if its format is newer', () => {
    expect(() => decodeCheckpoint(altered(bytes, 8, 3))).toThrow('The checkpoint has a newer format');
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

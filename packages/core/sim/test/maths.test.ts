import * as exact from 'roomkeep/game';
import { describe, expect, it } from 'vitest';
import { digestBytes, seededRandom } from '#core/sim';

const CASES = [
  ['sin', [-1e5, 1e5]],
  ['cos', [-7, 7]],
  ['tan', [-1.5, 1.5]],
  ['asin', [-1, 1]],
  ['acos', [-1, 1]],
  ['atan', [-20, 20]],
  ['atan2', [-9, 9], [-9, 9]],
  ['hypot', [-1e4, 1e4], [-9, 9]],
  ['exp', [-700, 700]],
  ['log', [0, 1e3]],
  ['pow', [0, 50], [-6, 6]],
];

function samples(ranges) {
  const random = seededRandom(1);
  return Array.from({ length: 5_000 }, () => ranges.map(([min, max]) => min + random() * (max - min)));
}

describe.each(CASES)('%s', (name, ...ranges) => {
  it("is within a part in 10^14 of the engine's", () => {
    const errors = samples(ranges).map((args) => Math.abs(exact[name](...args) / Math[name](...args) - 1));
    expect(Math.max(...errors)).toBeLessThan(1e-14);
  });

  it('agrees with it on zeros, infinities and NaN', () => {
    const edges = [0, -0, 1, -1, 2, -3, 0.5, Infinity, -Infinity, NaN];
    for (const args of edges.flatMap((a) => edges.map((b) => [a, b]))) {
      const expected = Math[name](...args);
      const isPlain = Number.isFinite(expected) && expected !== 0;
      expect(exact[name](...args), `of ${args}`).toEqual(isPlain ? expect.closeTo(expected, 13) : expected);
    }
  });
});

it('gives exact whole powers and lengths', () => {
  expect([exact.pow(2, 10), exact.pow(-3, 3), exact.pow(9, 0.5), exact.hypot(3, 4), exact.exp(0)]).toEqual([
    1024, -27, 3, 5, 1,
  ]);
});

// Replays depend on every bit, of the maths and of the random numbers.
it('never changes', () => {
  const results = CASES.flatMap(([name, ...ranges]) => samples(ranges).map((args) => exact[name](...args)));
  expect(digestBytes(new Uint8Array(Float64Array.from(results).buffer))).toMatchInlineSnapshot(`1397158955`);
});

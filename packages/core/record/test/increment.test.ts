import { expect, it } from 'vitest';
import { encodeIncrement, incrementsAfter, Recorder } from '#core/record';
import { compileSchema, Frame } from '#core/sim';
import coins from '../../../../examples/coins/rules.js';
import { concat } from './support.js';

const layout = compileSchema(coins.schema);

function ticks(first: number, last: number, build?: string, notes?) {
  const recorder = new Recorder(layout);
  if (build) recorder.noteBuild(build);
  for (let tick = first; tick <= last; tick++) recorder.record(new Frame(layout), tick);
  return encodeIncrement(recorder.takeChunk(), Uint8Array.of(last), notes);
}

const [early, first, second, third] = [ticks(1, 10, 'one'), ticks(11, 15), ticks(16, 20), ticks(21, 30)];

it.each([
  [
    'passes over what is earlier or repeated',
    [early, first, first, second, first, third],
    [first, second, third],
    true,
  ],
  ['stops at a gap', [first, third], [first], false],
  ['goes on where a gap was filled later', [first, third, second, third], [first, second, third], true],
  ['stops at the frames of another build', [first, ticks(16, 20, 'two'), third], [first], false],
  ['stops at damage', [first, second.with(20, second[20] ^ 1), third], [first], false],
  ['stops at notes that a host could not read', [first, ticks(16, 20, 'one', { reports: [null] })], [first], false],
])('the way on from a checkpoint %s', (_, stored, increments, isComplete) => {
  expect(incrementsAfter({ tick: 10, build: 'one' }, concat(stored))).toEqual({ increments, isComplete });
});

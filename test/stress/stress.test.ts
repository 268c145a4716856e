// The short form. `npm run stress` is the long one.
import { expect, it } from 'vitest';
import { runTrial, TRIALS } from './trials.js';

// The cluster has a short form of its own.
it.each(Object.keys(TRIALS).filter((name) => name !== 'cluster'))('%s: the first seeds pass', async (name) => {
  const count = TRIALS[name].count / 250;
  const { failures, inputs } = await runTrial(name, count);
  expect(failures).toEqual([]);
  expect(inputs).toBeGreaterThanOrEqual(count);
});

it.each([
  ['rows that are malformed', 'room-packets', 5],
  ["a restored lockstep match that comes to a client's tick by another way", 'rooms', 148],
  ['a lockstep client that missed a restore and then met a move', 'rooms', 8046],
  ['a setup with too many waiting orders', 'room-packets', 6],
  ['a count of commands that goes back', 'room-packets', 229],
  ["a newcomer who drops while the world still has their seat's last occupant", 'rooms', 1653],
])('%s: a later seed that has it passes', async (_, name, seed) => {
  expect((await runTrial(name, 1, seed)).failures).toEqual([]);
});

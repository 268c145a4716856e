// The short form. `npm run stress -- cluster` is the long one, and `npm run stress -- cluster 1 SEED` prints a failing run.
import { expect, it } from 'vitest';
import { Chance } from '../stress/chance.js';
import { FAULT_NAMES } from './faults.js';
import { simulateCluster } from './trial.js';

/** A failure comes with the end of its story, since the long form would draw another run from the same seed. */
const simulate = (seed, options) =>
  simulateCluster(new Chance(seed), { faultCount: 15, ...options }).catch((error) => {
    console.log(error.journal?.slice(-100).join('\n'));
    throw error;
  });

const THIRD = Math.ceil(FAULT_NAMES.length / 3);

it.each([0, 1, 2].map((part) => [FAULT_NAMES.slice(part * THIRD, (part + 1) * THIRD), part + 1]))(
  'a cluster keeps its promises through %j',
  async (kinds, seed) => {
    expect((await simulate(seed, { kinds })).faults).toBeGreaterThan(5);
  },
);

it('a world and its back end agree to the coin through kills, drains and a hook that is down', async () => {
  const kinds = ['kill host', 'drain host', 'back end down'];
  const { journal } = await simulate(4, { games: ['realm'], kinds });
  expect(journal.filter((line) => line.includes('back end: takes')).length).toBeGreaterThan(20);
});

it('a seed repeats exactly', async () => {
  const [first, second] = [await simulate(5), await simulate(5)];
  expect(second.journal).toEqual(first.journal);
  expect(second.fingerprint).toBe(first.fingerprint);
});

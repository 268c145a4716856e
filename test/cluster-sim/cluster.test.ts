// The short form. `npm run stress -- cluster` is the long one, and `npm run stress -- cluster 1 SEED` prints a failing run.
import { expect, it } from 'vitest';
import { Chance } from '../stress/chance.js';
import { simulateCluster } from './trial.js';

it.each([1, 2, 3, 4])('a cluster keeps its promises through the faults of seed %i', async (seed) => {
  expect((await simulateCluster(new Chance(seed))).faults).toBeGreaterThan(0);
});

it('a seed repeats exactly', async () => {
  const [first, second] = [await simulateCluster(new Chance(5)), await simulateCluster(new Chance(5))];
  expect(second.journal).toEqual(first.journal);
  expect(second.fingerprint).toBe(first.fingerprint);
});

// The short form. `npm run stress` is the long one.
import { expect, it } from 'vitest';
import { runTrial, TRIALS } from './trials.js';

// The cluster has a short form of its own.
it.each(Object.keys(TRIALS).filter((name) => name !== 'cluster'))('%s: the first seeds pass', async (name) => {
  const count = TRIALS[name].count / 500;
  const { failures, inputs } = await runTrial(name, count);
  expect(failures).toEqual([]);
  expect(inputs).toBeGreaterThanOrEqual(count);
});

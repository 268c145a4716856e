// The short form. `npm run stress` is the long one.
import { expect, it } from 'vitest';
import { runTrial, TRIALS } from './trials.js';

it.each(Object.keys(TRIALS))('%s: the first seeds pass', (name) => {
  const count = TRIALS[name].count / 250;
  const { failures, inputs } = runTrial(name, count);
  expect(failures).toEqual([]);
  expect(inputs).toBeGreaterThanOrEqual(count);
});

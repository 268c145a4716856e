import { expect, it } from 'vitest';
import { seededRandom } from '#core/sim';
import { PER_MINUTE } from '../../../server/lobby/src/limits.js';
import { retryGapMs } from '../src/refusals.js';

it('keeps 250 players behind one address within its limit through an outage, and brings each back in 2 s', () => {
  const random = seededRandom(1);
  const attempts: number[] = [];
  for (let player = 0; player < 250; player++) {
    let atMs = 0;
    for (; atMs < 60_000; atMs += retryGapMs(atMs, random())) attempts.push(atMs);
    expect(atMs).toBeLessThanOrEqual(62_000);
  }
  expect(attempts.length).toBeLessThan(PER_MINUTE.rejoins);
  const inOneMoment = attempts.filter((atMs) => atMs >= 30_000 && atMs < 30_100);
  expect(inOneMoment.length).toBeLessThan(40);
});

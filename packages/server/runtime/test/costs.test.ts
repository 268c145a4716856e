import { expect, it } from 'vitest';
import { CostTable } from '../src/costs.js';

const game = { build: 'a', layout: { tickRate: 50 } };

function tracked(costs, options) {
  const counters = { ticks: 0, workSeconds: 0 };
  const match = { game, options, over: false, stats: () => counters };
  costs.track(match);
  function play(...roundsTickMs) {
    for (const tickMs of roundsTickMs) {
      counters.ticks += 10;
      counters.workSeconds += tickMs / 100;
      costs.sample();
    }
  }
  return Object.assign(match, { play });
}

it('expects of a waiting room what its kind was measured at, without the cold start or a stall', () => {
  const costs = new CostTable();
  const first = tracked(costs, { size: 1 });
  tracked(costs, { size: 1 });
  first.play(30, 9, 2, 2, 2, 50, 2);
  expect(costs.total).toBe(0);
  first.play(2);
  expect(costs.total).toBeCloseTo(0.2);

  first.over = true;
  costs.sample();
  expect(costs.total).toBeCloseTo(0.1);
  expect(costs.expected({ ...game, build: 'b' })).toBe(0);
});

it('holds no expensive options against the others', () => {
  const costs = new CostTable();
  tracked(costs, { size: 9 }).play(...Array(8).fill(10));
  expect(costs.expected({ ...game, checkedTickMs: 1 }, { size: 1 })).toBeCloseTo(0.05);
  tracked(costs, { size: 2 }).play(...Array(8).fill(0.2));
  expect(costs.expected(game, { size: 1 })).toBeCloseTo(0.01);
  expect(costs.expected(game, { size: 9 })).toBeCloseTo(0.5);
});

it('takes two slow rounds for a change, and one for chance', () => {
  const costs = new CostTable();
  const match = tracked(costs, {});
  match.play(0.1, 9);
  expect(costs.latestTickMs(match)).toBeCloseTo(0.1);
  match.play(10);
  expect(costs.latestTickMs(match)).toBeCloseTo(9);
});

import { expect, it } from 'vitest';
import { TestRoom } from '#sdk/testing';
import { scaled } from '../../../../test/support/scale.js';
import bot from '../bot.js';
import game from '../rules.js';
import { TICK_RATE, VIEW_RANGE } from '../schema.js';

const NEARBY = VIEW_RANGE / 2;
const LATE_TICKS = 0.05 * TICK_RATE;
/** Late shots come in bunches, so only the long form has enough of them to judge the last percent. */
const ON_TIME_PERCENT = scaled(96, 99);
const LINK = { latencyMs: 75, jitterMs: 5, loss: 0.05 };
const TITLE = `at a 150 ms round trip, ${ON_TIME_PERCENT}% of nearby shots arrive under 50 ms late (seed %i)`;

it.for(scaled([1], [1, 2, 3, 4]))(TITLE, (seed, { annotate }) => {
  const room = new TestRoom(game, { seed, options: { killLimit: 200 }, link: LINK });
  const w = room.world;
  const pilots = Array.from({ length: 64 }, () => room.join({ bot, rules: false }));
  room.run(scaled(4000, 10_000));

  const watched = pilots.filter((_, index) => index % 4 === 0);
  /** By tick, then by pilot: the shots near them, each as its slot and generation. */
  const nearby = new Map();
  room.onSend = () => {
    if (nearby.has(w.tick)) return;
    const shotsNear = (eye) =>
      [...w.near(w.Position, w.Position.x[eye], w.Position.y[eye], NEARBY)].filter((entity) => w.has(entity, w.Shot));
    const { generation } = room.simulation.state;
    nearby.set(
      w.tick,
      watched.map(({ player }) => shotsNear(w.player.eye[player]).map((shot) => [shot, generation[shot]])),
    );
  };
  let [shots, late, atOnce] = [0, 0, 0];
  watched.forEach((pilot, index) => {
    /** By shot: the first tick of a snapshot that should have had it, until one has or it is late. */
    const dueTicks = new Map();
    pilot.on('snapshot', (tick) => {
      const { alive, generation } = pilot.sync.newest().state;
      for (const [slot, life] of nearby.get(tick)?.[index] ?? []) {
        const key = `${slot} ${life}`;
        const isThere = alive[slot] && generation[slot] === life % 64;
        if (!dueTicks.has(key)) {
          dueTicks.set(key, tick);
          shots++;
          if (isThere) atOnce++;
        }
        const isLate = tick - dueTicks.get(key) >= LATE_TICKS;
        if (isLate) late++;
        if (isLate || isThere) dueTicks.set(key, Infinity);
      }
    });
  });
  room.run(scaled(5000, 30_000));

  const figures = JSON.stringify({ shots, onTime: 1 - late / shots, atOnce: atOnce / shots });
  expect(shots).toBeGreaterThan(1000);
  expect(late / shots, figures).toBeLessThanOrEqual((100 - ON_TIME_PERCENT) / 100);
  return annotate(figures);
});

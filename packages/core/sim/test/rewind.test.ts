import { angle, fixed, int, moving, predictedByAll } from 'roomkeep/game';
import { describe, expect, it } from 'vitest';
import { seededRandom, VIEW_LAG_STEPS } from '#core/sim';
import { stage } from './support.js';

const coordinate = moving(fixed(0, 999, 1));
const components = { P: { x: coordinate, y: coordinate, health: int(0, 999), heading: moving(angle()) } };

/** After 20 ticks in which entity 1, which is player 2's, has had `x` and `health` equal to the tick. */
function running(settings = {}, rewindMs = 100) {
  const match = stage({ components, rewindMs }, {}, settings);
  const advance = (w) => (w.P.x[1] = w.P.health[1] = w.tick);
  match.seat('join', 1, 2);
  match.tick((w) => w.spawn({ P: {} }, 2));
  while (match.w.tick < 20) match.tick(advance);
  const look = (lagTicks, read, player = 1) => {
    match.frame.viewLag[player] = lagTicks * VIEW_LAG_STEPS;
    return match.tick((w) => (advance(w), read(w.seenBy(player), w)));
  };
  return { ...match, look };
}

describe('seenBy', () => {
  it.each([
    [0, 21],
    [0.25, 20.75],
    [1, 20],
    [3.5, 17.5],
    [6, 15],
    [4000, 15],
  ])('with a lag of %d ticks shows moving fields at %d, and others in the present', (lag, x) =>
    expect(running().look(lag, ({ P }, w) => [P.x[1], P.health[1], w.P.x[1]])).toEqual([x, 21, 21]),
  );

  it('is a fault that names `rewindMs` if no history is kept', () => {
    expect(() => running({}, 0).look(3, ({ P }) => P.x[1])).toThrow('give the schema a rewindMs');
  });

  it('omits what has been spawned or despawned since, and searches where things were', () => {
    const { look, tick } = running();
    tick((w) => w.spawn({ P: { x: 18 } }));
    const read = (past, w) => [[...past.query(w.P)], past.count(), past.has(2, w.P), [...past.near(w.P, 18, 0, 0.5)]];
    expect(look(4, read)).toEqual([[1], 1, false, [1]]);
    expect(look(2, (past, w) => (w.despawn(1), read(past, w)))).toEqual([[2], 1, true, [2]]);
  });

  it('stops at a teleport', () => {
    const { look, tick } = running();
    tick((w) => ((w.P.x[1] = 500), w.teleported(1)));
    expect(look(1.5, ({ P }) => P.x[1])).toBe(500);
  });

  it('turns an angle the short way', () => {
    const { look, tick } = running();
    for (const heading of [3, -3]) tick((w) => (w.P.heading[1] = heading));
    expect(look(1.75, ({ P }) => P.heading[1])).toBeCloseTo(3 + (2 * Math.PI - 6) / 4, 3);
  });

  it('leaves what everyone predicts in the present', () => {
    const components = { Ball: predictedByAll({ x: moving(fixed(0, 99, 1)) }) };
    const { seat, tick, frame } = stage({ rewindMs: 100, components }, {}, { predicted: true });
    seat('join', 1);
    tick((w) => w.spawn({ Ball: {} }));
    frame.viewLag[1] = 3 * VIEW_LAG_STEPS;
    const seen = [1, 2, 3, 4].map((x) => tick((w) => ((w.Ball.x[1] = x), w.seenBy(1).Ball.x[1])));
    expect(seen).toEqual([1, 2, 3, 4]);
  });

  it('leaves what a player predicts in the present', () => {
    const { look, frame } = running({ predicted: true });
    frame.viewLag[1] = 2 * VIEW_LAG_STEPS;
    expect(look(3, (own, w) => [w.seenBy(1).P.x[1], own.P.x[1]], 2)).toEqual([19, 21]);
  });
});

describe('the history', () => {
  it('has every tick within reach of things that start and stop moving, through restores', () => {
    const { tick, seat, frame, simulation, w } = stage({ components, maxEntities: 300, rewindMs: 100 });
    const random = seededRandom(1);
    const below = (limit) => Math.floor(random() * limit);
    const truth = [];
    seat('join', 1);
    tick(() => Array.from({ length: 300 }, () => w.spawn({ P: { x: below(999) } })));
    while (w.tick < 300) {
      truth[w.tick] = [...w.P.x];
      const lag = 1 + below(Math.min(6, w.tick));
      frame.viewLag[1] = lag * VIEW_LAG_STEPS;
      const seen = tick(() => {
        for (let moves = w.tick % 50 < 5 ? 200 : below(9); moves > 0; moves--) w.P.x[1 + below(300)] = below(999);
        return [...w.seenBy(1).P.x];
      });
      expect(seen).toEqual(truth[w.tick - lag]);
      if (below(20) === 0) simulation.restore(simulation.save());
    }
  });

  it('adds to a save only what has moved', () => {
    const [without, kept] = [0, 1000].map((rewindMs) => {
      const { tick, simulation, w } = stage({ components, maxEntities: 10_000, rewindMs });
      const sizeAfterASecond = (movers) => {
        for (let count = 0; count < 60; count++) tick(() => w.P.x.fill(w.tick, 1, 1 + movers));
        return simulation.save().length;
      };
      tick(() => Array.from({ length: 10_000 }, () => w.spawn({ P: { x: 500, y: 500 } })));
      return { moving: sizeAfterASecond(100), still: sizeAfterASecond(0) };
    });
    // A mover takes a byte for each of its 60 ticks and one more, and a byte ends each of the three moving fields.
    expect([kept.moving - without.moving, kept.still - without.still]).toEqual([100 * 61 + 3, 3]);
  });
});

import { fixed, initially, int } from 'roomkeep/game';
import { describe, expect, it } from 'vitest';
import { createSight, seededRandom, WorldState } from '#core/sim';
import { stage } from './support.js';

const components = { A: { n: int(0, 9), m: initially(5, int(0, 9)) }, B: {} };
function filled(count, schema = {}) {
  const match = stage({ components, ...schema });
  match.tick((w) => Array.from({ length: count }, (_, n) => w.spawn({ A: { n } }, 2)));
  return match;
}

describe('entities', () => {
  it('take the lowest free number, until the world is full', () => {
    const { w, tick, simulation } = filled(3, { maxEntities: 4 });
    expect(tick(() => (w.despawn(2), w.despawn(1), [w.spawn({}), w.spawn({})]))).toEqual([4, 0]);
    expect(tick(() => w.spawn({}))).toBe(1);
    expect([...simulation.state.generation]).toEqual([0, 2, 1, 1, 1]);
    expect([w.A.m[1], w.owner(1), w.has(1, w.A)]).toEqual([0, 0, false]);
  });

  it('leave queries at once when despawned, and stay readable until the tick ends', () => {
    const { w, tick, simulation } = filled(3);
    tick(() => {
      [3, 3, 0].forEach(w.despawn);
      w.add(3, { B: {} });
      expect([[...w.query(w.A)], w.count(), w.has(3, w.A), w.has(3, w.B)]).toEqual([[1, 2], 2, false, false]);
      expect([w.A.n[3], w.owner(3)]).toEqual([2, 2]);
    });
    expect([w.A.n[3], w.owner(3), simulation.state.highWater, simulation.state.entityCount]).toEqual([0, 0, 2, 2]);
  });

  it('gain and lose components and owners', () => {
    const { w, tick } = filled(2);
    tick(() => {
      w.add(2, { A: { m: 7 }, B: {} });
      w.A.m[1] = 9;
      w.remove(1, w.A);
      w.add(1, { A: { n: 3 } });
      w.setOwner(1, 4);
    });
    expect([w.A.n[1], w.A.m[1], w.A.n[2], w.A.m[2], w.owner(1)]).toEqual([3, 5, 1, 7, 4]);
    expect([...w.query(w.A, w.B)]).toEqual([2]);
  });

  it('can have the 32nd component', () => {
    const all = Object.fromEntries(Array.from({ length: 32 }, (_, n) => [`C${n}`, { n: int(0, 9) }]));
    const { w, tick, simulation } = stage({ components: all });
    tick(() => w.spawn({ C0: {}, C31: { n: 4 } }));
    simulation.restore(simulation.save());
    expect([[...w.query(w.C31, w.C0)], w.has(1, w.C31), w.C31.n[1]]).toEqual([[1], true, 4]);
  });

  it.each([
    ['no component "C"', (w) => w.spawn({ C: {} })],
    ['no field "x"', (w) => w.spawn({ A: { x: 1 } })],
    ['an owner must be', (w) => w.spawn({}, 5)],
    ['expected a component', (w) => w.query(w.C)],
    ['fields x and y', (w) => w.near(w.A, 0, 0, 1)],
    ['not extensible', (w) => (w.cache = 1)],
  ])('say what was misused: %s', (message, system) => expect(() => filled(0).tick(system)).toThrow(message));
});

describe('a query', () => {
  it('visits those that matched when its loop began and still do', () => {
    const { w, tick } = filled(5);
    tick(() => w.remove(4, w.A));
    const visited = [];
    tick(() => {
      for (const entity of w.query(w.A)) {
        visited.push(entity);
        w.spawn({ A: {} });
        w.despawn(2);
        w.remove(3, w.A);
        w.add(4, { A: {} });
      }
    });
    expect(visited).toEqual([1, 5]);
  });

  it('can be kept, nested, and left early', () => {
    const { w } = filled(3);
    const all = w.query(w.A);
    const pairs = [];
    for (const a of all) {
      const [first] = all;
      for (const b of all) {
        if (b > a) break;
        pairs.push(`${first}${a}${b}`);
      }
    }
    expect(pairs).toEqual(['111', '121', '122', '131', '132', '133']);
  });
});

describe('near', () => {
  const place = { x: fixed(-100, 100, 1), y: fixed(-100, 100, 1) };

  it.each([0, 1, 7, 600])('finds what a search of all %i finds', (count) => {
    const random = seededRandom(count);
    const anywhere = () => Math.round(random() * 200 - 100);
    const { w, tick } = stage({ components: { P: place }, maxEntities: 600 });
    tick(() => Array.from({ length: count }, () => w.spawn({ P: { x: anywhere(), y: count === 7 ? 3 : anywhere() } })));
    for (const radius of [0, 5, 13, 60, 500, Infinity]) {
      for (let round = 0; round < 40; round++) {
        const [x, y] = round === 0 ? [w.P.x[1], w.P.y[1]] : [anywhere() * 2, anywhere()];
        const inside = (entity) => (w.P.x[entity] - x) ** 2 + (w.P.y[entity] - y) ** 2 <= radius ** 2;
        expect([...w.near(w.P, x, y, radius)]).toEqual([...w.query(w.P)].filter(inside));
      }
    }
  });

  it("goes by the positions at each system's first call", () => {
    const found = [];
    const look = (w) => found.push([...w.near(w.P, 0, 0, 5)]);
    const { w, tick } = stage({ components: { P: place } }, { systems: [look] });
    tick(() => {
      for (const x of [0, 1, 50, Infinity]) w.spawn({ P: { x } });
      look(w);
      [w.P.x[1], w.P.x[3]] = [50, 0];
      w.despawn(2);
      look(w);
    });
    expect(found).toEqual([[1, 2], [1], [3]]);
  });
});

describe("a client's world", () => {
  it('is filled by hand and read like any other', () => {
    const { layout } = stage({ components, match: { x: fixed(0, 9, 1) }, player: { n: int(0, 9) } }).simulation;
    const state = new WorldState(layout);
    const sight = createSight(layout, state, {});
    state.place(9, 1, 2);
    state.place(4, 3, 0);
    state.codes[0][9] = state.cells[state.rowOffset(2)] = 7;
    state.cells[0] = 384;
    state.presence[2] = 1;
    state.expandEntity(9);
    state.expandCells();
    expect([[...sight.query(sight.A)], sight.A.n[9], sight.owner(9)]).toEqual([[4, 9], 7, 2]);
    expect([sight.match.x, sight.player.n[2], sight.players(), sight.connected(2)]).toEqual([1.5, 7, [2], false]);
    state.place(9, 2, 2);
    expect(sight.A.n[9]).toBe(0);
    state.unplace(9);
    expect([state.highWater, state.entityCount]).toEqual([4, 1]);
    state.clear();
    expect([sight.count(), state.mask[4]]).toEqual([0, 0]);
  });

  it('copies a world with fewer slots, and keeps nothing of its own', () => {
    const { state, layout } = filled(3).simulation;
    const copy = new WorldState({ ...layout, maxEntities: 99 });
    copy.place(50, 1, 1);
    copy.values[0][50] = 1;
    copy.copyFrom(state);
    expect([copy.tick, copy.highWater, copy.alive[50], copy.values[0][50], copy.values[0][3]]).toEqual([1, 3, 0, 0, 2]);
  });
});

import * as game from 'roomkeep/game';
import { describe, expect, it } from 'vitest';
import { RulesFault } from '#core/sim';
import { stage } from './support.js';

const { angle, array, entityRef, fixed, flag, initially, int, notInResult, ownerOnly, serverOnly, text } = game;

describe('a field', () => {
  it('starts as near to 0 as it can, or where it is told to', () => {
    const fields = { a: int(-5, 5), b: int(2, 5), c: fixed(-9, -1.5, 0.5), d: initially(7, int(0, 9)) };
    const { w, tick, seat } = stage({ components: { A: fields }, match: fields, player: fields });
    seat('join', 2);
    tick(() => w.spawn({ A: {} }));
    expect(Object.values(w.A).map((column) => column[1])).toEqual([0, 2, -1.5, 7]);
    expect(Object.values(w.player).map((column) => column[2])).toEqual([0, 2, -1.5, 7]);
    expect({ ...w.match }).toEqual({ a: 0, b: 2, c: -1.5, d: 7 });
  });

  it('is rounded and clamped when the tick ends, and not before', () => {
    const { w, tick, seat } = stage({ components: { A: { n: int(1, 9), on: flag() } }, player: { n: int(1, 9) } });
    seat('join', 1);
    tick(() => {
      for (const n of [2.6, 50, 0, -Infinity]) w.spawn({ A: { n, on: n } });
      w.player.n[1] = 0;
      expect([w.A.n[1], w.A.n[2], w.player.n[1]]).toEqual([2.6, 50, 0]);
    });
    expect([...w.A.n.subarray(1, 5), w.player.n[1]]).toEqual([3, 9, 1, 1, 1]);
    expect([...w.A.on.subarray(1, 5)]).toEqual([1, 1, 0, 0]);
  });

  it('adds up changes far smaller than its step', () => {
    const { w, tick } = stage({ match: { x: fixed(0, 9, 1) } });
    for (let count = 0; count < 128; count++) tick(() => (w.match.x += 1 / 128));
    expect(w.match.x).toBe(1);
  });

  it('wraps if it is an angle', () => {
    const { w, tick } = stage({ match: { a: angle(), b: angle() } });
    tick(() => Object.assign(w.match, { a: Math.PI, b: 1 - 6 * Math.PI }));
    expect({ ...w.match }).toEqual({ a: -Math.PI, b: expect.closeTo(1, 3) });
  });

  it('never keeps a negative zero', () => {
    const { w, tick } = stage({ components: { A: { n: int(-1, 1) } }, match: { n: int(-1, 1) } });
    tick(() => w.spawn({ A: { n: -0.2 } }));
    tick(() => (w.A.n[1] = w.match.n = -0));
    expect([w.A.n[1], w.match.n]).toEqual([0, 0]);
  });

  it('loses a reference at the end of the tick that despawns its entity', () => {
    const to = entityRef();
    const { w, tick, seat } = stage({ components: { A: { to } }, match: { to }, player: { all: array(to, 2) } });
    const references = () => [w.A.to[2], w.match.to, w.player.all[1][1]];
    seat('join', 1);
    tick(() => w.spawn({ A: { to: (w.match.to = w.player.all[1][1] = w.spawn({})) } }));
    expect(tick(() => (w.despawn(1), references()))).toEqual([1, 1, 1]);
    expect(references()).toEqual([0, 0, 0]);
  });

  it('keeps nothing that was written where nothing lives', () => {
    const { w, tick } = stage({ components: { A: { n: int(0, 9) }, B: {} }, player: { n: int(0, 9) } });
    tick(() => (w.A.n[w.spawn({ B: {} })] = w.A.n[0] = w.player.n[0] = w.player.n[3] = NaN));
    expect([w.A.n[0], w.A.n[1], w.player.n[0], w.player.n[3]]).toEqual([0, 0, 0, 0]);
  });

  it.each([
    ['A.n is NaN for entity 1', (w) => w.spawn({ A: { n: NaN } })],
    ['match.grid is NaN for cell 2', (w) => (w.match.grid[2] = undefined)],
    ['player.n is NaN for player 1', (w) => (w.player.n[1] = 0 / 0)],
  ])('is at fault if %s', (message, system) => {
    const n = int(0, 9);
    const { tick, seat } = stage({ components: { A: { n } }, match: { grid: array(n, 4) }, player: { n } });
    seat('join', 1);
    expect(() => tick(system)).toThrow(expect.objectContaining({ tick: 1, message: expect.stringContaining(message) }));
  });
});

describe('rows', () => {
  it('hold large arrays, and save an idle one in a few bytes', () => {
    const { w, tick, simulation } = stage({ match: { grid: array(initially(1, int(0, 3)), 65_536) } });
    tick(() => (w.match.grid[65_535] = 7));
    expect([w.match.grid.length, w.match.grid[0], w.match.grid[65_535]]).toEqual([65_536, 1, 3]);
    expect(simulation.save().length).toBeLessThan(80);
  });

  it('take a whole array, but not too long a one', () => {
    const { w, tick, seat } = stage({ player: { hand: array(int(0, 9), 3) } });
    seat('join', 1, 2);
    tick(() => (w.player.hand[1] = [4, 5]));
    expect([[...w.player.hand[1]], [...w.player.hand[2]]]).toEqual([
      [4, 5, 0],
      [0, 0, 0],
    ]);
    expect(() => tick(() => (w.player.hand[1] = [1, 2, 3, 4]))).toThrow(RulesFault);
  });

  it('cut text between characters', () => {
    const { w, tick, seat } = stage({ match: { title: text(7) }, player: { motto: text(4) } });
    seat('join', 1);
    tick(() => (w.match.title = w.player.motto[1] = '日本語'));
    expect([w.match.title, w.player.motto[1]]).toEqual(['日本', '日']);
    tick(() => (w.match.title = 'a'));
    expect(w.match.title).toBe('a');
  });

  it('make up the result, without marked fields, long ones or those who left', () => {
    const row = {
      n: int(0, 9),
      word: text(4),
      pair: array(flag(), 2),
      map: array(flag(), 257),
      story: text(257),
      ...serverOnly({ b: flag() }),
      ...notInResult({ c: flag() }),
    };
    const { w, tick, seat, simulation } = stage({ match: row, player: { ...row, ...ownerOnly({ a: flag() }) } });
    seat('join', 1, 2, 3);
    tick(() => (w.player.n[3] = w.match.n = 4));
    seat('leave', 1, 2);
    seat('drop', 3);
    tick();
    const values = { n: 4, word: '', pair: [0, 0] };
    expect(simulation.result()).toEqual({ match: values, players: [{ player: 3, ...values }] });
  });
});

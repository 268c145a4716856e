import * as game from 'roomkeep/game';
import { describe, expect, it } from 'vitest';
import { overflowProbe, RulesFault } from '#core/sim';
import { stage } from './support.js';

const { array, entityRef, flag, initially, int, list, predicted, serverOnly } = game;

describe('a tick', () => {
  it('runs start once, then the seat changes, then the systems in order', () => {
    const log = [];
    const note = (name) => (w, player) => log.push(`${name}${player ?? ''}@${w.tick}[${w.players()}]`);
    const rules = { start: note('start'), join: note('join'), leave: note('leave'), systems: [note('a'), note('b')] };
    const { tick, seat } = stage({}, rules);
    seat('join', 3, 1, 1);
    tick();
    seat('leave', 3, 2);
    tick();
    expect(log.join(' ')).toBe('start@1[] join3@1[3] join1@1[1,3] a@1[1,3] b@1[1,3] leave3@2[1] a@2[1] b@2[1]');
  });

  it('despawns what a leaver owns, unless the rules say otherwise', () => {
    for (const [leave, remaining] of [
      [undefined, [2]],
      [() => {}, [1, 2]],
    ]) {
      const { w, tick, seat } = stage({}, { join: (w, player) => w.spawn({}, player), leave });
      seat('join', 1, 2);
      seat('leave', 1);
      tick();
      expect([...w.query()]).toEqual(remaining);
    }
  });

  it("gives a seat's next occupant a fresh row", () => {
    const { w, tick, seat } = stage({ player: { n: initially(2, int(0, 9)) } });
    seat('join', 1);
    tick(() => (w.player.n[1] = 9));
    seat('leave', 1);
    seat('join', 1);
    tick();
    expect(w.player.n[1]).toBe(2);
  });

  it('gives starting input for nobody, and for a player whose seat is held', () => {
    const { w, tick, seat, frame } = stage({ input: { n: initially(5, int(0, 9)) } });
    const read = () => [0, 1, 2].map((player) => w.input(player).n).concat(w.connected(1));
    frame.inputs.fill(8);
    seat('join', 1);
    expect(tick(read)).toEqual([5, 8, 5, true]);
    seat('drop', 1);
    expect(tick(read)).toEqual([5, 5, 5, false]);
    seat('return', 1);
    expect(tick(read)).toEqual([5, 8, 5, true]);
  });

  it('sorts commands by player, drops those of the absent, and clears dead references', () => {
    const { w, tick, seat, frame, simulation } = stage({
      commands: { hit: { n: int(0, 9), all: list(entityRef(), 2) } },
    });
    seat('join', 1, 2);
    tick(() => w.spawn({}));
    [2, 1, 3, 2].forEach((player, n) => frame.commands.push({ player, type: 0, values: { n, all: [1, 2] } }));
    const hit = (player, n) => ({ type: 'hit', player, n, all: [1, 0] });
    expect(tick(() => w.commands)).toEqual([hit(1, 1), hit(2, 0), hit(2, 3)]);
    seat('leave', 1);
    expect(tick(() => w.commands)).toEqual([]);
    expect([...simulation.state.commandCount]).toEqual([0, 0, 2, 0, 0]);
  });

  it('lists its events, with their audiences', () => {
    const { w, tick, seat, simulation } = stage({ events: { boom: { n: int(0, 9) } } });
    seat('join', 1, 2);
    tick(() => {
      w.despawn(w.spawn({}, 2));
      for (const audience of [
        undefined,
        { to: 1 },
        { to: [2, 0] },
        { at: 1, unreliable: true },
        { at: 0 },
        { to: 1, spectators: true },
        { to: undefined },
        { at: undefined },
      ]) {
        w.emit.boom({ n: 20 }, audience);
      }
    });
    const plain = {
      type: 0,
      values: { n: 9 },
      at: 0,
      atOwner: 0,
      atGeneration: 0,
      atMask: 0,
      unreliable: false,
      predicted: false,
    };
    const placed = { at: 1, atOwner: 2, atGeneration: 1, unreliable: true };
    const differences = [{}, { to: [1] }, { to: [2] }, placed, { to: [] }, { to: [0, 1] }, { to: [] }, { to: [] }];
    expect(simulation.events).toEqual(differences.map((difference) => ({ ...plain, ...difference })));
    tick();
    expect(simulation.events).toEqual([]);
    expect(() =>
      tick(() => {
        for (;;) w.emit.boom({ n: 1 });
      }),
    ).toThrow('events were emitted on one tick');
  });

  it('refuses a bare player as an audience', () => {
    const { w, tick } = stage({ events: { boom: { n: int(0, 9) } } });
    expect(() => tick(() => w.emit.boom({ n: 1 }, 1))).toThrow('{ to: player }');
  });

  it('draws whole numbers with both ends, from the seed', () => {
    const draw = (seed) => stage({}, {}, { seed }).tick((w) => Array.from({ length: 99 }, () => w.randomInt(-1, 1)));
    expect(new Set(draw(1))).toEqual(new Set([-1, 0, 1]));
    expect(draw(1)).toEqual(draw(1));
    expect(draw(1)).not.toEqual(draw(2));
  });

  it('shows options and time, and can close and finish the match', () => {
    const { w, tick, simulation } = stage({ tickRate: 20, options: { n: int(0, 9) } }, {}, { options: { n: 4 } });
    expect([w.dt, w.options, simulation.joinable, simulation.finished]).toEqual([0.05, { n: 4 }, true, false]);
    tick(() => (w.setJoinable(false), w.finish()));
    expect([simulation.joinable, simulation.finished]).toEqual([false, true]);
  });

  it('blames a throw on its system', () => {
    const cause = new Error('oops');
    const explode = predicted(function explode() {
      throw cause;
    });
    expect(stage({}, { systems: [explode] }).tick).toThrow(
      expect.objectContaining({ tick: 1, system: 'explode', cause }),
    );
  });

  it('tells a probe of systems, clamping and failed spawns', () => {
    const { w, tick, simulation } = stage({ maxEntities: 0, match: { n: int(0, 9) } });
    const log = [];
    const note = (...what) => log.push(what.join() || 'full');
    simulation.probe = { afterSystem: note, clamped: note, spawnFailed: note };
    tick(() => (w.match.n = 12 + w.spawn({})));
    expect(log).toEqual(['start', 'full', 'act', 'match.n,12']);
  });

  it('in a live match counts every clamp and failed spawn, and warns once of each field', () => {
    const { w, tick, simulation } = stage({ maxEntities: 0, match: { n: int(0, 9), m: int(0, 9) } });
    const [counters, warnings] = [{ clampedValues: 0, failedSpawns: 0 }, []];
    simulation.probe = overflowProbe(counters, (warning) => warnings.push(warning));
    for (let count = 0; count < 3; count++) tick(() => (w.match.n = w.match.m = 12 + w.spawn({})));
    expect(counters).toEqual({ clampedValues: 6, failedSpawns: 3 });
    expect(warnings).toEqual(['maxEntities', 'match.n', 'match.m'].map((name) => expect.stringContaining(name)));
  });

  it('discards what is written to an entity number that is not in use', () => {
    const { w, tick } = stage({ components: { A: { n: int(0, 9) } } });
    tick(() => (w.A.n[8] = 5));
    expect(w.A.n[8]).toBe(0);
  });
});

describe('interest', () => {
  it('is asked between ticks, of a world that has no way to spawn', () => {
    const interest = (w, player, see) => (player === 1 ? see(w.count(), 7) : w.spawn({}));
    const { tick, simulation } = stage({}, { interest });
    tick((w) => w.spawn({}));
    const seen = [];
    simulation.interest(1, (...what) => seen.push(what));
    expect(seen).toEqual([[1, 7]]);
    expect(() => simulation.interest(2, () => {})).toThrow(RulesFault);
    expect(stage({}).simulation.interest).toBeUndefined();
  });
});

describe.each([{}, { predictFor: 1 }])('a predicted system, with %o,', (where) => {
  const secret = serverOnly({ n: flag() });
  const schema = {
    components: { A: secret },
    match: { ...secret, ...serverOnly({ row: array(flag(), 2) }) },
    player: secret,
    events: { boom: {} },
  };
  const start = () => stage(schema, {}, { predicted: true, ...where });

  it.each([
    ['random number', (w) => w.random()],
    ['random number', (w) => w.randomInt(0, 1)],
    ['A.n, which is serverOnly', (w) => w.A.n[1]],
    ['match.n, which is serverOnly', (w) => w.match.n],
    ['match.row, which is serverOnly', (w) => w.match.row[0]],
    ['player.n, which is serverOnly', (w) => w.player.n[1]],
  ])('is at fault for: %s', (message, system) => expect(() => start().tick(system)).toThrow(message));

  it('may write what it may not read, and has its spawns and events marked', () => {
    const { w, tick, simulation } = start();
    tick((w) => {
      for (const owner of [1, 2, 1]) w.A.n[w.spawn({ A: {} }, owner)] = 1;
      w.emit.boom({});
    });
    expect([w.A.n[3], simulation.events[0].predicted]).toEqual([1, true]);
    expect([...simulation.state.spawnOrder.subarray(1, 4)]).toEqual([1, 1, 2]);
  });
});

describe("a client's prediction", () => {
  it('runs no hook or other system, knows only its own input, and cannot finish', () => {
    const never = () => expect.unreachable();
    const schema = { input: { n: int(0, 9) }, rewindMs: 100, components: { A: { to: entityRef() } } };
    const rules = { start: never, join: never, systems: [never] };
    const { w, tick, seat, frame, simulation } = stage(schema, rules, { predicted: true, predictFor: 2 });
    seat('join', 1, 2);
    frame.inputs.fill(3);
    frame.viewLag.fill(50);
    const seen = tick(
      (w) => (w.finish(), w.spawn({ A: { to: 9 } }), [w.input(1).n, w.input(2).n, w.seenBy(2).count()]),
    );
    expect([seen, simulation.finished]).toEqual([[0, 3, 1], false]);
    expect(w.A.to[1], 'an entity that it was not sent may well be alive').toBe(9);
  });
});

describe('a NaN', () => {
  const schema = { components: { A: { speed: int(0, 9), x: int(0, 9) } } };
  const faultOf = (...systems) => {
    const { simulation, tick } = stage(schema, { systems });
    simulation.tracesNaN = true;
    tick((w) => w.spawn({ A: {} }));
  };
  const steer = (w) => (w.A.speed[1] = w.input(1).dz);
  const move = (w) => (w.A.x[1] += w.A.speed[1]);
  const stop = (w) => (w.A.speed[1] = 0);

  it('is blamed on the system that first wrote it, in the field where it did', () => {
    expect(() => faultOf(steer, move, stop)).toThrow('steer, on tick 1: A.speed is NaN for entity 1');
  });

  it('is no fault if it is overwritten, or written where nothing lives', () => {
    expect(() => faultOf(steer, stop, (w) => (w.A.x[0] = w.A.x[5] = NaN))).not.toThrow();
  });
});

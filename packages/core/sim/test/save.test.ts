import { int } from 'roomkeep/game';
import { describe, expect, it } from 'vitest';
import { compileSchema, digestBytes, Frame, SaveError, seededRandom, Simulation } from '#core/sim';
import coins from '../../../../examples/coins/rules.js';
import drift from '../../../../examples/drift/rules.js';
import { scaled } from '../../../../test/support/scale.js';
import { randomFrames, sprawl, stage } from './support.js';

function played(game, ticks, options = {}) {
  const simulation = new Simulation(game, { seed: 7, options });
  for (const frame of randomFrames(simulation.layout, 7, ticks)) simulation.step(frame);
  return simulation;
}

describe('a restored world', () => {
  it.each([
    ['coins', coins, {}],
    ['drift', drift, { rocks: 50 }],
    ['a game with every kind of state', sprawl, { pace: 1.3 }],
  ])('of %s goes on like the original, from any tick', (_, game, options) => {
    const original = new Simulation(game, { seed: 3, options });
    const restored = new Simulation(game, { seed: 99 });
    const hashes = new Set();
    const frames = randomFrames(compileSchema(game.schema), 3, scaled(500, 20_000));
    // Restored before every tick, so anything that a save lacks is lost at once.
    let save = original.save();
    for (const frame of frames) {
      restored.restore(save);
      restored.step(frame);
      original.step(frame);
      save = restored.save();
      expect(restored.hash()).toBe(original.hash());
      expect(digestBytes(save)).toBe(digestBytes(original.save()));
      expect(restored.events).toEqual(original.events);
      hashes.add(original.hash());
    }
    expect(hashes.size).toBeGreaterThan(frames.length - 3);
  });

  it.each([
    ['has it too', {}, [0, 0, -0, 1.5, NaN]],
    ['lacks it in lockstep, as the original does', { lockstep: { delayMs: 100 } }, [0, 0, 0, 0, 0]],
  ])('of rules that wrote far above the highest entity %s', (_, settings, expected) => {
    const schema = { ...settings, maxEntities: 500, components: { P: { x: int(0, 9), y: int(0, 9) } } };
    const [original, restored] = [stage(schema), stage(schema)];
    const strays = { 2: 7, 9: 7, 10: -0, 300: 1.5, 500: NaN };
    original.tick((w) => (w.spawn({ P: {} }), Object.assign(w.P.y, strays)));
    restored.simulation.restore(original.simulation.save());
    for (const { w } of [original, restored])
      expect(Object.keys(strays).map((entity) => w.P.y[entity])).toEqual(expected);
  });

  it('comes from a save whose size follows the live entities', () => {
    expect(played(drift, 5, { rocks: 10 }).save().length).toBeLessThan(400);
  });

  it('is refused, with nothing changed, if the save is cut short or of another game', () => {
    const simulation = played(sprawl, 50);
    const save = simulation.save();
    const isRefused = (length) => {
      try {
        new Simulation(sprawl, { seed: 1 }).restore(save.subarray(0, length));
      } catch (error) {
        return error instanceof SaveError;
      }
    };
    expect([...save.keys()].filter((length) => !isRefused(length))).toEqual([]);
    expect(() => simulation.restore(save.subarray(0, -1))).toThrow(SaveError);
    expect(() => simulation.restore(played(coins, 1).save())).toThrow('another schema');
    expect(simulation.save()).toEqual(save);
  });

  it('is sound or refused, whatever its bytes are', () => {
    const simulation = played(sprawl, 30);
    const save = simulation.save();
    const random = seededRandom(5);
    let refused = 0;
    for (let round = 0; round < scaled(1_500, 1_000_000); round++) {
      const bytes = save.with(4 + Math.floor(random() ** 3 * (save.length - 4)), random() * 256);
      try {
        simulation.restore(bytes);
      } catch (error) {
        expect(error).toBeInstanceOf(SaveError);
        refused++;
        continue;
      }
      simulation.step(new Frame(simulation.layout));
      simulation.restore(simulation.save());
    }
    expect(refused).toBeGreaterThan(100);
  });
});

describe('the examples', () => {
  it('coins is played to its end, with a score', () => {
    const simulation = new Simulation(coins, { seed: 1 });
    const { world: w } = simulation;
    const frame = new Frame(simulation.layout);
    frame.seatChanges.push({ change: 'join', player: 1 });
    while (!simulation.finished) {
      simulation.step(frame);
      frame.clear();
      const [coin] = w.query(w.Coin);
      if (coin)
        frame.inputs.set(
          [w.Position.x, w.Position.y].map((axis) => Math.sign(axis[coin] - axis[1])),
          2,
        );
    }
    expect(w.tick).toBe(5400);
    expect(simulation.result().players[0].score).toBeGreaterThan(20);
  });

  it('drift keeps all of 10,000 rocks', () => {
    expect(played(drift, 130, { rocks: 10_000 }).state.entityCount).toBe(10_000);
  });
});

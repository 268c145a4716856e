import { TestRoom } from 'roomkeep/testing';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { ReplayPlayer, verifyReplay } from '#core/record';
import { defineGame, Frame, int, prepareGame, Simulation } from '#core/sim';
import stack from '../../../../test/games/stack/rules.js';
import { stage } from '../../sim/test/support.js';

describe('a match on Rapier', () => {
  beforeAll(() => prepareGame(stack));

  it('goes on from a save of any tick exactly as it would have, with its stack and its joints', () => {
    const [original, restored] = [1, 2].map((seed) => new Simulation(stack, { seed }));
    const frame = new Frame(original.layout);
    frame.seatChanges.push({ change: 'join', player: 1 });
    frame.inputs[1] = 1;
    restored.restore(original.save());
    for (let tick = 1; tick <= 600; tick++) {
      if (tick < 20 || tick % 7 === 0) restored.restore(restored.save());
      original.step(frame);
      restored.step(frame);
      expect([tick, restored.hash()]).toEqual([tick, original.hash()]);
    }
    const { x, y, z } = restored.world.Position;
    expect(y[15], 'the top box has fallen').toBeLessThan(4);
    expect(Math.hypot(x[7] + 2, y[7] - 10, z[7]), 'the chain still hangs').toBeLessThan(5.1);
  });

  it('goes through a move and a restore, and its replay verifies and can be sought in', () => {
    const room = new TestRoom(stack, { link: { latencyMs: 30 } });
    room.join().setInput({ push: 1 });
    room.run(700);
    room.move();
    room.run(1500);
    const save = room.save();
    room.run(500);
    room.restore(save);
    room.runUntil(() => room.world.tick >= 500);

    const replay = room.replay();
    expect(verifyReplay(replay, () => stack)).toMatchObject({ ok: true, info: { lastTick: room.world.tick } });
    const player = new ReplayPlayer(replay, () => stack);
    for (const tick of [Infinity, 310, Infinity]) player.seek(tick);
    expect(player.simulation.hash()).toBe(room.simulation.hash());
  });
});

describe('an attachment', () => {
  function counting(more = {}, settings = {}) {
    const calls = [];
    const noted =
      (name, hook) =>
      (...args) => (calls.push(name), hook(...args));
    const attachment = {
      create: noted('create', () => ({ count: 0 })),
      save: ({ count }) => Uint8Array.of(count),
      load: noted('load', ([count]) => ({ count })),
      sync: noted('sync', (it, w) => (it.count = w.match.count)),
      free: noted('free', () => {}),
      ...more,
    };
    const start = noted('start', (w) => w.attachment.count++);
    return { calls, ...stage({ match: { count: int(0, 99) } }, { attachment, start }, settings) };
  }

  it('is made before `start`, replaced by a restore, and freed once', () => {
    const { calls, simulation, tick, w } = counting();
    tick();
    const save = simulation.save();
    tick((w) => w.attachment.count++);
    simulation.restore(save);
    expect(w.attachment).toEqual({ count: 1 });
    simulation.dispose();
    simulation.dispose();
    expect(calls).toEqual(['create', 'start', 'load', 'free', 'free']);
  });

  it('is made and set from the entities in a match that began without one', () => {
    const plain = stage({ match: { count: int(0, 99) } });
    plain.tick((w) => (w.match.count = 42));
    const { simulation, tick } = counting();
    simulation.restore(plain.simulation.save());
    expect(tick((w) => w.attachment.count)).toBe(42);
  });

  it("is a predicting client's own, set from what the client knows", () => {
    const { calls, simulation, w } = counting({}, { predictFor: 1 });
    for (const count of [7, 3]) {
      w.match.count = count;
      simulation.syncAttachment();
      expect(w.attachment.count).toBe(count);
    }
    expect(calls).toEqual(['create', 'sync', 'sync']);
  });

  it.each([
    [() => new Uint8Array(4 * 2 ** 20 + 1), 'more than the 4194304'],
    [() => 'text', 'must return a Uint8Array'],
  ])('that cannot be saved is a fault that says why', (save, why) => {
    const { simulation, tick } = counting({ save });
    tick();
    expect(() => simulation.save()).toThrow(
      expect.objectContaining({ system: 'attachment.save', message: expect.stringContaining(why) }),
    );
  });

  it('that cannot be loaded leaves the world as it was', () => {
    const { simulation, tick, w } = counting({ load: () => null.oops });
    tick();
    const save = simulation.save();
    tick();
    expect(() => simulation.restore(save)).toThrow('attachment.load');
    expect([w.tick, w.attachment]).toEqual([2, { count: 1 }]);
  });

  it('is refused in lockstep, and without a way to save it', () => {
    const schema = { players: { min: 1, max: 1 }, maxEntities: 0, components: {} };
    const attachment = { create() {}, save() {}, load() {} };
    expect(() => defineGame({ ...schema, lockstep: { delayMs: 0 } }, { attachment, systems: [] })).toThrow('lockstep');
    expect(() => defineGame(schema, { attachment: { create() {} }, systems: [] })).toThrow('rules.attachment.save');
  });
});

describe('`prepare`', () => {
  it('runs once, and a fault before it has run says so', async () => {
    const prepare = vi.fn(async () => {});
    const { simulation, tick } = stage({}, { prepare });
    expect(() => tick((w) => w.missing())).toThrow('`prepare` had not been awaited');
    await Promise.all([prepareGame(simulation.game), prepareGame(simulation.game)]);
    expect(prepare).toHaveBeenCalledOnce();
    expect(() => tick((w) => w.missing())).toThrow(/is not a function$/);
  });

  it('that fails is a fault in the rules', async () => {
    const { simulation } = stage({}, { prepare: () => Promise.reject(new Error('no memory')) });
    await expect(prepareGame(simulation.game)).rejects.toThrow('prepare, on tick 0: no memory');
  });
});

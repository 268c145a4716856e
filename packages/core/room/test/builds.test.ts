// A match that goes on under other rules, or with its ticks renumbered.
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { describeReplay, dropOldestParts, verifyReplay } from '#core/record';
import { defineGame, fixed, int, list, moving, predicted } from '#core/sim';

const schema = {
  players: { min: 1, max: 2 },
  maxEntities: 4,
  persistent: true,
  rewindMs: 100,
  input: { push: int(0, 1) },
  match: { beats: int(0, 1e6) },
  player: { gold: int(0, 99) },
  commands: { noise: { bytes: list(int(0, 255), 900) } },
  events: { beat: {} },
  components: { Body: { x: moving(fixed(0, 1e4, 0.1)) } },
};
const rules = {
  join: (w, player) => w.spawn({ Body: {} }, player),
  systems: [
    predicted((w) => {
      for (const body of w.query(w.Body)) w.Body.x[body] += w.input(w.owner(body)).push;
    }),
    (w) => w.tick % 60 === 0 && ++w.match.beats && w.emit.beat({}),
  ],
};
const game = defineGame(schema, rules);

function playing(first = game) {
  const room = new TestRoom(first, { link: { latencyMs: 20 } });
  const client = room.join();
  client.setInput({ push: 1 });
  room.run(1000);
  return { room, client };
}

describe("TestRoom's change of build", () => {
  const rich = defineGame(schema, { ...rules, join: (w, player) => (w.player.gold[player] = 50), migrate() {} });
  const withCoins = { ...schema, player: { coins: int(0, 999) } };
  const migrate = (w, old) => old.players.forEach(({ player, gold }) => (w.player.coins[player] = gold * 10));

  it('keeps the clients if the schema is the same', () => {
    const { room, client } = playing();
    room.changeBuild(defineGame(schema, { systems: [(w) => (w.match.beats = 999)] }));
    room.runUntil(() => client.state().match.beats === 999);
  });

  it('reloads them into their seats if it is not, and the replay has a part for each schema', () => {
    const { room, client } = playing(rich);
    const next = defineGame(withCoins, { ...rules, migrate });
    room.changeBuild(next).run(1000);
    expect([client.closeReason, room.clients[0].state().players]).toMatchObject([
      'incompatible',
      [{ player: 1, coins: 500 }],
    ]);
    expect(verifyReplay(room.replay(), (build) => ({ test: rich, 'test-2': next })[build]).ok).toBe(true);
    expect(describeReplay(dropOldestParts(room.replay(), 0)).builds).toMatchObject([{ build: 'test-2' }]);
  });

  it('throws over a value that would be lost, and the match plays on', () => {
    const { room, client } = playing(rich);
    expect(() => room.changeBuild(defineGame(withCoins, rules))).toThrow('player.gold');
    const { tick } = room.world;
    room.runUntil(() => client.state().tick > tick + 30);
  });

  it("lets no earlier build's `migrate` excuse a loss on the way back", () => {
    const { room } = playing(rich);
    room.changeBuild(defineGame(withCoins, { ...rules, migrate })).run(100);
    expect(() => room.changeBuild(rich)).toThrow('player.coins');
  });
});

describe('a world', () => {
  it('begins a new part of its replay every so often', () => {
    const { room, client } = playing();
    for (let second = 0; second < 40; second++) {
      for (let count = 0; count < 10; count++) client.command('noise', { bytes: Array(900).fill(second) });
      room.run(1000);
      room.save();
    }
    const newest = dropOldestParts(room.replay(), 200_000);
    expect(newest.length).toBeLessThan(200_000);
    expect(verifyReplay(newest, () => game)).toMatchObject({ ok: true, info: { lastTick: room.world.tick } });
  });

  it.each([0, 9])(
    'counts its ticks past 31 bits, for its rules, its clients and its replay (after %i eras)',
    (eras) => {
      const room = new TestRoom(game, { link: { latencyMs: 20 } });
      Object.assign(room.simulation.state, { eras, tick: 2 ** 31 - 400 });
      const firstTick = room.simulation.state.totalTick;
      const client = room.join();
      let beats = 0;
      client.on('event', () => beats++);
      client.setInput({ push: 1 });
      room.run(3000);
      room.move();
      room.run(3000);
      const [beatsBefore, xBefore] = [beats, client.scene().Body.x[1]];
      room.run(3000);

      const { tick, match } = room.world;
      expect(tick - firstTick).toBeGreaterThan(500);
      expect([match.beats, beats - beatsBefore]).toEqual([Math.floor(tick / 60) - Math.floor(firstTick / 60), 3]);
      expect(client.scene().Body.x[1] - xBefore).toBeCloseTo(180, -1);
      const verdict = verifyReplay(dropOldestParts(room.replay(), 0), () => game);
      expect(verdict, verdict.message).toMatchObject({ ok: true, info: { lastTick: tick } });
    },
  );
});

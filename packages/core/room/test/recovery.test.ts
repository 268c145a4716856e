// Ways in which a connection could get stuck.
import { defineGame, defineSchema, int, list } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { expect, it } from 'vitest';
import { MAX_UNACKED_PACKETS } from '#core/wire';
import coins from '../../../../examples/coins/rules.js';

function playing(game, link = { latencyMs: 20 }) {
  const room = new TestRoom(game, { link });
  const client = room.join();
  room.run(2000);
  return { room, client };
}

it('an answer to an earlier challenge does not void the present one', () => {
  const { room, client } = playing(coins, { latencyMs: 100 });
  const statuses = [];
  client.on('status', (status) => statuses.push(status));
  // The first challenge is already on its way to the client, and is answered from the second address.
  client.changeAddress();
  room.run(150);
  client.changeAddress();
  room.run(3000);
  expect(statuses).toEqual([]);
  expect(room.world.tick - client.state().tick).toBeLessThan(12);
});

it('a burst of commands that is more than the channel holds arrives whole, and one too long is refused', () => {
  const schema = defineSchema({
    players: { min: 1, max: 1 },
    maxEntities: 1,
    match: { strokes: int(0, 999) },
    commands: { draw: { points: list(int(0, 255), 200_000) } },
    components: { Ink: {} },
  });
  const { room, client } = playing(defineGame(schema, { systems: [(w) => (w.match.strokes += w.commands.length)] }));
  const draw = (length) => client.command('draw', { points: Array(length).fill(7) });
  expect(() => draw(150_000)).toThrow('a command at most');
  for (let count = 0; count < 150; count++) draw(1000);
  room.runUntil(() => room.world.match.strokes === 150, 10_000);
});

it('a client that hears nothing does not spin', () => {
  const { room, client } = playing(coins);
  const wake = client.wake.bind(client);
  let wakes = 0;
  client.wake = () => wake(expect(++wakes).toBeLessThan(300));
  client.link.loss = 1;
  client.rejoin = () => (client.rejoinAtMs = Infinity);
  room.run(3000);
  expect(wakes).toBeGreaterThan(60);
});

it('a client that talks and never acknowledges is dropped', () => {
  const { room, client } = playing(defineGame(coins.schema, { systems: [] }));
  Object.defineProperty(client.connection.channel, 'newestReceived', { get: () => 0, set() {} });
  room.runUntil(() => !room.world.connected(1), 100_000);
  expect(room.world.tick).toBeGreaterThan(MAX_UNACKED_PACKETS);
});

it('the result arrives even if `interest` throws over the last tick', () => {
  const rules = { systems: [(w) => w.tick === 150 && w.finish()], interest: (w) => w.tick === 150 && w.missing.field };
  const { room, client } = playing(defineGame(coins.schema, rules));
  room.run(1000);
  expect([room.end.reason, client.closeReason]).toEqual(['finished', 'finished']);
});

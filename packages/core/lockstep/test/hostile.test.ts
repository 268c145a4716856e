import { expect, it } from 'vitest';
import { defineGame, defineSchema, entityRef, list, seededRandom } from '#core/sim';
import { TestRoom } from '#sdk/testing';
import { MAX_BACKLOG_FRAGMENTS } from '../src/limits.js';
import { encodeOrder } from '../src/orders.js';
import { ordersRoom } from './support.js';

/** The link of a modified client, which seals whatever it likes. */
const linkOf = (client) => client.connection?.channel?.body;

it('refuses or runs any bytes that a seated player seals, and keeps the others in step', () => {
  const { room, clients } = ordersRoom([{}, {}, {}]);
  const random = seededRandom(1);
  const junk = (most) => Uint8Array.from({ length: random() * most }, () => random() * 256);
  for (let round = 0; round < 2000; round++) {
    // They are dropped now and then, and rejoin.
    if (linkOf(clients[2])) linkOf(clients[2]).write = (writer) => writer.writeBytes(junk(40));
    linkOf(clients[1])?.sender.send(junk(10), 32);
    if (round % 10 === 0) clients[1].connection?.channel?.send(1 + Math.floor(random() * 3), junk(30));
    room.run(25);
  }
  expect(room.counters.dropped.value).toBeGreaterThan(100);
  expect(room.world.match.orders).toBeGreaterThan(10);
  expect([room.end, clients[0].status, clients[0].stats.corrections]).toEqual([undefined, 'connected', 0]);
  expect(room.world.tick - clients[0].state().tick).toBeLessThan(3);
});

it.each([
  ['are dated before their entities were born', false, 1],
  ['name entities that are reborn while they are on their way', true, 6],
])('keeps the others up with a player whose orders %s', (_, churns, mostTicksBehind) => {
  const schema = defineSchema({
    players: { min: 2, max: 2 },
    maxEntities: 1000,
    tickRate: 20,
    lockstep: { delayMs: 150 },
    components: { Unit: {} },
    commands: { move: { units: list(entityRef(), 100) } },
  });
  function renew(w) {
    if (w.count(w.Unit) === 0) for (let count = 0; count < 100; count++) w.spawn({ Unit: {} });
    else if (churns && w.tick % 5 === 0) for (const unit of w.query(w.Unit)) w.despawn(unit);
  }
  const room = new TestRoom(defineGame(schema, { systems: [renew] }));
  const [cheat, honest] = [room.join(), room.join({ rules: false })];
  room.run(2000);
  const send = linkOf(cheat).send.bind(linkOf(cheat));
  linkOf(cheat).send = (order) => send({ ...order, seenTick: 0 });
  for (let count = 0; count < 60; count++)
    cheat.command('move', { units: Array.from({ length: 100 }, (_, at) => at + 1) });
  let ticksBehind = 0;
  room.runUntil(() => {
    ticksBehind = Math.max(ticksBehind, room.world.tick - honest.state().tick);
    return room.nowMs > 12_000;
  });
  expect(room.simulation.state.commandCount[1]).toBeGreaterThan(10);
  expect(ticksBehind).toBeLessThanOrEqual(mostTicksBehind);
});

it('takes no order from a spectator', () => {
  const { room, join } = ordersRoom([{}]);
  const spectator = join({ spectator: true });
  room.run(1000);
  const add = Uint8Array.of(3);
  linkOf(spectator).sender.send(encodeOrder({ seenTick: 0, dueTick: 0, body: add }), 32);
  room.run(1000);
  expect([room.world.match.orders, room.counters.dropped.value]).toEqual([0, 1]);
});

it('drops a client that keeps sending and acknowledges nothing', () => {
  const { room, clients } = ordersRoom([{}, {}], { tickRate: 200 });
  clients[1].receive = () => {};
  clients[1].rejoin = () => (clients[1].status = 'connected');
  room.runUntil(() => !room.world.connected(2));
  expect(room.world.tick).toBeGreaterThan(MAX_BACKLOG_FRAGMENTS);
  expect(clients[0].status).toBe('connected');
});

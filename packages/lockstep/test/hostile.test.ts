import { expect, it } from 'vitest';
import { seededRandom } from '#sim';
import { MAX_BACKLOG_PARCELS } from '../src/limits.js';
import { encodeOrder } from '../src/orders.js';
import { ordersRoom } from './support.js';

/** The link of a modified client, which seals whatever it likes. */
const linkOf = (client) => client.line?.channel?.body;

it('refuses or runs any bytes that a seated player seals, and keeps the others in step', () => {
  const { room, clients } = ordersRoom([{}, {}, {}]);
  const random = seededRandom(1);
  const junk = (most) => Uint8Array.from({ length: random() * most }, () => random() * 256);
  for (let round = 0; round < 2000; round++) {
    // They are dropped now and then, and rejoin.
    if (linkOf(clients[2])) linkOf(clients[2]).write = (writer) => writer.writeBytes(junk(40));
    linkOf(clients[1])?.courier.send(junk(10), 32);
    if (round % 10 === 0) clients[1].line?.channel?.send(1 + Math.floor(random() * 3), junk(30));
    room.run(25);
  }
  expect(room.counters.dropped.value).toBeGreaterThan(100);
  expect(room.world.match.orders).toBeGreaterThan(10);
  expect([room.end, clients[0].status, clients[0].stats.corrections]).toEqual([undefined, 'connected', 0]);
  expect(room.world.tick - clients[0].state().tick).toBeLessThan(3);
});

it('takes no order from a spectator', () => {
  const { room, join } = ordersRoom([{}]);
  const spectator = join({ spectator: true });
  room.run(1000);
  const add = Uint8Array.of(3);
  linkOf(spectator).courier.send(encodeOrder({ seenTick: 0, dueTick: 0, body: add }), 32);
  room.run(1000);
  expect([room.world.match.orders, room.counters.dropped.value]).toEqual([0, 1]);
});

it('drops a client that keeps sending and acknowledges nothing', () => {
  const { room, clients } = ordersRoom([{}, {}], { tickRate: 200 });
  clients[1].receive = () => {};
  clients[1].rejoin = () => (clients[1].status = 'connected');
  room.runUntil(() => !room.world.connected(2));
  expect(room.world.tick).toBeGreaterThan(MAX_BACKLOG_PARCELS);
  expect(clients[0].status).toBe('connected');
});

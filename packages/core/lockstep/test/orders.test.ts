import { describe, expect, it } from 'vitest';
import { seededRandom } from '#core/sim';
import { ordersRoom, padding } from './support.js';

const at = (roundTripMs, rest = {}) => ({ latencyMs: roundTripMs / 2, ...rest });
const told = (client) => client.heard.map(({ by, id, tick }) => [by, id, tick]);
const idsOf = (client, by) => client.heard.filter((said) => said.by === by).map(({ id }) => id);
const upTo = (count) => Array.from({ length: count }, (_, id) => id);

/** Gives orders at random moments, and returns how long each took to take effect at the client that gave it. */
function delays(room, client, count, bytes = 0) {
  const random = seededRandom(count);
  return upTo(count).map((id) => {
    room.run(300 + random() * 100);
    const givenMs = room.nowMs;
    const said = () => client.heard.find((each) => each.by === client.player && each.id === id && each.atMs > givenMs);
    client.command('say', { id, padding: padding(bytes) });
    room.runUntil(said);
    return said().atMs - givenMs;
  });
}

describe('the delay', () => {
  it.each([
    { roundTripMs: 0 },
    { roundTripMs: 24 },
    { roundTripMs: 50 },
    { roundTripMs: 50, bytes: 24 },
    { roundTripMs: 50, tickRate: 60 },
    { roundTripMs: 50, tickRate: 30 },
    { roundTripMs: 50, tickRate: 10 },
    { roundTripMs: 50, lockstep: { packetsPerSecond: 60, packetBytes: 500 }, bytes: 400 },
    { roundTripMs: 50, lockstep: { packetsPerSecond: 33 } },
    { roundTripMs: 300, lockstep: { delayMs: 400 } },
  ])('is constant to the nearest tick, on the same tick everywhere: %o', ({ roundTripMs, bytes, ...settings }) => {
    const { room, clients } = ordersRoom([at(roundTripMs), at(10), at(50)], settings);
    const halfTickMs = 500 / (settings.tickRate ?? 20);
    const errors = delays(room, clients[0], 100, bytes).map((ms) => Math.abs(ms - (settings.lockstep?.delayMs ?? 150)));
    expect(Math.max(...errors)).toBeLessThanOrEqual(halfTickMs + 1);
    room.run(500);
    for (const client of clients) expect(told(client)).toEqual(told(clients[0]));
  });

  it('holds when four players give an order at the same moment', () => {
    const { room, clients } = ordersRoom([at(50), at(50), at(50), at(50)]);
    const givenMs = room.nowMs;
    for (const client of clients) client.command('say', { id: 1, padding: [] });
    room.run(1000);
    expect(clients[0].heard.map(({ atMs }) => Math.abs(atMs - givenMs - 150) <= 26)).toEqual([true, true, true, true]);
  });

  it.each([
    ['orders larger than a packet', 500, 2000],
    ['more orders than the link carries', 10, 20],
  ])('holds beside a player who gives %s', (_, bytes, everyMs) => {
    const { room, clients } = ordersRoom([at(50), at(50)]);
    let given = 0;
    let nextMs = 0;
    clients[1].on('snapshot', () => {
      for (nextMs ||= room.nowMs; nextMs <= room.nowMs; nextMs += everyMs) {
        if (given - idsOf(clients[1], 2).length < 100)
          clients[1].command('say', { id: given++, padding: padding(bytes) });
      }
    });
    expect(Math.max(...delays(room, clients[0], 50))).toBeLessThanOrEqual(176);
    expect(idsOf(clients[0], 2).length).toBeGreaterThan(8);
  });

  it('holds through chat', () => {
    const { room, clients } = ordersRoom([at(50), at(50)]);
    const lines = [];
    clients[1].on('chat', ({ text }) => lines.push(text));
    for (let line = 0; line < 8; line++) clients[0].chat('x'.repeat(300));
    expect(Math.max(...delays(room, clients[0], 30))).toBeLessThanOrEqual(176);
    expect(lines).toHaveLength(8);
  });
});

describe('an order', () => {
  it('is rescheduled if it is late or large, and is never lost, doubled or overtaken', () => {
    const bad = { jitterMs: 80, loss: 0.2, duplicates: 0.1 };
    const { room, clients } = ordersRoom([at(400, bad), at(50, bad), at(10)]);
    for (const id of upTo(60)) {
      for (const client of clients) client.command('say', { id, padding: padding(id % 10 ? 0 : 200) });
      room.run(250);
    }
    room.runUntil(() => clients.every(({ heard }) => heard.length >= 180));
    room.run(2000);
    for (const client of clients) {
      expect(idsOf(clients[2], client.player)).toEqual(upTo(60));
      expect(told(client)).toEqual(told(clients[2]));
    }
  });

  it.each(['rejoin', 'move', 'restore'])('takes effect once across each %s, wherever it had got to', (upset) => {
    const { room, clients } = ordersRoom([at(60, { loss: 0.1 }), at(20)]);
    const random = seededRandom(2);
    for (const id of upTo(40)) {
      const save = room.save();
      clients[0].command('say', { id, padding: padding(id % 3 ? 0 : 150) });
      room.run(random() * 600);
      if (upset === 'rejoin') clients[0].rejoin();
      else if (upset === 'move') room.move();
      else room.restore(save);
      room.runUntil(() => room.world.match.orders > id && clients.every(({ status }) => status === 'connected'));
      room.run(1000);
      expect(room.world.match.orders).toBe(id + 1);
    }
    room.run(2000);
    for (const client of clients) expect([client.state().match.orders, client.stats.corrections]).toEqual([40, 0]);
    if (upset !== 'restore') expect(idsOf(clients[1], 1)).toEqual(upTo(40));
  });

  it('that the room holds survives a move even if its player never comes back', () => {
    const { room, clients } = ordersRoom([at(0), at(0)], { lockstep: { delayMs: 1000 } });
    clients[0].command('say', { id: 5, padding: padding(100) });
    room.run(400);
    clients[0].link.loss = 1;
    room.move();
    room.run(5000);
    expect(idsOf(clients[1], 1)).toEqual([5]);
  });

  it('that was half sent when its player left leaves nothing to the next in that seat', () => {
    const { room, clients, join } = ordersRoom([at(0), at(0)]);
    clients[0].command('say', { id: 1, padding: padding(600) });
    room.run(1600);
    const spectator = join({ spectator: true });
    room.run(200);
    room.kick(clients[0]);
    join().command('say', { id: 2, padding: padding(100) });
    room.run(4000);
    expect([idsOf(clients[1], 1), idsOf(spectator, 1)]).toEqual([[2], [2]]);
  });

  it('that was half sent when a spectator came reaches them whole', () => {
    const { room, clients, join } = ordersRoom([at(0)]);
    clients[0].command('say', { id: 1, padding: padding(1000) });
    room.run(2500);
    const spectator = join({ spectator: true });
    room.run(4000);
    expect([idsOf(spectator, 1), spectator.stats.corrections]).toEqual([[1], 0]);
  });

  it.each([0, 150])(
    'with %i bytes more loses an entity that died on the way, though its number is in use again',
    (bytes) => {
      const { room, clients } = ordersRoom([at(600), at(0)]);
      const aimed = clients.map(() => []);
      clients.forEach((client, index) =>
        client.on('event', (name, { at }) => name === 'aimed' && aimed[index].push(at)),
      );
      clients[0].command('aim', { at: 1, padding: padding(bytes) });
      room.run(3000);

      clients[0].command('aim', { at: 1, padding: padding(bytes) });
      clients[1].command('remove', { at: 1 });
      room.run(60);
      clients[1].command('add');
      room.run(3000);
      expect([...room.world.query(room.world.Marker)]).toEqual([1]);
      expect(aimed).toEqual([
        [1, 0],
        [1, 0],
      ]);
    },
  );

  it.each(['before', 'after'])(
    'given %s a second restore from one checkpoint loses an entity that it undid',
    (when) => {
      const { room, clients } = ordersRoom([at(20), at(0)]);
      const [client, other] = clients;
      const aimed = [];
      other.on('event', (name, { at }) => name === 'aimed' && aimed.push(at));
      const save = room.save();
      room.restore(save);
      room.run(3000);
      other.command('add');
      room.run(4000);
      client.link.loss = 1;
      if (when === 'before') client.command('aim', { at: 2, padding: [] });
      room.restore(save);
      room.run(10_000);
      client.link.loss = 0;
      // It is back, and shows the undone world until it has loaded the new one.
      room.runUntil(() => client.sync.replica.tick === undefined);
      if (when === 'after') client.command('aim', { at: 2, padding: [] });
      room.run(1000);
      expect([room.world.count(room.world.Marker), aimed]).toEqual([2, [0]]);
    },
  );

  it('is refused at once if it is too long, or if too many are waiting', () => {
    const { room, clients } = ordersRoom([at(0)]);
    expect(() => clients[0].command('say', { id: 0, padding: padding(3000) })).toThrow('longer than the 2048');
    for (const id of upTo(128)) clients[0].command('say', { id, padding: [] });
    expect(() => clients[0].command('add')).toThrow('128 commands are already waiting');
    room.run(5000);
    clients[0].command('say', { id: 128, padding: [] });
    room.run(500);
    expect([idsOf(clients[0], 1), room.counters.dropped.value]).toEqual([upTo(129), 0]);
  });
});

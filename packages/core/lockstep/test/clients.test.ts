import { describe, expect, it } from 'vitest';
import { scaled } from '../../../../test/support/scale.js';
import { ordersGame, ordersRoom, padding } from './support.js';

const IP_AND_UDP_BYTES = 28;

/** Draws at 60 Hz, and returns where the marker was in each frame. */
function draw(room, client, seconds) {
  return Array.from({ length: seconds * 60 }, () => {
    room.run(1000 / 60);
    return client.scene().Marker.x[1];
  });
}
const steps = (places) => places.slice(1).map((x, index) => x - places[index]);

describe('packets', () => {
  it.each([
    [undefined, 62, 20, 14_400],
    [{ packetBytes: 400, packetsPerSecond: 50 }, 400, 50, 171_200],
  ])(
    'are numbered, of one size and at one rate both ways, busy or idle: %o',
    (lockstep, bytes, rate, bitsPerSecond) => {
      const { room, clients } = ordersRoom([{ latencyMs: 20, jitterMs: 10, loss: 0.1 }], { lockstep });
      const [client] = clients;
      const [down, up] = [[], []];
      const note = (list, datagram, counterAt) =>
        list.push({
          bytes: datagram.length,
          number: datagram[counterAt] | (datagram[counterAt + 1] << 8),
          atMs: room.nowMs,
        });
      const { send } = client.up;
      room.onSend = (datagram) => note(down, datagram, 1);
      client.up.send = (packet, nowMs) => (note(up, packet.datagram, 3), send.call(client.up, packet, nowMs));

      client.chat('x'.repeat(300));
      client.command('say', { id: 1, padding: padding(1000) });
      room.run(20_000);
      for (const packets of [down, up]) {
        expect(new Set(packets.map((packet) => packet.bytes))).toEqual(new Set([bytes]));
        expect(new Set(steps(packets.map(({ number }) => number)))).toEqual(new Set([1]));
        expect(Math.abs(packets.length - 20 * rate)).toBeLessThanOrEqual(1);
        for (const gapMs of steps(packets.map(({ atMs }) => atMs)))
          expect(Math.abs(gapMs - 1000 / rate)).toBeLessThan(2.1);
      }
      expect((bytes + IP_AND_UDP_BYTES) * 8 * rate).toBe(bitsPerSecond);
      expect(client.heard).toHaveLength(1);
    },
  );

  it('go on past 65,536 ticks', () => {
    const { room, clients } = ordersRoom([{ latencyMs: 20, loss: 0.05 }], { tickRate: scaled(1000, 20) });
    room.runUntil(() => room.world.tick > 66_000, 4e6);
    clients[0].command('aim', { at: 1, padding: [] });
    const aimed = [];
    clients[0].on('event', (_, { at }) => aimed.push(at));
    room.run(1000);
    expect([aimed, clients[0].stats.corrections]).toEqual([[1], 0]);
  });
});

describe('the scene', () => {
  it('glides between ticks at an even pace', () => {
    const { room, clients } = ordersRoom([{ latencyMs: 25 }]);
    for (const step of steps(draw(room, clients[0], 5))) expect(step).toBeCloseTo(200 / 60, 1);
  });

  it('is seldom held up at 10% loss, and never goes back', () => {
    const { room, clients } = ordersRoom([{ latencyMs: 20, jitterMs: 10, loss: 0.1 }]);
    expect(Math.min(...steps(draw(room, clients[0], 120)))).toBeGreaterThanOrEqual(0);
    const { frames, extrapolatedFrames } = clients[0].stats;
    expect(extrapolatedFrames / frames).toBeLessThan(0.02);
  });

  it('is not held up by a player who is slow, nor by one who is gone', () => {
    const { room, clients } = ordersRoom([{ latencyMs: 25 }, { latencyMs: 400, loss: 0.3 }, {}]);
    clients[2].link.loss = 1;
    clients[1].command('say', { id: 1, padding: padding(300) });
    for (const step of steps(draw(room, clients[0], 10))) expect(step).toBeCloseTo(200 / 60, 1);
    expect(clients[0].heard).toHaveLength(1);
  });

  it('gives a new key to a new entity in an old slot, and each event once, to its audience alone', () => {
    const { room, clients } = ordersRoom([{}, {}]);
    const seen = clients.map(() => []);
    clients.forEach((client, index) => {
      for (const kind of ['spawn', 'despawn', 'event', 'drawn'])
        client.on(kind, (what) => seen[index].push(`${kind} ${what}`));
    });
    const key = clients[0].scene().key(1);
    for (const command of [['remove', { at: 1 }], ['add'], ['whisper']]) {
      clients[0].command(...command);
      draw(room, clients[0], 1);
    }
    expect(clients[0].scene().key(1)).not.toBe(key);
    expect(seen).toEqual([
      ['despawn 1', 'spawn 1', 'event whispered', 'drawn whispered'],
      ['despawn 1', 'spawn 1'],
    ]);
  });
});

describe('a client', () => {
  it("without the game's code holds its seat, follows the ticks and gives orders; given the code, it plays", () => {
    const { room, clients, join } = ordersRoom([{}]);
    const bare = join({ rules: false });
    room.run(90_000);
    bare.command('say', { id: 3, padding: [] });
    room.run(500);
    expect([bare.status, room.world.connected(2), bare.state().entities]).toEqual(['connected', true, []]);
    expect(room.world.tick - bare.state().tick).toBeLessThanOrEqual(1);
    expect(clients[0].heard).toMatchObject([{ by: 2, id: 3 }]);

    bare.useGame(ordersGame());
    room.run(1000);
    expect(bare.state().entities).toHaveLength(1);
  });

  it('goes on through a move with no load, after a pause of under 300 ms', () => {
    const { room, clients } = ordersRoom([{}, {}]);
    const ticks = [];
    clients[0].on('snapshot', (tick) => ticks.push({ tick, atMs: room.nowMs }));
    room.run(520);
    room.move();
    room.run(2000);
    expect(new Set(steps(ticks.map(({ tick }) => tick)))).toEqual(new Set([1]));
    expect(Math.max(...steps(ticks.map(({ atMs }) => atMs)))).toBeLessThan(300);
  });

  it('loads the world if it missed a restore and a move then meets it on the same tick of the lost timeline', () => {
    const { room, clients } = ordersRoom([{}, {}]);
    const [absent] = clients;
    const save = room.save();
    absent.command('say', { id: 1, padding: [] });
    room.run(3000);
    absent.link.loss = 1;
    const { newestTick } = absent.sync.replica;
    room.restore(save);
    room.runUntil(() => room.world.tick === newestTick);
    room.move();
    absent.link.loss = 0;
    absent.rejoin();
    room.run(4000);
    expect([absent.stats.corrections, absent.state().match.orders, room.world.match.orders]).toEqual([0, 1, 1]);
  });

  it('follows a restored match back to its earlier tick', () => {
    const { room, clients } = ordersRoom([{}]);
    const save = room.save();
    const resets = [];
    clients[0].on('reset', (tick) => resets.push(tick));
    room.run(20_000);
    room.restore(save);
    room.run(4000);
    expect(resets).toEqual([save.tick]);
    expect(Math.abs(room.world.Marker.x[1] - clients[0].scene().Marker.x[1])).toBeLessThan(40);
  });
});

// Cases that the seeded trials found. A seed leads elsewhere after any change, so each is set up here by hand.
import { defineGame, defineSchema, int } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { BitWriter, MalformedError } from '#core/wire';
import { MAX_HELD_ORDERS } from '../../lockstep/src/limits.js';
import { encodeSetup, FromClient, TurnReader } from '../../lockstep/src/turns.js';

const link = { latencyMs: 20 };
const lockstep = { tickRate: 10, lockstep: { delayMs: 150 } };

function playing(extra = {}) {
  const schema = { players: { min: 1, max: 2 }, maxEntities: 1, components: {}, commands: { add: {} } };
  const add = (w) => w.commands.forEach(({ player }) => w.player.sum[player]++);
  const game = defineGame(defineSchema({ ...schema, player: { sum: int(0, 99) }, ...extra }), { systems: [add] });
  const room = new TestRoom(game, { link });
  const [client, other] = [room.join(), room.join()];
  room.run(2000);
  return { room, client, other };
}
const sumsOf = (client) => client.state().players.map(({ sum }) => sum);

describe('a lockstep client', () => {
  it.each([
    ['comes to its tick by another way', () => {}],
    ['then moves before it is back', (room) => room.move()],
  ])('loads the world of a restored match that %s', (_, upset) => {
    const { room, client, other } = playing(lockstep);
    const save = room.save();
    other.command('add');
    room.run(1000);
    client.link.loss = 1;
    room.run(100);
    other.leave();
    room.restore(save);
    room.runUntil(() => room.world.tick === client.sync.replica.newestTick);
    upset(room);
    client.link.loss = 0;
    room.run(5000);
    expect([client.sync.replica.stepper.state.presence[2], sumsOf(client), client.stats.corrections]).toEqual([
      0,
      [0],
      0,
    ]);
  });

  it('asks again after rows that are malformed', () => {
    const { room, client, other } = playing(lockstep);
    const { replica } = client.sync;
    const rows = new BitWriter();
    rows.write(replica.newestTick, 32);
    replica.abandon();
    replica.request = { kind: FromClient.load, parts: [], rows: rows.bytes() };
    other.command('add');
    room.run(3000);
    expect(sumsOf(client)).toEqual([0, 1]);
  });

  it('refuses a setup that counts more waiting orders than a room holds', () => {
    const { layout } = playing(lockstep).room.simulation;
    const setup = { delayMs: 150, packetBytes: 62, packetsPerSecond: 20, tick: 1, hash: 0, applied: 0, pieces: [] };
    const read = (waiting) => new TurnReader(layout, encodeSetup(layout, { ...setup, waiting }));
    expect(read(MAX_HELD_ORDERS).setup.waiting).toBe(MAX_HELD_ORDERS);
    expect(() => read(MAX_HELD_ORDERS + 1)).toThrow(MalformedError);
  });
});

it('a count of commands that goes back makes a client send none twice', () => {
  const { room, client } = playing();
  for (let count = 0; count < 40; count++) client.command('add');
  room.run(1000);
  client.sync.commands.receiveCount(Uint8Array.of(1));
  client.command('add');
  room.run(1000);
  expect(sumsOf(client)).toEqual([41, 0]);
});

it("a newcomer who drops while the world still has their seat's last occupant keeps their commands", () => {
  const { room, other } = playing({ tickRate: 1 });
  const { tick } = room.world;
  room.runUntil(() => room.world.tick > tick);
  other.leave();
  const next = room.join({ link: {} });
  next.command('add');
  room.runUntil(() => room.instance.match.sync.commands[2]?.waiting.length === 1);
  expect(room.world.tick).toBe(tick + 1);
  next.link.loss = 1;
  room.instance.peerClosed(next.address);
  room.run(2000);
  next.link.loss = 0;
  room.run(6000);
  expect(sumsOf(next)).toEqual([0, 1]);
});

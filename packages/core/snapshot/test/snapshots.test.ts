import { array, defineGame, defineSchema, fixed, int, moving, text } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import drift from '../../../../examples/drift/rules.js';
import { scaled } from '../../../../test/support/scale.js';
import { churnGame, isInView } from './churn.js';
import { Truth } from './truth.js';

const [DRIFT, JITTER, STILL] = [0, 1, 2];
const FAR = { latencyMs: 50, loss: 0.05 };
const ids = (client) => client.state().entities.map(({ id }) => id);

function bytesPerSend(room, durationMs) {
  const { sentBytes, sentPackets } = room.counters;
  room.run(durationMs);
  return (room.counters.sentBytes - sentBytes) / (room.counters.sentPackets - sentPackets);
}

describe('convergence', () => {
  it.each([
    ['within', 40],
    ['just over', 200],
    ['far over', 600],
  ])('every value that a client holds is one the server had, %s budget', (_, crowd) => {
    for (let seed = 1; seed <= scaled(1, 20); seed++) {
      const link = { latencyMs: 40, jitterMs: 50, loss: 0.2, duplicates: 0.1 };
      const room = new TestRoom(churnGame, { seed, link, options: { crowd, calmAt: 360 } });
      const truth = new Truth(room);
      const alive = new Map();
      for (const spectator of [false, false, true, false]) {
        const client = room.join({ spectator });
        const known = new Set();
        alive.set(client, known);
        client.setInput({ steer: 1 });
        client.on('spawn', (entity) => expect(known.size).toBeLessThan(known.add(entity).size));
        client.on('despawn', (entity) => expect(known.delete(entity)).toBe(true));
        client.on('snapshot', (tick) => tick % 8 === 0 && expect(truth.falsehoods(client, 300)).toEqual([]));
        room.run(1200);
      }
      room.run(6000);

      for (const [client, known] of alive) {
        const w = room.world;
        const inView = [...w.query(w.Body)].filter(
          (entity) => client.player === 0 || isInView(w, client.player, entity),
        );
        expect(ids(client)).toEqual(inView);
        expect([...known].sort((a, b) => a - b)).toEqual(inView);
        expect(truth.falsehoods(client, 0)).toEqual([]);
      }
      expect(room.counters.dropped).toMatchObject({ value: 0, tag: 0 });
    }
  });

  it('clients who share their packets stay right as they drift apart and together', () => {
    const game = defineGame(churnGame.schema, { systems: churnGame.rules.systems });
    for (let seed = 1; seed <= scaled(1, 20); seed++) {
      const room = new TestRoom(game, { seed, options: { crowd: 90, calmAt: 300 } });
      const truth = new Truth(room);
      for (let index = 0; index < 8; index++) {
        const client = room.join({ spectator: index > 2, link: { latencyMs: index % 2 === 0 ? 10 : 90, loss: 0.1 } });
        client.on('snapshot', (tick) => tick % 5 === 0 && expect(truth.falsehoods(client, 30)).toEqual([]));
        room.clients.forEach((other) => (other.backlogBytes = other === room.clients[index - 3] ? 2000 : 0));
        room.run(400);
      }
      for (const client of room.clients) client.backlogBytes = 0;
      room.run(3000);
      for (const client of room.clients) {
        expect(ids(client)).toEqual([...room.world.query(room.world.Body)]);
        expect(truth.falsehoods(client, 0)).toEqual([]);
      }
    }
  });

  it('a world of 2,000 entities arrives in datagrams of at most 1,150 bytes', () => {
    const room = new TestRoom(drift, { options: { rocks: 2000, motion: STILL }, link: FAR });
    const truth = new Truth(room);
    const note = room.onSend;
    room.onSend = (datagram, to) => {
      expect(datagram.length).toBeLessThanOrEqual(1150);
      note(datagram, to);
    };
    room.join();
    room.run(500);
    const late = room.join();
    room.run(2000);
    expect(ids(late)).toHaveLength(2000);
    expect(truth.falsehoods(late, 0)).toEqual([]);
  });

  it('an entity that lay still for 40,000 ticks is seen to move, past 65,536 ticks and packets', () => {
    const schema = defineSchema({
      players: { min: 1, max: 1 },
      maxEntities: 1,
      components: { Stone: { x: moving(fixed(0, 999, 0.1)) } },
    });
    const roll = (w) => {
      for (const stone of w.query(w.Stone))
        if (Math.abs(w.tick - 25_450) <= 50 || Math.abs(w.tick - 65_550) <= 50) w.Stone.x[stone] += 1;
    };
    const room = new TestRoom(defineGame(schema, { start: (w) => w.spawn({ Stone: {} }), systems: [roll] }), {
      link: { loss: 0.02 },
    });
    const client = room.join();
    room.runUntil(() => room.world.tick >= 65_700, 2_000_000);
    expect(room.counters.sentPackets).toBeGreaterThan(65_536);
    expect(client.state().tick).toBeGreaterThan(65_690);
    expect(client.state().entities[0].components.Stone.x).toBeCloseTo(202, 0);
    expect(room.counters.inputsMissed).toBeLessThan(10);
  });

  it('gives every one of 10,000 rocks its turn, far over budget', () => {
    const room = new TestRoom(drift, { options: { rocks: 10_000, motion: DRIFT } });
    const client = room.join();
    room.run(4000);
    let spawns = 0;
    client.on('spawn', () => spawns++);
    room.run(4000);
    // In those 240 ticks each rock was replaced twice.
    expect(spawns).toBeGreaterThan(19_800);
    expect(spawns).toBeLessThan(20_200);
  });

  it('brings a late joiner a 128 by 128 grid, and a text larger than a datagram only ever whole', () => {
    const match = { tiles: array(int(0, 15), 128 * 128), story: text(5000) };
    const schema = defineSchema({ players: { min: 1, max: 2 }, maxEntities: 1, match, components: {} });
    const story = (tick) => `${tick % 10}`.repeat(4000);
    const game = defineGame(schema, {
      start(w) {
        for (let tile = 0; tile < w.match.tiles.length; tile++) w.match.tiles[tile] = w.randomInt(0, 15);
      },
      systems: [
        (w) => {
          if (w.tick < 400) w.match.tiles[w.randomInt(0, 128 * 128 - 1)] = w.randomInt(0, 15);
          if (w.tick % 101 === 1 && w.tick < 400) w.match.story = story(w.tick);
        },
      ],
    });
    const room = new TestRoom(game, { link: FAR });
    room.join();
    room.run(2000);
    const late = room.join();
    late.on('snapshot', (tick) => tick % 4 === 0 && expect(late.state().match.story).toMatch(/^(?:(\d)\1{3999})?$/));
    room.run(6000);
    expect(late.state().match).toEqual({ tiles: Array.from(room.world.match.tiles), story: story(304) });
    expect(bytesPerSend(room, 1000)).toBeLessThan(30);
  });
});

describe('bytes', () => {
  it.each([
    ['DRIFT with no delay', DRIFT, {}, 130],
    ['DRIFT', DRIFT, FAR, 280],
    ['JITTER', JITTER, FAR, 620],
    ['STILL', STILL, FAR, 80],
  ])('200 rocks, %s', (_, motion, link, mostBytes) => {
    const room = new TestRoom(drift, { options: { rocks: 200, motion }, link });
    room.join();
    room.run(2000);
    expect(bytesPerSend(room, 6000)).toBeLessThanOrEqual(mostBytes);
  });

  it('a fixed position on a straight line costs under 2 bits a tick, at any speed', () => {
    const coordinate = moving(fixed(-30_000, 30_000, 0.01));
    const speed = fixed(-900, 900, 0.001);
    const components = { Position: { x: coordinate, y: coordinate }, Speed: { x: speed, y: speed } };
    const anySpeed = (w) => (w.random() * 2 - 1) * w.random() * w.random() * 900;
    const game = defineGame(defineSchema({ players: { min: 1, max: 1 }, maxEntities: 200, components }), {
      start(w) {
        while (w.spawn({ Position: {}, Speed: { x: anySpeed(w), y: anySpeed(w) } }));
      },
      systems: [
        (w) => {
          for (const entity of w.query(w.Speed))
            for (const axis of ['x', 'y']) w.Position[axis][entity] += w.Speed[axis][entity] * w.dt;
        },
      ],
    });
    const room = new TestRoom(game, { link: FAR });
    const truth = new Truth(room);
    const client = room.join();
    room.run(2000);
    expect((bytesPerSend(room, 10_000) * 8) / 200).toBeLessThan(2);
    expect(truth.falsehoods(client, 0)).toEqual([]);
  });

  it("keeps to a game's budget, and to less under loss, which the client reports as congestion", () => {
    const game = defineGame({ ...drift.schema, bytesPerSecond: 18_000 }, drift.rules);
    const room = new TestRoom(game, { options: { rocks: 1000, motion: JITTER } });
    const client = room.join();
    const congestion = [];
    client.on('congestion', (congested) => congestion.push(congested));
    room.run(1000);
    expect(bytesPerSend(room, 2000)).toSatisfy((bytes) => bytes > 280 && bytes <= 300);
    client.link.loss = 0.25;
    room.run(5000);
    expect(bytesPerSend(room, 2000)).toBeLessThan(200);
    client.link.loss = 0;
    room.run(8000);
    expect(bytesPerSend(room, 1000)).toBeGreaterThan(280);
    expect(congestion).toEqual([true, false]);
  });
});

describe('visibility', () => {
  it('tells leaving the view from dying', () => {
    const schema = defineSchema({
      players: { min: 1, max: 1 },
      maxEntities: 4,
      components: { Thing: { kind: int(0, 1) } },
    });
    const room = new TestRoom(
      defineGame(schema, {
        start: (w) => [0, 1].forEach((kind) => w.spawn({ Thing: { kind } })),
        systems: [(w) => w.tick === 30 && w.despawn(1)],
        interest: (w, _, see) => [...w.query(w.Thing)].forEach((thing) => (thing === 1 || w.tick < 60) && see(thing)),
      }),
    );
    const told = [];
    room.join().on('despawn', (...what) => told.push(what));
    room.run(1500);
    expect(told).toEqual([
      [1, 'destroyed'],
      [2, 'out-of-view'],
    ]);
  });

  it('sends not a byte more when only hidden things change', () => {
    const sizes = (calm) => {
      const room = new TestRoom(churnGame, { options: { calmAt: 30 } });
      const watcher = room.join();
      const other = room.join();
      room.run(2000);
      const sent = [];
      room.onSend = (datagram, to) => to.port === watcher.address.port && sent.push(datagram.length);
      for (let round = 1; round <= 20; round++) {
        const w = room.world;
        if (!calm) {
          w.match.plan = round;
          w.player.hand[other.player][0] = round;
          for (const entity of w.query(w.Body)) {
            w.Drive.spin[entity] = round / 100;
            if (!isInView(w, watcher.player, entity)) w.Body.x[entity] = round;
            if (w.owner(entity) !== watcher.player) w.add(entity, { Secret: { code: round } });
          }
        }
        room.run(50);
      }
      return sent;
    };
    expect(sizes(false)).toEqual(sizes(true));
  });
});

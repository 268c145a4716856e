// Seeded rooms in which most entities lie still, so that one update which a client misses stays missing.
import { defineGame, defineSchema, entityRef, fixed, int, moving, ownerOnly, serverOnly } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { expect, it } from 'vitest';
import { Chance } from '../../../../test/stress/chance.js';
import { scaled } from '../../../../test/support/scale.js';
import { Truth } from './truth.js';

const SEATS = 8;
const MAX_SETTLING_MS = 20_000;

function yardGame(rates, population) {
  const schema = defineSchema({
    ...rates,
    players: { min: 1, max: SEATS },
    maxEntities: population + 100,
    // A test sets it.
    match: serverOnly({ changesPerTick: int(0, 999) }),
    components: {
      Body: { x: moving(fixed(-500, 500, 0.1)), size: int(0, 9999) },
      Drive: serverOnly({ vx: fixed(-2, 2, 0.01) }),
      Look: { friend: entityRef(), ...ownerOnly({ fuel: int(0, 99) }) },
      Secret: ownerOnly({ code: int(0, 9999) }),
    },
  });
  const spawn = (w) => w.spawn({ Body: { x: w.randomInt(-400, 400), size: w.randomInt(0, 9999) } });
  const anyEntity = (w) => w.randomInt(1, population + 8);
  const anyPlayer = (w) => w.players()[w.randomInt(0, SEATS)] ?? 0;
  const changes = [
    (w) => w.count(w.Body) < population + 8 && spawn(w),
    (w, entity) => w.despawn(entity),
    (w, entity) => (w.Body.size[entity] = w.randomInt(0, 9999)),
    (w, entity) => (w.Body.x[entity] += 3),
    (w, entity) => w.teleported(entity),
    (w, entity) => w.add(entity, { Drive: { vx: w.random() * 4 - 2 } }),
    (w, entity) => w.add(entity, { Look: { friend: anyEntity(w), fuel: w.randomInt(0, 99) } }),
    (w, entity) => w.remove(entity, w.Look),
    (w, entity) => w.setOwner(entity, w.randomInt(0, 3) === 0 ? anyPlayer(w) : 0),
    (w) => w.count(w.Secret) < 2 && w.spawn({ Secret: { code: w.randomInt(0, 9999) } }, anyPlayer(w)),
  ];

  function change(w) {
    for (let left = w.match.changesPerTick; left > 0; left--)
      changes[w.randomInt(0, changes.length - 1)](w, anyEntity(w));
    for (const entity of [...w.query(w.Drive)]) {
      w.Body.x[entity] += w.Drive.vx[entity];
      if (w.randomInt(0, 5) === 0) w.remove(entity, w.Drive);
    }
  }
  return defineGame(schema, {
    start(w) {
      for (let count = 0; count < population; count++) spawn(w);
    },
    // What a leaver owned stays, as nobody's.
    leave() {},
    systems: [change],
  });
}

/** Upsets a room and its links, lets them settle, and checks every client. Returns the longest baseline stride seen. */
function trial(seed, { rates, population, clientCount, upsetCount, warmUpMs }) {
  const chance = new Chance(seed);
  const room = new TestRoom(yardGame(chance.pick(rates), population), { seed });
  const truth = new Truth(room);
  const sendMs = 1000 / room.simulation.layout.sendRate;
  const leavers = new Set();
  const present = () => room.clients.filter((client) => !leavers.has(client));
  const malformed = [];
  let longestStride = 1;

  function join(spectator) {
    const link = { latencyMs: chance.pick([0, 25, 50, 100, 150]), jitterMs: chance.pick([0, 0, 0, 80]) };
    const client = room.join({ spectator, link, rules: false });
    // A session drops a packet that it cannot read, and the room may then heal the fault unseen.
    const replica = client.sync.entities;
    const read = replica.read.bind(replica);
    replica.read = (...packet) => {
      try {
        read(...packet);
      } catch (error) {
        malformed.push(error.message);
        throw error;
      }
    };
  }

  function briefly(object, name, value) {
    const before = object[name];
    object[name] = value;
    room.run(sendMs * chance.pick([1, 1, 2, 3, 12]));
    object[name] = before;
  }
  const upsets = [
    [4, (client) => briefly(client.link, 'loss', 1)],
    [4, (client) => (client.link.loss = chance.pick([0, 0.1, 0.4]))],
    [2, (client) => briefly(client, 'backlogBytes', 2000)],
    [2, () => briefly(room.world.match, 'changesPerTick', 40)],
    [2, (client) => client.rejoin()],
    [1, (client) => (leavers.add(client), client.leave(), join(client.player === 0))],
    [0.5, () => room.move()],
  ];

  for (let index = 0; index < clientCount; index++) join(index >= Math.min(SEATS / 2, clientCount / 2));
  room.run(warmUpMs);
  room.world.match.changesPerTick = 2;
  for (let upset = 0; upset < upsetCount; upset++) {
    room.run(sendMs * chance.below(6));
    longestStride = Math.max(longestStride, room.instance.match.sync.entities.baselineStride);
    chance.weighted(upsets)(chance.pick(present()));
  }

  room.world.match.changesPerTick = 0;
  for (const { link } of present()) link.loss = 0;
  room.runUntil(() => room.world.count(room.world.Drive) === 0);
  const differences = (client) => {
    const w = room.world;
    const secrets = [...w.query(w.Secret)].filter((entity) => client.player !== 0 && w.owner(entity) === client.player);
    const missing = new Set([...w.query(w.Body), ...secrets]);
    for (const { id } of client.state().entities) missing.delete(id);
    return [...missing, ...truth.falsehoods(client, 0)];
  };
  let lagging = present();
  for (const endMs = room.nowMs + MAX_SETTLING_MS; lagging.length > 0 && room.nowMs < endMs;) {
    room.run(10 * sendMs);
    lagging = lagging.filter((client) => differences(client).length > 0);
  }
  expect({ seed, malformed, wrong: lagging.flatMap(differences).slice(0, 3) }).toEqual({
    seed,
    malformed: [],
    wrong: [],
  });
  return longestStride;
}

it('24 clients, most of whom share their packets, all come to agree with the room', () => {
  const rates = [
    { tickRate: 20 },
    { tickRate: 20, bytesPerSecond: 2000 },
    { tickRate: 30, sendRate: 10, bytesPerSecond: 1200 },
    // Each tick is sent twice.
    { tickRate: 2 },
  ];
  const strides = [];
  for (let seed = 1; seed <= scaled(3, 300); seed++)
    strides.push(trial(seed, { rates, population: 30, clientCount: 24, upsetCount: 30, warmUpMs: 1500 }));
  expect(strides.filter((stride) => stride > 1).length).toBeGreaterThan(strides.length / 2);
});

it('the few changes in a still world of 2,200 entities reach every client', () => {
  const rates = [{ tickRate: 20 }, { tickRate: 30, sendRate: 15 }];
  for (let seed = 1; seed <= scaled(1, 100); seed++)
    trial(seed, { rates, population: 2200, clientCount: 3, upsetCount: 20, warmUpMs: 2000 });
});

// Lockstep at its full size: four armies of 125 at war, on the default packets.
import { describe, expect, it } from 'vitest';
import { seededRandom } from '#core/sim';
import { TestRoom } from '#sdk/testing';
import { keepOf, rollOf, trainingRefusal, troopsOf } from '../../../../apps/games/siege/realm.js';
import siege from '../../../../apps/games/siege/rules.js';
import { scaled } from '../../../../test/support/scale.js';
import { afterEachStep } from './support.js';

const LINK = { latencyMs: 20, jitterMs: 5, loss: 0.1 };
/** The long form prints the figures that the docs give. */
const report = scaled(
  () => {},
  (figures) => console.log(JSON.stringify(figures)),
);

/** `state().tick` would copy 500 troops at every step of a wait. */
const tickOf = (client) => client.sync.newest().tick;

/** An order a second. It keeps its army near full strength, and sends parts of it to skirmish around the middle. */
const skirmisher = ({ player, command, random }) => {
  let nextTick = 0;
  let turn = 0;
  return (w) => {
    if (w.tick < nextTick || !keepOf(w, player)) return;
    nextTick = (nextTick || w.tick + random() * 20) + 20;
    const kind = Math.floor(random() * 3);
    const place = () => 1400 + random() * 1300;
    if (!w.Realm.ready[keepOf(w, player)]) command('ready', { ready: 1 });
    else if (turn++ % 12 === 0)
      command('select', {
        roll: rollOf(
          w,
          troopsOf(w, player).filter(() => random() < 0.025),
        ),
      });
    else if (!trainingRefusal(w, keepOf(w, player), kind)) command('train', { kind });
    else command('attack', { x: place(), y: place(), target: 0 });
  };
};

/** `rules` says which players run the match themselves. The others, to save time, look at the room's world. */
function war(seed = 1, rules = [true, false, false, false]) {
  const room = new TestRoom(siege, {
    seed,
    link: LINK,
    holdStart: true,
    options: { army: 125, riches: 10, minutes: 60 },
  });
  const roomHashes = [];
  const copies = new Map();
  afterEachStep((simulation) => {
    const { tick } = simulation.state;
    if (simulation === room.simulation) roomHashes[tick] = simulation.hash();
    else {
      if (!copies.has(simulation)) copies.set(simulation, { simulation, wrongTicks: 0 });
      const copy = copies.get(simulation);
      copy.sound = simulation.hash() === roomHashes[tick];
      if (!copy.sound) copy.wrongTicks++;
    }
  });
  const clients = rules.map((rules) => room.join({ rules, bot: rules ? skirmisher : undefined }));
  for (const client of clients.filter((_, index) => !rules[index])) {
    const think = skirmisher({
      player: client.player,
      command: client.command.bind(client),
      random: seededRandom(client.player),
    });
    client.on('snapshot', () => think(room.world));
  }
  room.run(2000);
  room.start();
  return { room, clients, copies: () => [...copies.values()] };
}

it("after half an hour at 10% loss, every client has the room's hash and agrees on every death", () => {
  const seconds = scaled(60, 1800);
  const { room, clients, copies } = war(1, [true, true, true, true]);
  const deaths = [[], ...clients.map(() => [])];
  const fell = room.simulation.layout.events.find(({ name }) => name === 'fell').index;
  let troopTicks = 0;
  afterEachStep((simulation) => {
    if (simulation !== room.simulation) return;
    troopTicks += room.world.count(room.world.Troop);
    for (const { type, values } of simulation.events) if (type === fell) deaths[0].push(values);
  });
  clients.forEach((client) =>
    client.on('event', (name, values) => name === 'fell' && deaths[client.player].push(values)),
  );
  room.run(seconds * 1000);
  const lastTick = room.world.tick;
  room.instance.suspend();
  room.runUntil(() => clients.every((client) => tickOf(client) === lastTick));

  const orders = [...room.simulation.state.commandCount.subarray(1)];
  report({ lastTick, deaths: deaths[0].length, troops: troopTicks / lastTick, orders });
  expect(lastTick).toBeGreaterThanOrEqual(seconds * 20 - 1);
  expect(troopTicks / lastTick).toBeGreaterThan(480);
  expect(Math.min(...orders)).toBeGreaterThan(seconds - 5);
  expect(deaths[0].length).toBeGreaterThan(seconds / 4);
  expect(copies().map(({ simulation, wrongTicks }) => [simulation.hash(), wrongTicks])).toEqual(
    clients.map(() => [room.simulation.hash(), 0]),
  );
  for (const client of clients) expect(deaths[client.player]).toEqual(deaths[0]);
});

describe('a damaged client', () => {
  const troops = (w) => [...w.query(w.Troop)];
  const DAMAGE = {
    'one troop wounded': ({ world: w }) => w.Body.health[troops(w)[7]]--,
    'an army sent elsewhere': ({ world: w }) => troopsOf(w, 2).forEach((troop) => (w.Troop.goalX[troop] = 128)),
    'every troop moved': ({ world: w }) => troops(w).forEach((troop) => (w.Position.x[troop] += 100)),
    'every entity gone': ({ state }) => state.clear(),
    'the random generator and a score': ({ state, world: w }) => (state.random[0]++, (w.player.score[3] += 9)),
    'a value that makes the rules throw': ({ world: w }) => (w.Body.kind[troops(w)[0]] = NaN),
  };

  it.each(scaled([1], [1, 2, 3, 4, 5]))('is repaired within 15 s, in packets of the same size: seed %i', (seed) => {
    const { room, clients, copies } = war(seed);
    room.run(scaled(30_000, seed * 120_000));
    const sizes = new Set();
    room.onSend = ({ length }) => sizes.add(length);
    const [copy] = copies();
    const repairMs = {};
    for (const [name, damage] of Object.entries(DAMAGE)) {
      const { corrections } = clients[0].stats;
      const damagedMs = room.nowMs;
      damage(copy.simulation);
      room.runUntil(() => clients[0].stats.corrections > corrections && copy.sound);
      repairMs[name] = Math.round(room.nowMs - damagedMs);
      expect(repairMs[name], name).toBeLessThan(15_000);

      const { wrongTicks } = copy;
      room.run(2000);
      expect(copy.wrongTicks, name).toBe(wrongTicks);
      expect(room.world.tick - tickOf(clients[0]), name).toBeLessThan(6);
    }
    report(repairMs);
    expect(sizes).toEqual(new Set([62]));
  });
});

describe('a player who rejoins', () => {
  function rejoin(prepare) {
    const { room, clients, copies } = war();
    room.run(10_000);
    clients[0].link.loss = 1;
    room.run(8000);
    clients[0].link.loss = 0.1;
    prepare?.(room, clients[0]);
    const rejoinedMs = room.nowMs;
    clients[0].rejoin();
    room.runUntil(() => room.world.tick - tickOf(clients[0]) < 5);
    const ms = room.nowMs - rejoinedMs;
    room.run(3000);
    expect(copies()).toMatchObject([{ sound: true, wrongTicks: 0 }]);
    report({ rejoinMs: Math.round(ms) });
    return ms;
  }

  it('gets 500 troops and has caught up within 2 s on a fast link', () => {
    expect(rejoin()).toBeLessThan(2000);
  });

  it('does so on a link of 14,400 bit/s too, which drops what it cannot queue', () => {
    const modem = (room, client) => {
      const { send } = client.down;
      let freeMs = 0;
      client.down.send = (datagram, nowMs) => {
        if (freeMs - nowMs > 700) return;
        freeMs = Math.max(freeMs, nowMs) + ((datagram.length + 28) * 8) / 14.4;
        send.call(client.down, datagram, freeMs);
      };
    };
    expect(rejoin(modem)).toBeLessThan(15_000);
  });
});

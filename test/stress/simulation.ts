// One seed of a room's life: members and links come and go, and the match moves and is restored. Then all must agree.
import assert from 'node:assert/strict';
import { TestRoom } from 'roomkeep/testing';
import { verifyReplay } from '#core/record';
import { copyState } from '#core/session';
import { KEPT_RUNS, MAX_DATAGRAM_BYTES } from '#core/wire';
import { BEAT_TICKS, isInView, LOCKSTEP_LINK, lockstepGame, snapshotGame } from './games.js';

const RATES = [
  { tickRate: 2 },
  { tickRate: 8 },
  { tickRate: 12, sendRate: 6 },
  // Too little for the larger crowds.
  { tickRate: 10, bytesPerSecond: 1000 },
];
const GAMES = [
  ...RATES.flatMap((rates) => [snapshotGame(rates, true), snapshotGame(rates, false)]),
  snapshotGame(RATES[1], true, true),
  snapshotGame(RATES[3], false, true),
  lockstepGame,
  lockstepGame,
  lockstepGame,
];
const UPSETS = 20;
const MAX_UPSET_GAP_MS = 700;
const CONVERGE_MS = 30_000;
/** One is kept for the latecomer who calms the world. */
const MAX_MEMBERS = 3;

export function simulateRoom(chance) {
  const game = chance.pick(GAMES);
  const lockstep = game.schema.lockstep && LOCKSTEP_LINK;
  const room = new TestRoom(game, { seed: chance.below(1e6), options: { crowd: chance.pick([4, 8, 20]) }, lockstep });
  const mayHold = watchServer(room, game);
  const present = () => room.clients.filter(({ status }) => status !== 'closed');
  const seated = () => present().filter(({ member }) => room.seats.room.members.some(({ id }) => id === member.id));
  const saves = [];
  let runCount = 1;

  const step = room.step.bind(room);
  let steps = 0;
  room.step = (endMs) => {
    assert(++steps < 1000 + room.nowMs, 'a timer spins');
    step(endMs);
  };

  const anyLink = () => ({
    latencyMs: chance.pick([0, 30, 150]),
    jitterMs: chance.pick([0, 30, 400]),
    loss: chance.pick([0, 0, 0.1, 0.4]),
    duplicates: chance.pick([0, 0.2]),
  });
  const join = (options) => {
    const client = Object.assign(room.join(options), { said: 0, jumps: 0, draws: !lockstep && chance.below(4) === 0 });
    const known = new Set();
    client.on('fault', assert.ifError);
    client.on('spawn', (entity) => assert(!known.has(entity) && known.add(entity), 'an entity spawned twice'));
    client.on('despawn', (entity) => assert(known.delete(entity), 'an unknown entity despawned'));
    followBeats(client, () => runCount);
    client.on('snapshot', () => lockstep || chance.below(3) > 0 || mayHold(client));
    return Object.assign(client, { known });
  };
  const play = (client) => {
    if (client.player === 0) return;
    for (let count = chance.below(3); count > 0; count--) client.command('say', { count: client.said++ });
    const target = chance.pick(client.state().entities);
    // While a scene is on show, a number means what was drawn under it.
    if (target && !client.draws) client.command('aim', { at: target.id, born: target.components.Body.born });
    if (lockstep) return;
    client.setInput({ jump: true });
    client.setInput({ steer: chance.below(7) - 3 });
    client.jumps++;
    if (!client.draws) return;
    const w = client.scene();
    const drawn = chance.pick([...w.query(w.Body)]);
    if (drawn) client.command('aim', { at: drawn, born: w.Body.born[drawn] });
  };
  const newcomer = () => {
    if (seated().length < MAX_MEMBERS)
      join({ link: anyLink(), spectator: chance.below(5) === 0, rules: Boolean(lockstep) || chance.below(3) === 0 });
  };
  const save = () => saves.push(room.save());
  const upsets = [
    ...[newcomer, newcomer, newcomer, save, save],
    (client) => client?.leave(),
    (client) => client && (room.kick(client), newcomer()),
    (client) => client && Object.assign(client.link, anyLink()),
    (client) => client && (client.link.loss = 1),
    (client) => client && (client.backlogBytes = 2000 - client.backlogBytes),
    (client) => client?.changeAddress(),
    (client) => client?.rejoin(),
    (client) => client && room.instance.peerClosed(client.address),
    () => {
      room.move();
      runCount++;
      saves.length = 0;
    },
    () => {
      // The newest checkpoint may be torn, and the one before it is then used.
      if (saves.length > 1 && chance.below(3) === 0) saves.pop();
      if (saves.length === 0) return;
      room.restore(saves.at(-1));
      runCount++;
    },
  ];
  const checkRoom = () => {
    const { world: w, counters, instance } = room;
    assert.deepEqual([room.end, counters.dropped.value], [undefined, 0]);
    for (const { member, player, jumps } of room.clients) {
      if (player === 0 || !instance.match.hasJoined(member)) continue;
      assert(!w.player.muddled[player], 'a command was lost, doubled or out of order');
      assert(!w.player.misaimed[player], 'a command named another entity than its player meant');
      assert(w.player.jumps[player] <= jumps, 'a press was doubled');
    }
  };

  newcomer();
  newcomer();
  for (let upset = 0; upset < UPSETS; upset++) {
    room.run(chance.below(MAX_UPSET_GAP_MS));
    present().forEach(play);
    checkRoom();
    chance.pick(upsets)(chance.pick(seated()));
  }

  for (const client of present()) {
    Object.assign(client.link, { latencyMs: 10, jitterMs: 0, loss: 0 });
    client.backlogBytes = 0;
    if (!lockstep) client.setInput({});
  }
  join().command('calm');
  for (const endMs = room.nowMs + CONVERGE_MS; ;) {
    room.run(500);
    checkRoom();
    const lagging = room.world.match.calm ? present().find((client) => difference(room, game, client)) : present()[0];
    if (!lagging) break;
    if (room.nowMs > endMs) assert.fail(`player ${lagging.player} never agrees: ${difference(room, game, lagging)}`);
  }
  if (lockstep) for (const { stats } of room.clients) assert(stats.corrections === 0, 'a sound client was repaired');

  room.close();
  const verdict = verifyReplay(room.replay(), () => game);
  assert(verdict.ok && verdict.info.lastTick === room.world.tick, verdict.message);
  return 1;
}

/** Each beat must follow the last one, or the tick of a `reset`. */
function followBeats(client, runCount) {
  let [firstBeat, ticketRun, seenRuns, lostTrack] = [Infinity, runCount(), 0, false];
  client.on('gap', () => assert.fail('a few events made a gap'));
  // A snapshot is of the run that gave the connection its ticket, however late it comes.
  const rejoin = client.rejoin.bind(client);
  client.rejoin = () => ((ticketRun = runCount()), rejoin());
  client.on('snapshot', () => (seenRuns = ticketRun));
  client.on('reset', (tick) => {
    // After more runs than a match remembers, a reset may go back further than the match did.
    const mayOvershoot = runCount() - seenRuns >= KEPT_RUNS;
    lostTrack ||= mayOvershoot || tick < firstBeat;
    client.heardBeforeReset = mayOvershoot ? (client.heardBeforeReset ?? client.lastBeat) : undefined;
    client.lastBeat &&= Math.min(client.lastBeat, tick - (tick % BEAT_TICKS));
  });
  client.on('event', (_, { tick }) => {
    assert(tick > (client.lastBeat ?? 0), 'an event came twice or out of order');
    assert(client.lastBeat === undefined || lostTrack || tick === client.lastBeat + BEAT_TICKS, 'an event was lost');
    [client.lastBeat, firstBeat, lostTrack] = [tick, Math.min(firstBeat, tick), false];
    client.heardBeforeReset = undefined;
  });
}

const isShown = (game, w, player, entity) => !game.rules.interest || player === 0 || isInView(w, player, entity);

/** Notes what each viewer might be sent. Returns a check that a client holds nothing else. */
function watchServer(room, game) {
  const viewersOf = new Map();
  const keyOf = (id, owner, x, zone, load) => `${id} ${owner} ${x} ${zone} ${load}`;
  let [notedRun, notedTick] = [undefined, 0];
  room.onSend = (datagram) => {
    const { world: w, instance } = room;
    assert(datagram.length <= MAX_DATAGRAM_BYTES);
    if (game.schema.lockstep || (notedRun === instance && notedTick === w.tick)) return;
    [notedRun, notedTick] = [instance, w.tick];
    for (const id of w.query(w.Body)) {
      const key = keyOf(id, w.owner(id), w.Body.x[id], w.Body.zone[id], w.has(id, w.Cargo) ? w.Cargo.load[id] : -1);
      let viewers = viewersOf.get(key);
      for (let player = 0; player <= MAX_MEMBERS + 1; player++)
        if (isShown(game, w, player, id)) viewers |= 1 << player;
      viewersOf.set(key, viewers);
    }
  };
  return (client) => {
    for (const { id, owner, components } of client.state().entities) {
      const key = keyOf(id, owner, components.Body.x, components.Body.zone, components.Cargo?.load ?? -1);
      if (!((viewersOf.get(key) >> client.player) & 1)) assert.fail(`player ${client.player} may not hold ${key}`);
    }
  };
}

/** How a client differs from the room, if it does. */
function difference(room, game, client) {
  const { world: w, simulation, instance } = room;
  if (client.status !== 'connected') return 'it is not connected';
  if (client.player !== 0 && w.player.said[client.player] !== client.said) return 'a command is missing';
  const hasLastBeat = (client.lastBeat ?? w.match.lastBeat) === w.match.lastBeat;
  if (!hasLastBeat && !(client.heardBeforeReset >= w.match.lastBeat)) return 'an event is missing';
  if (!client.hasAllRows) return 'it does not know that it has all of the rows';
  const roster = instance.match.roster.entries().sort((a, b) => a.id - b.id);
  const [held, truth] = [client.state(), copyState({ state: simulation.state }, client.player, roster)];
  truth.entities = truth.entities.filter(({ id }) => isShown(game, w, client.player, id));
  if (client.known.size !== truth.entities.length) return 'a spawn or a despawn is missing';
  // A `fixed` field of another's entity is right to within its step.
  truth.entities.forEach(({ components: { Body } }, index) => {
    const y = held.entities[index]?.components.Body.y;
    if (Math.abs(y - Body.y) <= 0.1) Body.y = y;
  });
  const [has, should] = [
    { ...held, roster: client.roster() },
    { ...truth, tick: held.tick, roster },
  ].map((state) => JSON.stringify(state));
  return has === should ? undefined : `it has\n${has}\nand not\n${should}`;
}

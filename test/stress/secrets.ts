// Two matches that differ only in what one player may not know must send that player the very same datagrams.
// No public field is `moving`, since the code for those is fitted to how all entities move, seen or not.
import assert from 'node:assert/strict';
import {
  array,
  defineGame,
  defineSchema,
  entityRef,
  int,
  moving,
  ownerOnly,
  predictedByAll,
  serverOnly,
  teamOnly,
  text,
} from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { Chance } from './chance.js';

const UPSETS = 24;
const MAX_UPSET_GAP_MS = 500;
const SEATS = 4;
const value = int(0, 999);

const schemaOf = (rates) =>
  defineSchema({
    ...rates,
    players: { min: 1, max: SEATS },
    teams: { count: 2 },
    shareInputs: true,
    maxEntities: 12,
    match: { clock: int(0, 9999), ...serverOnly({ deck: array(value, 4) }) },
    player: { ...teamOnly({ plan: array(value, 3), motto: text(4) }), ...ownerOnly({ hand: array(value, 5) }) },
    input: { open: value, target: entityRef(), ...teamOnly({ signal: value }), ...ownerOnly({ aim: value }) },
    components: {
      Unit: {
        x: int(0, 9999),
        cover: int(0, 1),
        load: value,
        ...teamOnly({ ammo: value }),
        ...ownerOnly({ fuel: moving(value) }),
      },
      Mine: teamOnly({ fuse: value }),
      Ball: predictedByAll({ spin: value }),
    },
    events: { noise: { word: value } },
  });

/**
 * Whatever the observer may not know on a tick has `salt` in it. `observer` gives their player, or 0 before they join.
 * `noteTargets` is told what the players point at.
 */
function gameOf(schema, salt, observer, noteTargets) {
  const isAlly = (w, player) => observer() !== 0 && player !== 0 && w.team(player) === w.team(observer());
  const isInView = (w, player, unit) =>
    w.owner(unit) === player || (w.has(unit, w.Unit) && w.Unit.cover[unit] === 0) || w.has(unit, w.Mine);
  const word = (w, mayKnow, index = 0) =>
    (mayKnow ? (w.tick >> 2) + index : ((w.tick >> salt) + index) * salt * (index < 2 * salt)) % 1000;

  function shuffle(w) {
    const anyone = () => w.players()[w.randomInt(0, SEATS)] ?? 0;
    w.match.clock = w.tick;
    while (w.count(w.Unit) < 7) w.spawn({ Unit: {} }, anyone());
    while (w.count(w.Mine) < 2) w.spawn({ Mine: {} }, anyone());
    for (const entity of [...w.query(w.Unit), ...w.query(w.Mine)]) {
      const change = w.randomInt(0, 40);
      if (change === 0) w.despawn(entity);
      if (change === 1) w.setOwner(entity, anyone());
      if (!w.has(entity, w.Unit)) continue;
      w.Unit.x[entity] += entity % 2;
      if (change === 2 || change === 3) w.Unit.cover[entity] ^= 1;
      if (change === 4) w.add(entity, { Ball: {} });
    }
  }

  function writeSecrets(w) {
    const isOwn = (player) => player !== 0 && player === observer();
    w.match.deck.fill(word(w, false));
    for (const player of w.players()) {
      w.player.hand[player].forEach((_, card, hand) => (hand[card] = word(w, isOwn(player), card)));
      w.player.plan[player].forEach((_, step, plan) => (plan[step] = word(w, isAlly(w, player), step)));
      w.player.motto[player] = `${word(w, isAlly(w, player))}`;
      w.emit.noise({ word: word(w, isOwn(player)) }, { to: player });
      if (w.tick % 3 === 0) w.emit.noise({ word: word(w, isAlly(w, player)) }, { team: w.team(player) });
    }
    for (const mine of w.query(w.Mine)) w.Mine.fuse[mine] = word(w, isAlly(w, w.owner(mine)));
    for (const unit of w.query(w.Unit)) {
      const isSeen = observer() !== 0 && isInView(w, observer(), unit);
      w.Unit.load[unit] = word(w, isSeen);
      w.Unit.ammo[unit] = word(w, isSeen && isAlly(w, w.owner(unit)));
      w.Unit.fuel[unit] = word(w, isOwn(w.owner(unit)));
    }
  }

  return defineGame(schema, {
    systems: [shuffle, writeSecrets, (w) => noteTargets(w.players().map((player) => w.input(player).target))],
    leave(w, player) {
      for (const unit of w.query(w.Unit)) {
        if (w.owner(unit) === player && w.Unit.cover[unit] === 1 && observer() === 0)
          w.emit.noise({ word: salt }, { at: unit });
      }
    },
    interest(w, player, see) {
      for (const entity of [...w.query(w.Unit), ...w.query(w.Mine)]) if (isInView(w, player, entity)) see(entity);
    },
  });
}

/** Returns what the observer and one other player were sent. */
function play(seed, salt) {
  const chance = new Chance(seed);
  // The rules run before the observer joins.
  let observer = undefined;
  const seatOf = () =>
    observer && room.instance.match.occupants[observer.player] === observer.member.id ? observer.player : 0;
  const schema = schemaOf(chance.pick([{ tickRate: 3 }, { tickRate: 12 }, { tickRate: 20, sendRate: 10 }]));
  const sent = { observer: [], others: [], targets: [] };
  const noteTargets = (targets) => sent.targets.push({ targets: `${targets}`, datagrams: sent.observer.length });
  const room = new TestRoom(gameOf(schema, salt, seatOf, noteTargets), { seed });
  room.onSend = (datagram, { port }) =>
    sent[port === observer?.address.port ? 'observer' : 'others'].push(Buffer.from(datagram).toString('hex'));

  const anyLink = () => ({ latencyMs: chance.pick([0, 30, 150]), loss: chance.pick([0, 0, 0.2]) });
  const join = () => room.join({ link: anyLink(), rules: false });
  const others = [join(), join(), join(), join()];
  const anyone = () => chance.pick([observer, ...others]);
  const removeOne = () => others.length > 1 && others.splice(chance.below(others.length), 1)[0].leave();
  let save;
  const upsets = [
    removeOne,
    () => others.length < SEATS - 1 && others.push(join()),
    () => removeOne() !== false && others.push(join()),
    () => anyone().rejoin(),
    () => Object.assign(anyone().link, anyLink()),
    () => (observer.link.loss = 1),
    () => (observer.backlogBytes = 2000 - observer.backlogBytes),
    () => switchTeam(room, anyone()),
    () => switchTeam(room, observer),
    () => (save = room.save()),
    () => save && room.restore(save),
    () => (save = void room.move()),
  ];

  room.run(1000 + chance.below(1000));
  removeOne();
  observer = join();
  for (let upset = 0; upset < UPSETS; upset++) {
    for (const other of others) other.setInput({ open: upset, aim: salt * upset, target: chance.below(13) });
    room.run(chance.below(MAX_UPSET_GAP_MS));
    chance.pick(upsets)();
  }
  assert.equal(room.end, undefined);
  return sent;
}

/** The lobby allows this only before the start, but the netcode must not depend on that. */
export function switchTeam(room, { member: { id } }) {
  const before = room.seats.room.members;
  const rivals = before.filter(({ team }) => team === 3 - before.find((member) => member.id === id).team);
  // A full team gives up a player in exchange.
  const moving = [id, rivals[1]?.id];
  const members = before.map((member) => (moving.includes(member.id) ? { ...member, team: 3 - member.team } : member));
  room.seats = { ...room.seats, room: { ...room.seats.room, members } };
  room.apply({ type: 'wait' });
}

export function keepSecrets(chance) {
  const seed = chance.below(1e9);
  const [one, other] = [play(seed, 1), play(seed, 3)];
  // A player can point only at what has reached them, which their own secrets may delay. Their input is public, so from
  // then on the matches differ in more than secrets.
  const comparable = one.targets.find(({ targets }, tick) => targets !== other.targets[tick].targets)?.datagrams;
  const [sent, otherSent] = [one, other].map(({ observer }) => observer.slice(0, comparable));
  const parting = sent.findIndex((datagram, index) => datagram !== otherSent[index]);
  assert(parting < 0 && sent.length === otherSent.length, `the observer's datagram ${parting} depends on a secret`);
  assert.notDeepEqual(one.others, other.others, 'the two matches do not differ');
  return 1;
}

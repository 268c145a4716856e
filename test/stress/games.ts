// Tiny games that use every part of the protocol, and change much on every tick.
import { angle, array, defineGame, defineSchema, entityRef, fixed, int, list, moving } from 'roomkeep/game';
import { ownerOnly, playerRef, predicted, predictedByAll, press, serverOnly, teamOnly, text } from 'roomkeep/game';

export const BEAT_TICKS = 3;

const common = {
  players: { min: 1, max: 4 },
  maxEntities: 24,
  options: { crowd: int(4, 24) },
  match: { calm: int(0, 1), lastBeat: int(0, 1e6), board: array(int(3, 9), 40), motto: text(12) },
  commands: {
    say: { count: int(0, 9999), about: list(entityRef(), 3), words: text(9), to: playerRef() },
    aim: { at: entityRef(), born: int(0, 1e6) },
    calm: {},
  },
  serverCommands: { gift: { to: playerRef(), note: text(5) } },
  events: { beat: { tick: int(0, 1e6) } },
};
const player = { said: int(0, 9999), muddled: int(0, 1), misaimed: int(0, 1), jumps: int(0, 9999) };
const Body = {
  x: moving(int(-999, 999)),
  y: moving(fixed(-50, 50, 0.1)),
  heading: moving(angle()),
  zone: int(0, 3),
  born: int(0, 1e6),
};

function obey(w) {
  for (const { type, player, count, at, born } of w.commands) {
    if (type === 'calm') w.match.calm = 1;
    else if (type === 'aim') w.player.misaimed[player] |= at !== 0 && w.Body.born[at] !== born;
    else if (count !== w.player.said[player]++) w.player.muddled[player] = 1;
  }
}

function churn(w) {
  if (w.match.calm) return;
  const anyone = () => w.players()[w.randomInt(0, 7)] ?? 0;
  for (let count = w.count(w.Body); count < w.options.crowd; count++)
    w.spawn({ Body: { x: w.randomInt(-999, 999), born: w.tick } }, anyone());
  for (const entity of w.query(w.Body)) {
    w.Body.x[entity] += entity % 3 === 0 ? w.randomInt(-40, 40) : entity % 2;
    w.Body.y[entity] += (entity % 4) / 7;
    w.Body.heading[entity] += entity % 2;
    const change = w.randomInt(0, 50);
    if (change === 0) w.despawn(entity);
    if (change === 1) w.add(entity, { Cargo: { load: w.randomInt(0, 1e9), code: w.randomInt(0, 9999) } });
    if (change === 2) w.remove(entity, w.Cargo);
    if (change === 3) w.setOwner(entity, anyone());
    if (change === 4) w.teleported(entity);
    if (change === 5 || change === 6) w.Body.zone[entity] = w.randomInt(0, 3);
  }
  w.match.board[w.randomInt(0, 39)] = w.randomInt(3, 9);
  if (w.tick % 5 === 0) w.match.motto = `é${w.tick}`;
  if (w.tick % BEAT_TICKS === 0) w.emit.beat({ tick: (w.match.lastBeat = w.tick) });
}

function steer(w) {
  for (const entity of w.query(w.Body)) w.Body.x[entity] += w.input(w.owner(entity)).steer;
}

function jump(w) {
  for (const player of w.players()) w.player.jumps[player] += w.input(player).jump;
}

export const isInView = (w, player, entity) => w.owner(entity) === player || w.Body.zone[entity] !== player % 4;

function interest(w, player, see) {
  for (const entity of w.query(w.Body)) if (isInView(w, player, entity)) see(entity, 1 + (entity % 3));
}

/** A `shared` game also has teams with secrets, shared inputs, and entities that everyone predicts. */
export function snapshotGame(settings, filtered, shared = false) {
  const Cargo = { load: int(0, 1e9), ...ownerOnly({ code: int(0, 9999) }), ...serverOnly({ plan: int(0, 9) }) };
  const schema = defineSchema({
    ...common,
    ...settings,
    ...(shared && { teams: { count: 2 }, shareInputs: true }),
    player: { ...player, ...ownerOnly({ hand: int(1, 52) }), ...(shared && teamOnly({ signal: int(1, 9) })) },
    input: { steer: int(-3, 3), jump: press(), target: entityRef(), friend: playerRef() },
    components: { Body, Cargo: shared ? predictedByAll({ ...Cargo, ...teamOnly({ tag: int(1, 9) }) }) : Cargo },
  });
  return defineGame(schema, { systems: [obey, predicted(steer), jump, churn], ...(filtered && { interest }) });
}

const world = snapshotGame(
  {
    tickRate: 10,
    rewindMs: 400,
    persistent: true,
    arrival: { coins: int(0, 99), title: text(5) },
    reports: { thanks: { from: playerRef() } },
  },
  true,
  true,
);

function thank(w) {
  for (const { to } of w.serverCommands) w.report.thanks({ from: to });
  for (const player of w.players()) w.seenBy(player);
}

/** It stores all that a match can: a history, an attachment, arrivals, reports, and a replay in parts. */
export const worldGame = defineGame(world.schema, {
  ...world.rules,
  systems: [...world.rules.systems, thank],
  attachment: { create: () => Uint8Array.of(1, 2, 3), save: (bytes) => bytes, load: (bytes) => bytes },
});

export const lockstepGame = defineGame(
  defineSchema({
    ...common,
    tickRate: 10,
    lockstep: { delayMs: 200 },
    player,
    components: { Body, Cargo: { load: int(0, 1e9), code: int(0, 9999) } },
  }),
  { systems: [obey, churn] },
);
export const LOCKSTEP_LINK = { packetBytes: 150 };

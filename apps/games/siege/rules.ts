// Siege: real-time strategy in lockstep. Set up at home, say that you are ready, and be the last with a keep.
import { defineGame, NO_PLAYER } from 'roomkeep/game';
import type { Player } from 'roomkeep/game';
import { removeFallen, chooseTargets, flyBoulders, ruin, strike } from './combat.js';
import { construct, drill, earn, raise } from './economy.js';
import { ARCHER, KEEP, KINDS, KNIGHT, PIKEMAN, TICK_RATE } from './kinds.js';
import { CENTRE, homeOf, toward } from './map.js';
import { jostle, skirtObstacles, walk } from './movement.js';
import { applyOrders } from './orders.js';
import { clockOf, phaseOf } from './realm.js';
import { BATTLE, COUNTDOWN, OVER, schema, SET_UP } from './schema.js';
import type { World } from './schema.js';

export const about = {
  title: 'Siege',
  description: 'Dig gold, raise an army and bring down every other keep.',
  controls: 'Drag to select, right-click to order, 1 to 7 to train and build, Esc to cancel, WASD to look around',
  touchControls: 'Tap troops to select them, then tap a place or an enemy. Drag to look around, and pinch to zoom.',
};

const STARTING_GOLD = 400;
const STARTING_MIX = [PIKEMAN, ARCHER, PIKEMAN, ARCHER, KNIGHT];
const RALLY_DISTANCE = 460;
/** After this the battle begins, ready or not: nobody can keep the others waiting. */
const SET_UP_SECONDS = 90;
/** A player whose rivals all leave during the set-up waits this long for another. */
const ALONE_SECONDS = 10;
const COUNTDOWN_SECONDS = 3;

function enter(w: World, phase: number, seconds: number): void {
  const clock = clockOf(w);
  w.Clock.phase[clock] = phase;
  w.Clock.ticksLeft[clock] = seconds * TICK_RATE;
}

function start(w: World): void {
  w.spawn({ Clock: { phase: SET_UP, ticksLeft: SET_UP_SECONDS * TICK_RATE } });
}

function join(w: World, player: Player): void {
  // A seat reserved before the battle may be entered after it began: that player is late, and still gets a realm.
  const home = homeOf(player);
  const rally = toward(home, { x: CENTRE, y: CENTRE }, RALLY_DISTANCE);
  const Realm = { gold: STARTING_GOLD * w.options.riches, rallyX: rally.x, rallyY: rally.y };
  w.spawn({ Position: home, Body: { kind: KEEP, health: KINDS[KEEP].health }, Building: {}, Yard: {}, Realm }, player);
  const army = Array.from({ length: w.options.army }, (_, index) => STARTING_MIX[index % STARTING_MIX.length]);
  raise(w, player, army);
  if (phaseOf(w) === SET_UP && w.count(w.Realm) === 2) enter(w, SET_UP, SET_UP_SECONDS);
}

function leave(w: World, player: Player): void {
  ruin(w, player);
  if (phaseOf(w) === SET_UP && w.count(w.Realm) === 1) enter(w, SET_UP, ALONE_SECONDS);
}

function keepTime(w: World): void {
  const expired = --w.Clock.ticksLeft[clockOf(w)] <= 0;
  const rivals = w.count(w.Realm);
  switch (phaseOf(w)) {
    case SET_UP:
      if (rivals < 2) {
        if (expired) declareWinner(w);
      } else if (expired || [...w.query(w.Realm)].every((keep) => w.Realm.ready[keep])) {
        w.setJoinable(false);
        enter(w, COUNTDOWN, COUNTDOWN_SECONDS);
      }
      break;
    case COUNTDOWN:
      if (!expired) return;
      w.emit.battle({});
      return enter(w, BATTLE, w.options.minutes * 60);
    case BATTLE:
      if (rivals < 2 || expired) declareWinner(w);
  }
  // At once, or a winner who left while the last keep fell would lose the win.
  if (phaseOf(w) === OVER) w.finish();
}

function declareWinner(w: World): void {
  w.match.winner = leader(w);
  enter(w, OVER, 0);
}

/** Of those who still have a keep, the one with the highest score. A tie is a draw. */
function leader(w: World): Player {
  const { score } = w.player;
  const [first = NO_PLAYER, second] = [...w.query(w.Realm)]
    .map((keep) => w.owner(keep))
    .sort((a, b) => score[b] - score[a]);
  return second && score[second] === score[first] ? NO_PLAYER : first;
}

export default defineGame(schema, {
  start,
  join,
  leave,
  systems: [
    applyOrders,
    earn,
    construct,
    drill,
    chooseTargets,
    walk,
    jostle,
    skirtObstacles,
    strike,
    flyBoulders,
    removeFallen,
    keepTime,
  ],
});

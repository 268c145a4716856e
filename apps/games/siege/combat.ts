import { NO_ENTITY } from 'roomkeep/game';
import type { Entity, Player } from 'roomkeep/game';
import {
  BOULDER_BLAST,
  BOULDER_BREACH,
  BOULDER_FLIGHT_TICKS,
  CATAPULT,
  isTroop,
  KEEP,
  KINDS,
  NOTICE,
} from './kinds.js';
import { length } from './map.js';
import { gapBetween } from './movement.js';
import { phaseOf, placeOf } from './realm.js';
import { ADVANCE, BATTLE, GOAL_CELL, HUNT, MARCH } from './schema.js';
import type { World } from './schema.js';

const LOOK_EVERY_TICKS = 10;
/** Troops prefer whoever can hit back, and catapults prefer walls, by this many paces. */
const PREFERENCE = 250;
const WIDEST = KINDS[KEEP].radius;

/** Each entity has its own phase, which spreads the work over the ticks and needs no timer in the state. */
const onBeat = (w: World, entity: Entity, ticks: number) => (w.tick + entity * 7) % ticks === 0;

export function chooseTargets(w: World): void {
  if (phaseOf(w) !== BATTLE) return;
  const { stance } = w.Troop;
  for (const body of w.query(w.Body)) {
    if (stance[body] === HUNT && !w.Body.target[body]) stance[body] = ADVANCE;
    if (!onBeat(w, body, LOOK_EVERY_TICKS)) continue;
    if (stance[body] !== ADVANCE && mustFightBack(w, body)) stance[body] = ADVANCE;
    if (stance[body] !== ADVANCE) continue;
    if (KINDS[w.Body.kind[body]].damage > 0 && w.Building.ticksToBuild[body] === 0)
      w.Body.target[body] = bestTarget(w, body);
  }
}

/**
 * Whether a troop should drop its order, because enemy troops nearby are striking its army. It keeps to a retreat, to
 * a troop that it was told to attack and has caught up with, and, if it is a catapult, to its target.
 */
function mustFightBack(w: World, troop: Entity): boolean {
  const { x, y } = w.Position;
  const { kind, target } = w.Body;
  const ordered = target[troop];
  if (ordered && (kind[troop] === CATAPULT || (isTroop(kind[ordered]) && gapBetween(w, troop, ordered) < NOTICE))) {
    return false;
  }
  const owner = w.owner(troop);
  const aheadX = w.Troop.goalX[troop] * GOAL_CELL - x[troop];
  const aheadY = w.Troop.goalY[troop] * GOAL_CELL - y[troop];
  for (const enemy of w.near(w.Position, x[troop], y[troop], NOTICE)) {
    const victim = target[enemy];
    if (!victim || w.owner(victim) !== owner || !w.has(enemy, w.Troop)) continue;
    const isBehind = (x[enemy] - x[troop]) * aheadX + (y[enemy] - y[troop]) * aheadY < 0;
    if (w.Troop.stance[troop] === MARCH && isBehind) continue;
    if (gapBetween(w, enemy, victim) <= KINDS[kind[enemy]].reach) return true;
  }
  return false;
}

function bestTarget(w: World, body: Entity): Entity {
  const kind = w.Body.kind[body];
  const { reach, radius } = KINDS[kind];
  const range = isTroop(kind) ? Math.max(reach, NOTICE) : reach;
  const owner = w.owner(body);
  // With nobody in range, a troop keeps after whoever shoots at it from further off.
  const current = w.Body.target[body];
  let best = isTroop(kind) && w.Body.target[current] === body ? current : NO_ENTITY;
  let bestCost = Infinity;
  for (const other of w.near(w.Position, w.Position.x[body], w.Position.y[body], radius + range + WIDEST)) {
    if (w.owner(other) === owner || !w.has(other, w.Body)) continue;
    const gap = gapBetween(w, body, other);
    const cost = gap + (isTroop(w.Body.kind[other]) === (kind === CATAPULT) ? PREFERENCE : 0);
    if (gap > range || cost >= bestCost) continue;
    best = other;
    bestCost = cost;
  }
  return best;
}

export function strike(w: World): void {
  const { x, y } = w.Position;
  for (const attacker of w.query(w.Body)) {
    const target = w.Body.target[attacker];
    const kind = w.Body.kind[attacker];
    const { reloadTicks, reach, damage, beats } = KINDS[kind];
    if (!target || !onBeat(w, attacker, reloadTicks) || gapBetween(w, attacker, target) > reach) continue;

    const isIdle = w.has(target, w.Troop) && w.Troop.stance[target] === ADVANCE && !w.Body.target[target];
    if (isIdle) w.Body.target[target] = attacker;

    const from = placeOf(w, attacker);
    w.emit.struck({ attacker, kind, ...from, toX: x[target], toY: y[target], victim: w.owner(target) });
    if (kind === CATAPULT) {
      w.spawn(
        { Position: from, Boulder: { ...placeOf(w, target), ticksLeft: BOULDER_FLIGHT_TICKS } },
        w.owner(attacker),
      );
    } else hurt(w, target, w.Body.kind[target] === beats ? 2 * damage : damage, w.owner(attacker));
  }
}

export function flyBoulders(w: World): void {
  const { x, y } = w.Position;
  const { damage } = KINDS[CATAPULT];
  for (const boulder of w.query(w.Boulder)) {
    const ticksLeft = w.Boulder.ticksLeft[boulder]--;
    x[boulder] += (w.Boulder.x[boulder] - x[boulder]) / ticksLeft;
    y[boulder] += (w.Boulder.y[boulder] - y[boulder]) / ticksLeft;
    if (ticksLeft > 1) continue;

    for (const body of w.near(w.Position, x[boulder], y[boulder], BOULDER_BLAST + WIDEST)) {
      if (!w.has(body, w.Body) || w.owner(body) === w.owner(boulder)) continue;
      const kind = w.Body.kind[body];
      if (length(x[body] - x[boulder], y[body] - y[boulder]) > BOULDER_BLAST + KINDS[kind].radius) continue;
      hurt(w, body, isTroop(kind) ? damage : damage * BOULDER_BREACH, w.owner(boulder));
    }
    w.emit.landed(placeOf(w, boulder));
    w.despawn(boulder);
  }
}

function hurt(w: World, body: Entity, damage: number, by: Player): void {
  const { health, kind } = w.Body;
  if (health[body] <= 0) return;
  health[body] -= damage;
  if (health[body] > 0) return;

  const { gold, squad, health: fullHealth } = KINDS[kind[body]];
  w.player.score[by] += kind[body] === KEEP ? fullHealth : gold / squad;
  if (isTroop(kind[body])) {
    w.player.slain[by] += 1;
    w.player.lost[w.owner(body)] += 1;
  } else w.player.razed[by] += 1;
}

/** The wounded fall only now, so that blows on one tick are simultaneous. */
export function removeFallen(w: World): void {
  for (const body of w.query(w.Body)) {
    if (w.Body.health[body] > 0) continue;
    if (w.has(body, w.Realm)) ruin(w, w.owner(body));
    else fell(w, body);
  }
}

/** Everything of a player's falls with their keep. */
export function ruin(w: World, player: Player): void {
  for (const body of w.query(w.Body)) if (w.owner(body) === player) fell(w, body);
  for (const boulder of w.query(w.Boulder)) if (w.owner(boulder) === player) w.despawn(boulder);
}

function fell(w: World, body: Entity): void {
  w.emit.fell({ kind: w.Body.kind[body], ...placeOf(w, body), player: w.owner(body) });
  w.despawn(body);
}

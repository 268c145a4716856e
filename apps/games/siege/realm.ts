// Queries of the world that the rules, the view and the bot share.
import { NO_ENTITY } from 'roomkeep/game';
import type { Entity, Player } from 'roomkeep/game';
import { KINDS, MAX_BUILDINGS, MAX_TROOPS, MINE } from './kinds.js';
import { distance, homeOf, MAP_SIZE, OBSTACLES, VEINS } from './map.js';
import type { Point } from './map.js';
import { BATTLE, MAX_QUEUED } from './schema.js';
import type { Land } from './schema.js';

/** The fields of `Realm` that count waiting squads, by kind. */
export const QUEUES = ['pikemen', 'archers', 'knights', 'catapults'] as const;
export const HOME_RADIUS = 800;
/** Away from home, a building needs one of its owner's troops this near, and no enemy. */
const ESCORT_RADIUS = 320;
/** Wide enough for any troop to pass between two obstacles. */
const LANE = 60;

export const placeOf = (w: Land, entity: Entity): Point => ({ x: w.Position.x[entity], y: w.Position.y[entity] });
export const troopsOf = (w: Land, player: Player): Entity[] =>
  [...w.query(w.Troop)].filter((e) => w.owner(e) === player);
export const buildingsOf = (w: Land, player: Player): Entity[] =>
  [...w.query(w.Building)].filter((e) => w.owner(e) === player);

export function clockOf(w: Land): Entity {
  for (const clock of w.query(w.Clock)) return clock;
  return NO_ENTITY;
}
export const phaseOf = (w: Land): number => w.Clock.phase[clockOf(w)];

export function keepOf(w: Land, player: Player): Entity {
  for (const keep of w.query(w.Realm)) if (w.owner(keep) === player) return keep;
  return NO_ENTITY;
}

export const nearestVein = (at: Point): Point => VEINS.reduce((a, b) => (distance(a, at) <= distance(b, at) ? a : b));

/** Troops in the field, in training and paid for. */
function armySize(w: Land, keep: Entity): number {
  const player = w.owner(keep);
  let size = troopsOf(w, player).length;
  QUEUES.forEach((queue, kind) => (size += w.Realm[queue][keep] * KINDS[kind].squad));
  for (const yard of w.query(w.Yard)) {
    if (w.owner(yard) === player && w.Yard.ticksLeft[yard] > 0) size += KINDS[w.Yard.kind[yard]].squad;
  }
  return size;
}

/** Why that squad cannot be trained, if it cannot. */
export function trainingRefusal(w: Land, keep: Entity, kind: number): string | undefined {
  if (w.Realm.gold[keep] < KINDS[kind].gold) return 'Not enough gold';
  if (w.Realm[QUEUES[kind]][keep] >= MAX_QUEUED) return 'The queue is full';
  if (armySize(w, keep) + KINDS[kind].squad > MAX_TROOPS) return `An army has at most ${MAX_TROOPS} troops`;
}

/** Why that cannot be built there, if it cannot. */
export function buildingRefusal(w: Land, keep: Entity, kind: number, at: Point): string | undefined {
  const player = w.owner(keep);
  if (w.Realm.gold[keep] < KINDS[kind].gold) return 'Not enough gold';
  if (buildingsOf(w, player).length >= MAX_BUILDINGS) return `A realm has at most ${MAX_BUILDINGS} buildings`;
  if (kind === MINE && distance(nearestVein(at), at) > 0) return 'A mine stands on a vein of gold';
  if (!hasRoom(w, kind, at)) return 'There is no room there';
  if (distance(homeOf(player), at) <= HOME_RADIUS) return undefined;
  if (phaseOf(w) !== BATTLE) return 'Build at home until the battle begins';

  const around = [...w.query(w.Troop)].filter((troop) => distance(placeOf(w, troop), at) <= ESCORT_RADIUS);
  if (around.some((troop) => w.owner(troop) !== player)) return 'Enemies are too near';
  if (around.length === 0) return 'Send troops there first';
}

function hasRoom(w: Land, kind: number, at: Point): boolean {
  const clearance = KINDS[kind].radius + LANE;
  const clearOf = (other: Point, radius: number) => distance(other, at) >= clearance + radius;
  return (
    Math.min(at.x, at.y, MAP_SIZE - at.x, MAP_SIZE - at.y) >= clearance &&
    OBSTACLES.every((obstacle) => clearOf(obstacle, obstacle.radius)) &&
    (kind === MINE || VEINS.every((vein) => clearOf(vein, KINDS[MINE].radius))) &&
    [...w.query(w.Building)].every((other) => clearOf(placeOf(w, other), KINDS[w.Body.kind[other]].radius))
  );
}

/** The `roll` of a `select` command. */
export function rollOf(w: Land, troops: Iterable<Entity>): number[] {
  const roll: number[] = [];
  for (const troop of troops) roll[w.Troop.number[troop]] = 1;
  return Array.from(roll, (called) => called ?? 0);
}

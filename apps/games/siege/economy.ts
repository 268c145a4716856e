// Gold, and what it buys.
import { cos, sin } from 'roomkeep/game';
import type { Entity, Player } from 'roomkeep/game';
import { BARRACKS, INCOME, KEEP, KINDS, MAX_TROOPS, MINE, TICK_RATE } from './kinds.js';
import { toward } from './map.js';
import type { Point } from './map.js';
import { setGoal } from './movement.js';
import { buildingRefusal, keepOf, phaseOf, placeOf, QUEUES, trainingRefusal, troopsOf } from './realm.js';
import { BATTLE } from './schema.js';
import type { World } from './schema.js';

const GOLDEN_ANGLE = 2.399963;
const CAMP_SPACING = 26;

export function train(w: World, keep: Entity, kind: number): void {
  if (trainingRefusal(w, keep, kind)) return;
  w.Realm.gold[keep] -= KINDS[kind].gold;
  w.Realm[QUEUES[kind]][keep] += 1;
}

export function build(w: World, keep: Entity, kind: number, at: Point): void {
  if (buildingRefusal(w, keep, kind, at)) return;
  const ticksToBuild = KINDS[kind].seconds * TICK_RATE;
  const site = w.spawn(
    { Position: at, Body: { kind, health: KINDS[kind].health }, Building: { ticksToBuild } },
    w.owner(keep),
  );
  if (site) w.Realm.gold[keep] -= KINDS[kind].gold;
}

/** Each number has its own place in a spiral around the rally point. */
function campOf(w: World, keep: Entity, number: number): Point {
  const radius = CAMP_SPACING * Math.sqrt(number);
  const angle = number * GOLDEN_ANGLE;
  return { x: w.Realm.rallyX[keep] + radius * cos(angle), y: w.Realm.rallyY[keep] + radius * sin(angle) };
}

/** Raises troops, who walk to their camp from `yard`, or without one are there already. */
export function raise(w: World, player: Player, kinds: readonly number[], yard?: Entity): void {
  const keep = keepOf(w, player);
  const taken = new Set(troopsOf(w, player).map((troop) => w.Troop.number[troop]));
  let number = 0;
  for (const kind of kinds) {
    while (taken.has(number)) number++;
    if (number >= MAX_TROOPS) return;
    const camp = campOf(w, keep, number);
    const at = yard ? toward(placeOf(w, yard), camp, KINDS[w.Body.kind[yard]].radius) : camp;
    const troop = w.spawn(
      { Position: at, Body: { kind, health: KINDS[kind].health }, Troop: { number: number++ } },
      player,
    );
    if (troop) setGoal(w, troop, camp);
  }
}

export function construct(w: World): void {
  for (const site of w.query(w.Building)) {
    if (w.Building.ticksToBuild[site] === 0 || --w.Building.ticksToBuild[site] > 0) continue;
    const kind = w.Body.kind[site];
    if (kind === BARRACKS) w.add(site, { Yard: {} });
    w.emit.completed({ kind, ...placeOf(w, site), player: w.owner(site) });
  }
}

export function earn(w: World): void {
  if (w.tick % TICK_RATE !== 0 || phaseOf(w) !== BATTLE) return;
  for (const building of w.query(w.Building)) {
    const kind = w.Body.kind[building];
    if (w.Building.ticksToBuild[building] > 0 || (kind !== MINE && kind !== KEEP)) continue;
    w.Realm.gold[keepOf(w, w.owner(building))] += INCOME * w.options.riches;
  }
}

export function drill(w: World): void {
  for (const yard of w.query(w.Yard)) {
    if (w.Yard.ticksLeft[yard] === 0) takeNextSquad(w, yard);
    else if (--w.Yard.ticksLeft[yard] === 0) {
      const kind = w.Yard.kind[yard];
      raise(w, w.owner(yard), new Array<number>(KINDS[kind].squad).fill(kind), yard);
      w.emit.completed({ kind, ...placeOf(w, yard), player: w.owner(yard) });
    }
  }
}

/** A yard goes round the kinds, so that none waits for ever. */
function takeNextSquad(w: World, yard: Entity): void {
  const keep = keepOf(w, w.owner(yard));
  for (let turn = 1; turn <= QUEUES.length; turn++) {
    const kind = (w.Yard.kind[yard] + turn) % QUEUES.length;
    const queue = w.Realm[QUEUES[kind]];
    if (queue[keep] === 0) continue;
    queue[keep] -= 1;
    w.Yard.kind[yard] = kind;
    w.Yard.ticksLeft[yard] = KINDS[kind].seconds * TICK_RATE;
    return;
  }
}

import { defineGame, hypot, NO_PLAYER, predicted } from 'roomkeep/game';
import type { Entity, Player } from 'roomkeep/game';
import { isClear, MEDKIT_POINTS, OVERCHARGE_POINT, pushOutOfWalls, SPAWN_POINTS } from './map.js';
import { fall, judgeShots, pullTriggers } from './rifle.js';
import {
  areAllies,
  fragsOf,
  FULL_HEALTH,
  FULL_TILT,
  isUnopposed,
  Item,
  RADIUS,
  RANGE,
  RUN_SPEED,
  schema,
  ticks,
} from './schema.js';
import type { World } from './schema.js';
import { interest } from './sight.js';

export const about = {
  title: 'Frag',
  description:
    'A top-down deathmatch, alone or in teams, where walls hide the enemy. The first to the frag limit wins.',
  controls: 'WASD or the arrows move. The mouse aims, and its button fires.',
  touchControls: 'Drag on the left to move. Drag on the right to aim and fire.',
};

/** The share of the way to the wanted velocity that a fighter gains in a tick. */
const GRIP = 0.3;
const PICKUP_REACH = 0.8;
const OVERCHARGE_SECONDS = 8;
/** Whoever has no enemy left waits this long for one, and then wins. */
const UNOPPOSED_SECONDS = 10;
const RESTOCK_SECONDS = { [Item.medkit]: 15, [Item.overcharge]: 30 } as Record<number, number>;

function placePickups(w: World): void {
  for (const Position of MEDKIT_POINTS) w.spawn({ Position, Pickup: { item: Item.medkit } });
  w.spawn({ Position: OVERCHARGE_POINT, Pickup: { item: Item.overcharge, readyAt: ticks(15) } });
}

/** Prefers a point that is far from enemies and out of their sight, with some chance so that nobody can camp. */
function spawnFighter(w: World, player: Player): void {
  let best = { Position: SPAWN_POINTS[0], safety: -1 };
  for (const point of SPAWN_POINTS) {
    let safety = RANGE;
    for (const fighter of w.query(w.Fighter)) {
      if (areAllies(w, player, w.owner(fighter))) continue;
      const x = w.Position.x[fighter];
      const y = w.Position.y[fighter];
      safety = Math.min(safety, hypot(x - point.x, y - point.y) / (isClear(x, y, point.x, point.y) ? 3 : 1));
    }
    safety *= 1 + w.random() / 2;
    if (safety > best.safety) best = { Position: point, safety };
  }
  const fighter = { Position: best.Position, Velocity: {}, Fighter: { health: FULL_HEALTH }, Rifle: {} };
  w.player.eye[player] = w.spawn(fighter, player);
}

function respawn(w: World): void {
  for (const body of w.query(w.Body)) {
    if (w.tick < w.Body.respawnAt[body]) continue;
    w.despawn(body);
    spawnFighter(w, w.owner(body));
  }
}

function run(w: World): void {
  const { Position, Velocity } = w;
  for (const fighter of w.query(w.Fighter)) {
    const { moveX, moveY } = w.input(w.owner(fighter));
    const scale = RUN_SPEED / Math.max(FULL_TILT, hypot(moveX, moveY));
    Velocity.x[fighter] += (moveX * scale - Velocity.x[fighter]) * GRIP;
    Velocity.y[fighter] += (moveY * scale - Velocity.y[fighter]) * GRIP;

    const next = {
      x: Position.x[fighter] + Velocity.x[fighter] * w.dt,
      y: Position.y[fighter] + Velocity.y[fighter] * w.dt,
    };
    pushOutOfWalls(next, RADIUS);
    Position.x[fighter] = next.x;
    Position.y[fighter] = next.y;
  }
}

/** Returns whether the fighter had a use for the item. */
function use(w: World, fighter: Entity, item: number): boolean {
  if (item === Item.overcharge) w.add(fighter, { Overcharge: { endsAt: w.tick + ticks(OVERCHARGE_SECONDS) } });
  else if (w.Fighter.health[fighter] < FULL_HEALTH) w.Fighter.health[fighter] = FULL_HEALTH;
  else return false;
  return true;
}

function collectPickups(w: World): void {
  const { Pickup, Position } = w;
  for (const pickup of w.query(Pickup)) {
    const item = Pickup.item[pickup];
    const x = Position.x[pickup];
    const y = Position.y[pickup];
    for (const fighter of w.query(w.Fighter)) {
      if (w.tick < Pickup.readyAt[pickup]) break;
      if (hypot(Position.x[fighter] - x, Position.y[fighter] - y) > PICKUP_REACH || !use(w, fighter, item)) continue;
      Pickup.readyAt[pickup] = w.tick + ticks(RESTOCK_SECONDS[item]);
      w.emit.picked({ by: w.owner(fighter), item, x, y }, { at: fighter });
    }
    Pickup.ready[pickup] = Number(w.tick >= Pickup.readyAt[pickup]);
  }
}

function drainOvercharge(w: World): void {
  for (const fighter of w.query(w.Overcharge)) {
    if (w.tick >= w.Overcharge.endsAt[fighter]) w.remove(fighter, w.Overcharge);
  }
}

/** The match ends at the frag limit, on time, or when only one side is left. Equal leaders draw. */
function decideMatch(w: World): void {
  const { match, options } = w;
  const most = w.players().reduce((most, player) => Math.max(most, fragsOf(w, player)), 0);
  match.ticksUnopposed = isUnopposed(w) ? match.ticksUnopposed + 1 : 0;
  const isAbandoned = match.ticksUnopposed >= ticks(UNOPPOSED_SECONDS);
  if (most < options.fragLimit && w.tick < ticks(options.minutes * 60) && !isAbandoned) return;

  const [leader = NO_PLAYER, ...equals] = w.players().filter((player) => fragsOf(w, player) === most);
  if (equals.every((player) => areAllies(w, player, leader))) {
    if (options.teamPlay) match.winningTeam = w.team(leader);
    else match.winner = leader;
  }
  w.finish();
}

export default defineGame(schema, {
  start: placePickups,
  join: spawnFighter,
  systems: [
    respawn,
    predicted(pullTriggers),
    judgeShots,
    fall,
    predicted(run),
    collectPickups,
    drainOvercharge,
    decideMatch,
  ],
  interest,
});

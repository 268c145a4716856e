import type { Entity } from 'roomkeep/game';
import { HEIGHT, Kind, LIFETIME_CYCLE, MARGIN, MONSTERS, multiplier, PICKUP, SECOND, SHIP, WIDTH } from '../figures.js';
import { POINTS_PER_SPARE_SHIP } from '../figures.js';
import type { World } from '../schema.js';
import { addScore, shipOf } from './crew.js';
import { lastAct } from './monsters.js';

/** Time to watch the last explosion before the result. */
const ENDING_TICKS = 3 * SECOND;

function isOutside({ Position: { x, y } }: World, entity: Entity, margin: number): boolean {
  return x[entity] <= -margin || x[entity] >= WIDTH + margin || y[entity] <= -margin || y[entity] >= HEIGHT + margin;
}

export function expireMissiles(w: World): void {
  for (const missile of w.query(w.Missile)) {
    if (w.Lifetime.endsAt[missile] === w.tick % LIFETIME_CYCLE || isOutside(w, missile, 0)) w.despawn(missile);
  }
}

export function expireHazards(w: World): void {
  for (const bullet of w.query(w.Bullet)) if (isOutside(w, bullet, MARGIN / 2)) w.despawn(bullet);
  for (const monster of w.query(w.Monster)) if (isOutside(w, monster, MARGIN)) w.despawn(monster);
  for (const pickup of w.query(w.Pickup)) if (isOutside(w, pickup, MARGIN / 2)) w.despawn(pickup);
}

export function destroyTheDead(w: World): void {
  for (const entity of w.query(w.Health)) {
    if (w.Health.left[entity] > 0) continue;
    w.despawn(entity);
    if (w.owner(entity)) loseShip(w, entity);
    else killMonster(w, entity);
  }
}

function loseShip(w: World, ship: Entity): void {
  const player = w.owner(ship);
  w.player.deaths[player]++;
  w.player.respawnIn[player] = SHIP.respawn;
  w.player.power[player] = Math.max(0, w.Ship.power[ship] - 1);
}

function killMonster(w: World, monster: Entity): void {
  const kind = w.Monster.kind[monster];
  const by = w.Health.by[monster];
  const gift = w.Ai.gift[monster];
  const x = w.Position.x[monster];
  const y = w.Position.y[monster];
  const points = by ? MONSTERS[kind].points * multiplier(w.player.streak[by]) : 0;
  if (by) {
    addScore(w, by, points);
    w.player.kills[by]++;
    w.player.streak[by]++;
  }
  w.emit.killed({ x, y, kind, by, points }, { unreliable: kind !== Kind.Queen });
  lastAct(w, monster);
  if (gift) {
    const Position = { x, y: Math.max(PICKUP.radius, Math.min(HEIGHT - PICKUP.radius, y)) };
    w.spawn({ Pickup: { gift }, Position, Velocity: { x: -PICKUP.speed }, Hitbox: { radius: PICKUP.radius } });
  }
  if (kind === Kind.Queen) win(w);
}

function win(w: World): void {
  w.match.won = 1;
  // The bonus is shared out, so that the players' scores add up to the crew's.
  const crew = w.players();
  const bonus = w.match.lives * POINTS_PER_SPARE_SHIP;
  crew.forEach((player, index) => addScore(w, player, Math.floor((bonus + index) / crew.length)));
  beginEnding(w);
}

function beginEnding(w: World): void {
  w.match.endsIn = ENDING_TICKS;
  w.setJoinable(false);
}

export function decideMatch(w: World): void {
  if (w.match.won) for (const hazard of w.query(w.Hitbox)) w.despawn(hazard);
  if (w.match.endsIn > 0) {
    if (--w.match.endsIn === 0) w.finish();
  } else if (w.match.lives === 0) {
    // A dropped player's ship cannot be hurt, so it must not keep the others waiting either.
    const present = w.players().filter((player) => w.connected(player));
    if (present.length > 0 && !present.some((player) => shipOf(w, player))) beginEnding(w);
  }
}

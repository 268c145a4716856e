// What every monster can do.
import { atan2, cos, NO_ENTITY, sin } from 'roomkeep/game';
import type { Entity } from 'roomkeep/game';
import { BULLET, DIFFICULTIES, Gift, HEALTH_PER_ALLY, MONSTERS } from '../figures.js';
import type { World } from '../schema.js';

/** Bullets stop at this many, so that a full world never costs a player a ship or a missile. */
const MAX_BULLETS = 130;

export const pace = (w: World): number => DIFFICULTIES[w.options.difficulty].pace;

export function spawnMonster(w: World, kind: number, x: number, y: number, gift: number = Gift.None): Entity {
  const { radius, health } = MONSTERS[kind];
  const allies = Math.max(0, w.players().filter((player) => w.connected(player)).length - 1);
  const full = Math.floor(health * (1 + allies * HEALTH_PER_ALLY));
  return w.spawn({
    Monster: { kind },
    Position: { x, y, rotation: Math.PI },
    Velocity: {},
    Hitbox: { radius },
    Health: { left: full, full },
    Ai: { homeY: y, gift },
  });
}

export function enterState(w: World, monster: Entity, state: number): void {
  w.Ai.state[monster] = state;
  w.Ai.age[monster] = 0;
}

/** True once in each `period` ticks of the monster's present state; more often at a higher difficulty. */
export function every(w: World, monster: Entity, period: number, offset = 0): boolean {
  return w.Ai.age[monster] % Math.round(period / pace(w)) === offset;
}

export function distanceSquared({ Position: { x, y } }: World, a: Entity, b: Entity): number {
  return (x[a] - x[b]) * (x[a] - x[b]) + (y[a] - y[b]) * (y[a] - y[b]);
}

/** The nearest ship that someone is flying. */
export function prey(w: World, monster: Entity): Entity {
  let nearest = NO_ENTITY;
  for (const ship of w.query(w.Ship)) {
    if (!w.connected(w.owner(ship))) continue;
    if (!nearest || distanceSquared(w, monster, ship) < distanceSquared(w, monster, nearest)) nearest = ship;
  }
  return nearest;
}

/** The heading towards the prey; with none, straight ahead. */
export function aim(w: World, monster: Entity): number {
  const { x, y } = w.Position;
  const ship = prey(w, monster);
  return ship ? atan2(y[ship] - y[monster], x[ship] - x[monster]) : Math.PI;
}

export function turnTowards(w: World, monster: Entity, heading: number, radiansPerSecond: number): void {
  const turn = heading - w.Position.rotation[monster];
  const shortest = turn - 2 * Math.PI * Math.round(turn / (2 * Math.PI));
  const most = radiansPerSecond * w.dt;
  w.Position.rotation[monster] += Math.max(-most, Math.min(most, shortest));
}

export function setCourse(w: World, entity: Entity, heading: number, speed: number): void {
  w.Velocity.x[entity] = cos(heading) * speed;
  w.Velocity.y[entity] = sin(heading) * speed;
}

/** Eases towards a point, no faster than `speed` along either axis. */
export function approach(w: World, monster: Entity, x: number, y: number, speed: number): void {
  w.Velocity.x[monster] = Math.max(-speed, Math.min(speed, (x - w.Position.x[monster]) * 3));
  w.Velocity.y[monster] = Math.max(-speed, Math.min(speed, (y - w.Position.y[monster]) * 3));
}

/** Fires `count` bullets, `gap` radians apart, centred on `heading`. */
export function shoot(w: World, monster: Entity, heading: number, speed: number, count = 1, gap = 0): void {
  if (w.count(w.Bullet) + count > MAX_BULLETS) return;
  const muzzle = w.Hitbox.radius[monster] * 0.8;
  for (let i = 0; i < count; i++) {
    const rotation = heading + (i - (count - 1) / 2) * gap;
    const x = w.Position.x[monster] + cos(rotation) * muzzle;
    const y = w.Position.y[monster] + sin(rotation) * muzzle;
    const bullet = w.spawn({
      Bullet: {},
      Position: { x, y, rotation },
      Velocity: {},
      Hitbox: { radius: BULLET.radius },
    });
    if (bullet) setCourse(w, bullet, rotation, speed * pace(w));
  }
}

export function shootRing(w: World, monster: Entity, heading: number, speed: number, count: number): void {
  shoot(w, monster, heading, speed, count, (2 * Math.PI) / count);
}

// What ships do to each other. Only the server decides it.
import type { Entity, Player } from 'roomkeep/game';
import { SHIPS, WEAPONS } from './catalogue.js';
import { Sound, ticks } from './schema.js';
import type { World } from './schema.js';
import { makeSound } from './senses.js';

const SALVAGE_RADIUS = 24;
const SALVAGE_HEALTH = 80;
const SALVAGE_SECONDS = 12;
const RESPAWN_SECONDS = 3;
const BOUNCINESS = 0.7;
/** Ships that touch more gently than this take no damage. */
const HARMLESS_SPEED = 60;
const DAMAGE_PER_SPEED = 0.12;
const LARGEST_RADIUS = Math.max(SALVAGE_RADIUS, ...[...SHIPS, ...WEAPONS].map(({ radius }) => radius));

const radiusOf = (w: World, ship: Entity) => SHIPS[w.Ship.model[ship]].radius;

function distance(w: World, a: Entity, b: Entity): number {
  const dx = w.Position.x[b] - w.Position.x[a];
  const dy = w.Position.y[b] - w.Position.y[a];
  return Math.sqrt(dx * dx + dy * dy);
}

export function collide(w: World): void {
  for (const ship of w.query(w.Ship)) {
    const radius = radiusOf(w, ship);
    for (const other of w.near(w.Position, w.Position.x[ship], w.Position.y[ship], radius + LARGEST_RADIUS)) {
      if (w.owner(other) === w.owner(ship)) continue;
      const gap = distance(w, ship, other) - radius;
      if (w.has(other, w.Shot)) {
        if (gap < WEAPONS[w.Shot.weapon[other]].radius) strike(w, ship, other);
      } else if (w.has(other, w.Ship)) {
        if (ship < other && gap < radiusOf(w, other)) bounce(w, ship, other);
      } else if (w.has(other, w.Salvage) && gap < SALVAGE_RADIUS) {
        repair(w, ship, other);
      }
    }
  }
}

function damage(w: World, ship: Entity, amount: number, by: Player): void {
  if (w.Ship.health[ship] <= 0) return;
  w.Ship.health[ship] -= Math.round(amount);
  w.Ship.lastHitBy[ship] = by;
}

function strike(w: World, target: Entity, shot: Entity): void {
  const { damage: amount, blastRadius } = WEAPONS[w.Shot.weapon[shot]];
  const shooter = w.owner(shot);
  damage(w, target, amount, shooter);
  makeSound(w, blastRadius ? Sound.blast : Sound.hit, shot, w.Shot.weapon[shot]);
  w.despawn(shot);
  if (!blastRadius) return;

  for (const ship of w.query(w.Ship)) {
    if (ship === target || w.owner(ship) === shooter) continue;
    const closeness = 1 - (distance(w, ship, shot) - radiusOf(w, ship)) / blastRadius;
    if (closeness > 0) damage(w, ship, amount * Math.min(1, closeness), shooter);
  }
}

/** The sturdier ship is the heavier: it gives way less, and takes less of the damage. */
function bounce(w: World, a: Entity, b: Entity): void {
  const { Position, Velocity } = w;
  const apart = distance(w, a, b);
  const nx = apart ? (Position.x[b] - Position.x[a]) / apart : 1;
  const ny = apart ? (Position.y[b] - Position.y[a]) / apart : 0;
  const overlap = radiusOf(w, a) + radiusOf(w, b) - apart;
  const closingSpeed = Math.max(0, (Velocity.x[a] - Velocity.x[b]) * nx + (Velocity.y[a] - Velocity.y[b]) * ny);
  const mass = (ship: Entity) => SHIPS[w.Ship.model[ship]].health;

  const recoil = (ship: Entity, other: Entity, direction: number) => {
    const share = mass(other) / (mass(a) + mass(b));
    const kick = direction * share * closingSpeed * (1 + BOUNCINESS);
    Position.x[ship] += nx * direction * share * overlap;
    Position.y[ship] += ny * direction * share * overlap;
    Velocity.x[ship] += nx * kick;
    Velocity.y[ship] += ny * kick;
    if (closingSpeed > HARMLESS_SPEED) damage(w, ship, closingSpeed * DAMAGE_PER_SPEED * share, w.owner(other));
  };
  recoil(a, b, -1);
  recoil(b, a, 1);
  if (closingSpeed > HARMLESS_SPEED) makeSound(w, Sound.bump, a);
}

function repair(w: World, ship: Entity, salvage: Entity): void {
  const { health } = w.Ship;
  if (health[ship] <= 0) return;
  health[ship] = Math.min(SHIPS[w.Ship.model[ship]].health, health[ship] + SALVAGE_HEALTH);
  makeSound(w, Sound.repair, ship);
  w.despawn(salvage);
}

export function destroyShips(w: World): void {
  for (const ship of w.query(w.Ship)) {
    if (w.Ship.health[ship] > 0) continue;
    const victim = w.owner(ship);
    const by = w.Ship.lastHitBy[ship];
    w.player.deaths[victim] += 1;
    w.player.kills[by] += 1;
    w.emit.destroyed({ victim, by }, { to: [victim, by], spectators: true });
    makeSound(w, Sound.explosion, ship);

    const Position = { x: w.Position.x[ship], y: w.Position.y[ship], heading: w.Position.heading[ship] };
    w.despawn(ship);
    w.player.eye[victim] = w.spawn({ Position, Wreck: { respawnAt: w.tick + ticks(RESPAWN_SECONDS) } }, victim);
    w.spawn({ Position, Salvage: {}, Lifetime: { endsAt: w.tick + ticks(SALVAGE_SECONDS) } });
  }
}

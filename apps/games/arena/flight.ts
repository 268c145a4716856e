// What a pilot does to their own ship and shots. Clients predict all of it.
import { cos, sin } from 'roomkeep/game';
import type { Entity } from 'roomkeep/game';
import { SHIPS, WEAPONS } from './catalogue.js';
import type { Weapon } from './catalogue.js';
import { Sound, ticks } from './schema.js';
import type { World } from './schema.js';
import { makeSound } from './senses.js';

/** Shares of its speed that a ship loses in a second. */
const COASTING_DRAG = 0.35;
const BRAKING_DRAG = 4;
/** How hard the rim pushes back, for each unit that a ship is beyond it. */
const RIM_STIFFNESS = 30;
const PELLET_SPREAD_RADIANS = 0.09;

export function steer(w: World): void {
  const { Position, Velocity, dt } = w;
  for (const ship of w.query(w.Ship)) {
    const { left, right, accelerate, brake } = w.input(w.owner(ship));
    const { turnRate, acceleration, topSpeed } = SHIPS[w.Ship.model[ship]];
    const heading = (Position.heading[ship] += (right - left) * turnRate * dt);

    // Under thrust, drag and acceleration balance at top speed.
    const drag = brake ? BRAKING_DRAG : accelerate ? acceleration / topSpeed : COASTING_DRAG;
    let ax = -Velocity.x[ship] * drag;
    let ay = -Velocity.y[ship] * drag;
    if (accelerate) {
      ax += cos(heading) * acceleration;
      ay += sin(heading) * acceleration;
    }

    const x = Position.x[ship];
    const y = Position.y[ship];
    const distance = Math.sqrt(x * x + y * y);
    if (distance > w.match.radius) {
      const push = ((distance - w.match.radius) * RIM_STIFFNESS) / distance;
      ax -= x * push;
      ay -= y * push;
    }
    Velocity.x[ship] += ax * dt;
    Velocity.y[ship] += ay * dt;
  }
}

/** Fractional while a round is coming back. */
export function roundsLeft(weapon: Weapon, fullAt: number, tick: number): number {
  return weapon.rounds - Math.max(0, fullAt - tick) / ticks(weapon.rechargeSeconds);
}

export function fireWeapons(w: World): void {
  for (const ship of w.query(w.Ship)) {
    const { primary, secondary } = w.input(w.owner(ship));
    const { weapons } = SHIPS[w.Ship.model[ship]];
    if (primary) pullTrigger(w, ship, w.Primary, weapons[0]);
    if (secondary) pullTrigger(w, ship, w.Secondary, weapons[1]);
  }
}

function pullTrigger(w: World, ship: Entity, state: World['Primary'], weaponId: number): void {
  const weapon = WEAPONS[weaponId];
  if (w.tick < state.readyAt[ship] || roundsLeft(weapon, state.fullAt[ship], w.tick) < 1) return;
  state.readyAt[ship] = w.tick + ticks(weapon.cooldownSeconds);
  state.fullAt[ship] = Math.max(state.fullAt[ship], w.tick) + ticks(weapon.rechargeSeconds);

  const launched = weapon.speed > 0;
  const muzzle = SHIPS[w.Ship.model[ship]].radius * (launched ? 1 : -1);
  for (let pellet = 0; pellet < weapon.pellets; pellet++) {
    const heading = w.Position.heading[ship] + (pellet - (weapon.pellets - 1) / 2) * PELLET_SPREAD_RADIANS;
    const dx = cos(heading);
    const dy = sin(heading);
    w.spawn(
      {
        Shot: { weapon: weaponId },
        Position: { x: w.Position.x[ship] + dx * muzzle, y: w.Position.y[ship] + dy * muzzle, heading },
        Velocity: launched
          ? { x: w.Velocity.x[ship] + dx * weapon.speed, y: w.Velocity.y[ship] + dy * weapon.speed }
          : {},
        Lifetime: { endsAt: w.tick + ticks(weapon.lifeSeconds) },
      },
      w.owner(ship),
    );
  }
  makeSound(w, Sound.fire, ship, weaponId);
}

export function move(w: World): void {
  const { Position, Velocity, dt } = w;
  for (const entity of w.query(Velocity)) {
    Position.x[entity] += Velocity.x[entity] * dt;
    Position.y[entity] += Velocity.y[entity] * dt;
  }
}

/** Things end when their time is up, or well beyond the rim, before they could reach the end of the coordinates. */
export function expire(w: World): void {
  const limit = w.match.radius + 300;
  for (const entity of w.query(w.Lifetime)) {
    const lost = Math.abs(w.Position.x[entity]) > limit || Math.abs(w.Position.y[entity]) > limit;
    if (lost || w.tick >= w.Lifetime.endsAt[entity]) w.despawn(entity);
  }
}

// The boss. She changes her attack with each third of her health.
import { sin } from 'roomkeep/game';
import type { Entity } from 'roomkeep/game';
import { Gift, HEIGHT, Kind, SECOND, WIDTH } from '../figures.js';
import type { World } from '../schema.js';
import { aim, approach, enterState, every, pace, prey, shoot, shootRing, spawnMonster } from './swarm.js';

const THRONE_X = WIDTH - 150;
const PHASES = [fans, spirals, charges];
const CHARGE = { warn: 3 * SECOND, rush: 4 * SECOND, back: 5.3 * SECOND, cycle: 7.5 * SECOND };

export function queen(w: World, self: Entity, age: number): void {
  const phase = Math.floor((1 - w.Health.left[self] / w.Health.full[self]) * PHASES.length);
  if (phase > w.Ai.state[self]) {
    enterState(w, self, phase);
    w.emit.enraged({ x: w.Position.x[self], y: w.Position.y[self] });
    spawnMonster(w, Kind.Drone, WIDTH, HEIGHT / 2, phase === 1 ? Gift.Power : Gift.Repair);
    return;
  }
  PHASES[w.Ai.state[self]](w, self, age);
}

function fans(w: World, self: Entity, age: number): void {
  approach(w, self, THRONE_X, HEIGHT / 2 + sin(age / 70) * 150, 150);
  if (age < 1.5 * SECOND) return;
  if (every(w, self, 90)) shoot(w, self, aim(w, self), 210, 7, 0.2);
  if (every(w, self, 90, 25)) shoot(w, self, aim(w, self), 170, 6, 0.2);
}

function spirals(w: World, self: Entity, age: number): void {
  approach(w, self, THRONE_X - 90, HEIGHT / 2 + sin(age / 110) * 60, 120);
  if (every(w, self, 9)) shootRing(w, self, age / 43, 165, 4);
  if (!every(w, self, 200, 60)) return;
  for (const side of [-1, 1]) {
    const mite = spawnMonster(w, Kind.Mite, w.Position.x[self], w.Position.y[self] + side * 70);
    if (mite) w.Position.rotation[mite] = (side * Math.PI) / 2;
  }
}

function charges(w: World, self: Entity, age: number): void {
  const ship = prey(w, self);
  w.Monster.warning[self] = age >= CHARGE.warn && age < CHARGE.rush ? 1 : 0;
  if (age < CHARGE.warn) {
    if (ship) w.Ai.homeY[self] = w.Position.y[ship];
    approach(w, self, THRONE_X, w.Ai.homeY[self], 130);
    if (every(w, self, 50, 20)) shootRing(w, self, aim(w, self), 185, 19);
  } else if (age < CHARGE.rush) {
    approach(w, self, THRONE_X + 50, w.Position.y[self], 60);
  } else if (age < CHARGE.back) {
    approach(w, self, 60, w.Position.y[self], 700 * pace(w));
  } else {
    approach(w, self, THRONE_X, HEIGHT / 2, 380);
    if (every(w, self, 40)) shoot(w, self, aim(w, self), 220, 3, 0.25);
  }
  if (age >= CHARGE.cycle) w.Ai.age[self] = 0;
}

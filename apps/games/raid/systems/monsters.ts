import { cos } from 'roomkeep/game';
import type { Entity } from 'roomkeep/game';
import { Kind, SECOND, WIDTH } from '../figures.js';
import type { World } from '../schema.js';
import { queen } from './queen.js';
import { aim, approach, distanceSquared, enterState, every, pace, prey } from './swarm.js';
import { setCourse, shoot, shootRing, spawnMonster, turnTowards } from './swarm.js';

const [ARRIVING, WINDING_UP, STRIKING] = [0, 1, 2];
const MINE_TRIGGER_DISTANCE = 150;

/** Weaves across the field. One in a while takes a shot, if it is still far off. */
function drone(w: World, self: Entity, age: number): void {
  w.Velocity.x[self] = -150;
  w.Velocity.y[self] = cos(age / 20) * 130;
  if (age === SECOND && w.random() < 0.12 * w.match.sector * pace(w)) shoot(w, self, aim(w, self), 170);
}

/** Stops, takes aim, and throws itself along that line. */
function dart(w: World, self: Entity, age: number): void {
  const state = w.Ai.state[self];
  if (state === ARRIVING) {
    approach(w, self, WIDTH - 150, w.Ai.homeY[self], 320);
    if (age > 0.8 * SECOND) enterState(w, self, WINDING_UP);
  } else if (state === WINDING_UP) {
    setCourse(w, self, 0, 20);
    turnTowards(w, self, aim(w, self), 4);
    if (age > 0.8 * SECOND) enterState(w, self, STRIKING);
  } else {
    setCourse(w, self, w.Position.rotation[self], 520 * pace(w));
  }
  w.Monster.warning[self] = state === WINDING_UP ? 1 : 0;
}

/** Holds the far side and fires aimed bursts, until it gives up and flies through. */
function gunner(w: World, self: Entity, age: number): void {
  turnTowards(w, self, aim(w, self), 2);
  if (age > 11 * SECOND) return setCourse(w, self, Math.PI, 200);
  approach(w, self, WIDTH - 130, w.Ai.homeY[self] + cos(age / 50) * 45, 160);
  if (every(w, self, 110, 50) || every(w, self, 110, 58) || every(w, self, 110, 66)) {
    shoot(w, self, w.Position.rotation[self], 230);
  }
}

/** Drifts towards a ship and, once near, bursts into a ring of bullets. */
function mine(w: World, self: Entity, age: number): void {
  const ship = prey(w, self);
  if (w.Ai.state[self] === ARRIVING) {
    w.Velocity.x[self] = -110;
    w.Velocity.y[self] = ship ? Math.max(-35, Math.min(35, w.Position.y[ship] - w.Position.y[self])) : 0;
    if (ship && distanceSquared(w, self, ship) < MINE_TRIGGER_DISTANCE * MINE_TRIGGER_DISTANCE) {
      enterState(w, self, WINDING_UP);
      setCourse(w, self, Math.PI, 30);
      w.Monster.warning[self] = 1;
    }
  } else if (age > 0.7 * SECOND) {
    w.Health.damage[self] = w.Health.left[self];
  }
}

/** Slow and tough. It fires wide fans, and is full of mites. */
function brood(w: World, self: Entity): void {
  setCourse(w, self, Math.PI, 62);
  if (every(w, self, 150, 90)) shoot(w, self, Math.PI, 150, 5, 0.3);
}

/** Chases a ship in wide turns, until it tires. */
function mite(w: World, self: Entity, age: number): void {
  if (age > 15 && age < 4 * SECOND) turnTowards(w, self, aim(w, self), 2);
  setCourse(w, self, w.Position.rotation[self], 185 * pace(w));
}

/** Tumbles along a straight line. */
function rock(w: World, self: Entity, age: number): void {
  if (age === 0) setCourse(w, self, Math.PI + (w.random() - 0.5) * 0.3, 110 + w.random() * 90);
}

/** By kind. */
const BEHAVIOURS = [drone, dart, gunner, mine, brood, mite, rock, queen];

export function steerMonsters(w: World): void {
  for (const monster of w.query(w.Monster)) BEHAVIOURS[w.Monster.kind[monster]](w, monster, w.Ai.age[monster]++);
}

/** What a monster does as it dies. */
export function lastAct(w: World, self: Entity): void {
  const kind = w.Monster.kind[self];
  if (kind === Kind.Mine) shootRing(w, self, w.random(), 150, 10);
  if (kind !== Kind.Brood) return;
  for (let i = 0; i < 6; i++) {
    const young = spawnMonster(w, Kind.Mite, w.Position.x[self], w.Position.y[self]);
    if (young) w.Position.rotation[young] = (i * Math.PI) / 3;
  }
}

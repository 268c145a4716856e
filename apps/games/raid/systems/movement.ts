import type { Entity } from 'roomkeep/game';
import { HEIGHT, WIDTH } from '../figures.js';
import type { World } from '../schema.js';

const EDGE = 20;

function move({ Position, Velocity, dt }: World, entity: Entity): void {
  Position.x[entity] += Velocity.x[entity] * dt;
  Position.y[entity] += Velocity.y[entity] * dt;
}

export function moveShipsAndMissiles(w: World): void {
  const { x, y } = w.Position;
  for (const ship of w.query(w.Ship)) {
    move(w, ship);
    x[ship] = Math.max(EDGE, Math.min(WIDTH - EDGE, x[ship]));
    y[ship] = Math.max(EDGE, Math.min(HEIGHT - EDGE, y[ship]));
  }
  for (const missile of w.query(w.Missile)) move(w, missile);
}

export function moveHazards(w: World): void {
  for (const monster of w.query(w.Monster)) move(w, monster);
  for (const bullet of w.query(w.Bullet)) move(w, bullet);
  for (const pickup of w.query(w.Pickup)) move(w, pickup);
}

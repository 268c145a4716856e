import type { Entity } from 'roomkeep/game';
import { HEIGHT, WIDTH } from '../figures.js';
import type { World } from '../schema.js';

const EDGE = 20;

function move({ Position, dt }: World, entity: Entity, velocity: World['Velocity' | 'Thrust']): void {
  Position.x[entity] += velocity.x[entity] * dt;
  Position.y[entity] += velocity.y[entity] * dt;
}

export function moveShipsAndMissiles(w: World): void {
  const { x, y } = w.Position;
  for (const ship of w.query(w.Ship)) {
    move(w, ship, w.Thrust);
    x[ship] = Math.max(EDGE, Math.min(WIDTH - EDGE, x[ship]));
    y[ship] = Math.max(EDGE, Math.min(HEIGHT - EDGE, y[ship]));
  }
  for (const missile of w.query(w.Missile)) move(w, missile, w.Thrust);
}

export function moveHazards(w: World): void {
  for (const entity of w.query(w.Velocity)) move(w, entity, w.Velocity);
}

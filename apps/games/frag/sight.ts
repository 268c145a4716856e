// What each player is sent: what they see, and what they could see by the time that the packet is drawn.
import type { Entity, Player, View } from 'roomkeep/game';
import { distanceToWall, isClear } from './map.js';
import { RADIUS, RANGE, RUN_SPEED } from './schema.js';
import type { Frag } from './schema.js';

/** A client shows its own fighter ahead of the server, by up to about this far. */
const VIEWER_LEEWAY = RUN_SPEED * 0.25;
/** A target shows before its centre does, and needs a snapshot or two to be drawn from. */
const TARGET_LEEWAY = RADIUS + RUN_SPEED * 0.05;
const SIDES = [0, -1, 1];

/** How far one can step from (x, y) along a unit vector, short of a wall. */
const sidestep = (x: number, y: number, dx: number, dy: number, leeway: number) =>
  Math.max(0, distanceToWall(x, y, dx, dy, leeway) - 0.01);

/** Tries the lines between the two points, and between where each gets by stepping aside. */
export function mightSee(fromX: number, fromY: number, toX: number, toY: number): boolean {
  const distance = Math.sqrt((toX - fromX) * (toX - fromX) + (toY - fromY) * (toY - fromY));
  if (distance > RANGE + VIEWER_LEEWAY) return false;
  if (isClear(fromX, fromY, toX, toY)) return true;

  const acrossX = (fromY - toY) / distance;
  const acrossY = (toX - fromX) / distance;
  for (const toSide of SIDES) {
    const toStep = toSide && toSide * sidestep(toX, toY, acrossX * toSide, acrossY * toSide, TARGET_LEEWAY);
    for (const side of SIDES) {
      const step = side && side * sidestep(fromX, fromY, acrossX * side, acrossY * side, VIEWER_LEEWAY);
      if (isClear(fromX + acrossX * step, fromY + acrossY * step, toX + acrossX * toStep, toY + acrossY * toStep)) {
        return true;
      }
    }
  }
  return false;
}

export function interest(w: View<Frag>, player: Player, see: (entity: Entity) => void): void {
  const { x, y } = w.Position;
  const eye = w.player.eye[player];
  for (const entity of w.query(w.Position)) {
    if (mightSee(x[eye], y[eye], x[entity], y[entity])) see(entity);
  }
}

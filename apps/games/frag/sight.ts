// What each player is sent: their team, what they see, and what they could see by the time that the packet is drawn.
import type { Entity, Player, View } from 'roomkeep/game';
import { distanceToWall, isClear } from './map.js';
import { areAllies, RADIUS, RANGE, RUN_SPEED } from './schema.js';
import type { Frag } from './schema.js';

/** A client shows its own fighter ahead of the server, by up to about this far. */
const VIEWER_LEEWAY = RUN_SPEED * 0.25;
/** A target shows before its centre does, and needs a snapshot or two to be drawn from. */
const TARGET_LEEWAY = RADIUS + RUN_SPEED * 0.05;
const SIDES = [0, -1, 1];

/** How far one can step from (x, y) along a unit vector, short of a wall. */
const sidestep = (x: number, y: number, dx: number, dy: number, leeway: number) =>
  Math.max(0, distanceToWall(x, y, dx, dy, leeway) - 0.01);

/** Tries the lines between two points, and between where each gets by stepping aside. */
function anyLineIsClear(
  fromX: number,
  fromY: number,
  toX: number,
  toY: number,
  fromLeeway: number,
  toLeeway: number,
): boolean {
  const distance = Math.sqrt((toX - fromX) * (toX - fromX) + (toY - fromY) * (toY - fromY));
  if (distance > RANGE + fromLeeway) return false;
  if (distance === 0) return true;

  const acrossX = (fromY - toY) / distance;
  const acrossY = (toX - fromX) / distance;
  for (const toSide of SIDES) {
    const toStep = toSide && toSide * sidestep(toX, toY, acrossX * toSide, acrossY * toSide, toLeeway);
    for (const side of SIDES) {
      const step = side && side * sidestep(fromX, fromY, acrossX * side, acrossY * side, fromLeeway);
      if (isClear(fromX + acrossX * step, fromY + acrossY * step, toX + acrossX * toStep, toY + acrossY * toStep)) {
        return true;
      }
      if (fromLeeway === 0) break;
    }
  }
  return false;
}

/** Whether a fighter's middle or either of its sides is in plain sight. */
export function shows(fromX: number, fromY: number, toX: number, toY: number): boolean {
  return anyLineIsClear(fromX, fromY, toX, toY, 0, RADIUS);
}

export function interest(w: View<Frag>, player: Player, see: (entity: Entity) => void): void {
  const { x, y } = w.Position;
  const eye = w.player.eye[player];
  for (const entity of w.query(w.Position)) {
    const isAlly = w.has(entity, w.Fighter) && areAllies(w, player, w.owner(entity));
    const mightShow = isAlly || anyLineIsClear(x[eye], y[eye], x[entity], y[entity], VIEWER_LEEWAY, TARGET_LEEWAY);
    if (mightShow || shows(x[eye], y[eye], x[entity], y[entity])) see(entity);
  }
}

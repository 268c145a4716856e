// The shape of the pitch, and what its walls do to a disc. The centre spot is (0, 0), and Ember attacks towards +x.
import type { Team } from 'roomkeep/game';

export const EMBER = 1 as Team;
export const TIDE = 2 as Team;

export const HALF_LENGTH = 20;
export const HALF_WIDTH = 12;
/** Round corners keep the ball from being trapped. */
export const CORNER_RADIUS = 4.5;
export const GOAL_HALF_WIDTH = 4;
export const GOAL_DEPTH = 2.6;
export const RUNNER_RADIUS = 0.95;
export const BALL_RADIUS = 0.62;

export interface Point {
  x: number;
  y: number;
}

/** The sign of x at the goal that a team attacks. */
export const attackSign = (team: number): number => (team === EMBER ? 1 : -1);
export const otherTeam = (team: Team): Team => (team === EMBER ? TIDE : EMBER);
export const length = (x: number, y: number): number => Math.sqrt(x * x + y * y);
export const clamp = (value: number, least: number, most: number): number => Math.min(Math.max(value, least), most);

/** The move that takes a disc at (x, y) out of the walls: zero if it touches none. */
export function wallPush(x: number, y: number, radius: number): Point {
  // The pitch is symmetric, so work in the quarter where both are positive.
  const along = Math.abs(x);
  const across = Math.abs(y);
  const intoCornerX = along - (HALF_LENGTH - CORNER_RADIUS);
  const intoCornerY = across - (HALF_WIDTH - CORNER_RADIUS);
  const toPostX = HALF_LENGTH - along;
  const toPostY = GOAL_HALF_WIDTH - across;
  const push = { x: 0, y: 0 };

  if (intoCornerX > 0 && intoCornerY > 0) {
    const share = Math.min(0, (CORNER_RADIUS - radius) / length(intoCornerX, intoCornerY) - 1);
    push.x = intoCornerX * share;
    push.y = intoCornerY * share;
  } else if (toPostX > 0 && toPostY > 0) {
    const share = Math.min(0, 1 - radius / length(toPostX, toPostY));
    push.x = toPostX * share;
    push.y = toPostY * share;
  } else if (toPostX < toPostY) {
    push.x = Math.min(0, toPostX + GOAL_DEPTH - radius);
    push.y = Math.min(0, toPostY - radius);
  } else {
    push.x = Math.min(0, toPostX - radius);
    push.y = Math.min(0, HALF_WIDTH - across - radius);
  }
  if (x < 0) push.x = -push.x;
  if (y < 0) push.y = -push.y;
  return push;
}

// Walking, and not walking through things.
import type { Entity } from 'roomkeep/game';
import { CATAPULT, KINDS, NOTICE, PIKEMAN } from './kinds.js';
import { clamp, length, MAP_SIZE, OBSTACLES } from './map.js';
import type { Point } from './map.js';
import { ADVANCE, GOAL_CELL, MARCH } from './schema.js';
import type { World } from './schema.js';

/** Near enough to a goal. A troop that was nudged aside does not push back. */
const ARRIVED = 28;
const WIDEST_TROOP = KINDS[CATAPULT].radius;
/** The share of an overlap that two troops each give way in a tick. */
const GIVE = 0.35;

const cellOf = (paces: number) => Math.round(clamp(paces, GOAL_CELL, MAP_SIZE - GOAL_CELL) / GOAL_CELL);

export function setGoal(w: World, troop: Entity, goal: Point): void {
  w.Troop.goalX[troop] = cellOf(goal.x);
  w.Troop.goalY[troop] = cellOf(goal.y);
}

/** The distance between the edges of two bodies. */
export function gapBetween(w: World, a: Entity, b: Entity): number {
  const { x, y } = w.Position;
  return length(x[a] - x[b], y[a] - y[b]) - KINDS[w.Body.kind[a]].radius - KINDS[w.Body.kind[b]].radius;
}

export function walk(w: World): void {
  const { x, y } = w.Position;
  const { stance, inStep, goalX, goalY } = w.Troop;
  for (const troop of w.query(w.Troop)) {
    const { speed: topSpeed, reach } = KINDS[w.Body.kind[troop]];
    const target = w.Body.target[troop];
    if (target && gapBetween(w, troop, target) <= reach) continue;

    const dx = (target ? x[target] : goalX[troop] * GOAL_CELL) - x[troop];
    const dy = (target ? y[target] : goalY[troop] * GOAL_CELL) - y[troop];
    const left = length(dx, dy);
    const speed = inStep[troop] && (!target || left > NOTICE) ? Math.min(topSpeed, KINDS[PIKEMAN].speed) : topSpeed;
    if (left > ARRIVED) {
      x[troop] += (dx / left) * speed;
      y[troop] += (dy / left) * speed;
    } else if (stance[troop] === MARCH) stance[troop] = ADVANCE;
  }
}

export function jostle(w: World): void {
  const { x, y } = w.Position;
  const { kind } = w.Body;
  for (const troop of w.query(w.Troop)) {
    const { radius } = KINDS[kind[troop]];
    // Only the wider troop of a pair handles it, which keeps the search of the many narrow ones small.
    for (const other of w.near(w.Position, x[troop], y[troop], 2 * radius)) {
      const otherRadius = KINDS[kind[other]].radius;
      if (otherRadius > radius || (otherRadius === radius && other <= troop) || !w.has(other, w.Troop)) continue;
      const dx = x[other] - x[troop] || 0.5;
      const dy = y[other] - y[troop] || 0.5;
      const apart = length(dx, dy);
      const push = (Math.max(radius + otherRadius - apart, 0) * GIVE) / apart;
      x[troop] -= dx * push;
      y[troop] -= dy * push;
      x[other] += dx * push;
      y[other] += dy * push;
    }
  }
}

export function skirtObstacles(w: World): void {
  for (const { x, y, radius } of OBSTACLES) skirt(w, x, y, radius);
  for (const building of w.query(w.Building)) {
    skirt(w, w.Position.x[building], w.Position.y[building], KINDS[w.Body.kind[building]].radius);
  }
}

/** Puts troops that are inside a circle on its edge, a little further round towards where they are going. */
function skirt(w: World, centreX: number, centreY: number, radius: number): void {
  const { x, y } = w.Position;
  for (const troop of w.near(w.Position, centreX, centreY, radius + WIDEST_TROOP)) {
    if (!w.has(troop, w.Troop)) continue;
    const kind = KINDS[w.Body.kind[troop]];
    const edge = radius + kind.radius;
    const dx = x[troop] - centreX || 0.5;
    const dy = y[troop] - centreY;
    const apart = length(dx, dy);
    if (apart >= edge) continue;

    const target = w.Body.target[troop];
    const wayX = (target ? x[target] : w.Troop.goalX[troop] * GOAL_CELL) - centreX;
    const wayY = (target ? y[target] : w.Troop.goalY[troop] * GOAL_CELL) - centreY;
    const goalIsInside = length(wayX, wayY) < edge;
    const sidestep = goalIsInside ? 0 : Math.min(edge - apart, kind.speed) * (dx * wayY >= dy * wayX ? 1 : -1);
    x[troop] = centreX + (dx * edge - dy * sidestep) / apart;
    y[troop] = centreY + (dy * edge + dx * sidestep) / apart;
    if (goalIsInside && !target) setGoal(w, troop, { x: x[troop], y: y[troop] });
  }
}

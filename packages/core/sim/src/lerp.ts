import { interpolate } from './layout.js';
import type { WorldState } from './state.js';

/**
 * Sets the moving fields of `drawn`, a copy of `to`, to `share` of the way there from the tick before. What has just
 * appeared or teleported stays where it is.
 */
export function lerpWorld(drawn: WorldState, from: WorldState, to: WorldState, share: number): void {
  const { mask, generation, jumpTick, highWater, tick } = to;
  for (const { bit, columns } of to.layout.components) {
    for (const column of columns) {
      if (!column.moving) continue;
      const [before, after, between] = [from, to, drawn].map((state) => state.values[column.index]);
      for (let entity = 1; entity <= highWater; entity++) {
        const goesOn = from.mask[entity] & mask[entity] & bit && from.generation[entity] === generation[entity];
        if (goesOn && jumpTick[entity] !== tick)
          between[entity] = interpolate(column, before[entity], after[entity], share);
      }
    }
  }
}

import type { Layout } from '#core/sim';
import { signExtend } from '#core/wire';
import { MAX_TELEPORTS } from './entities/format.js';
import type { PredictedState } from './predicted-state.js';

/** Short enough that the picture is soon true again, and long enough that the eye sees smooth motion. */
const HALF_LIFE_MS = 60;

/** Hides corrections: an entity is drawn where it would have been, and the difference fades. */
export class Smoothing {
  /** By key, then by column, in codes. */
  private readonly offsets = new Map<number, Float64Array>();
  private lastMs = 0;

  constructor(private readonly layout: Layout) {}

  /** Two states of the same tick, from before and after a correction. Only what is `steered` is drawn from them. */
  absorb(before: PredictedState, after: PredictedState, steered: ReadonlySet<number>): void {
    const { columns } = this.layout;
    for (let index = 0; index < after.count; index++) {
      const key = after.key(index);
      const old = before.indexOf(key, index);
      if (old < 0 || !steered.has(key)) continue;
      if (
        ((before.teleports(old) ^ after.teleports(index)) & MAX_TELEPORTS) !== 0 ||
        before.mask(old) !== after.mask(index)
      ) {
        this.forget(key);
        continue;
      }
      for (const column of columns) {
        const error = before.code(old, column.index) - after.code(index, column.index);
        if (!column.moving || error === 0) continue;
        if (!this.offsets.has(key)) this.offsets.set(key, new Float64Array(columns.length));
        this.offsets.get(key)![column.index] += column.kind === 'angle' ? signExtend(error, 16) : error;
      }
    }
  }

  fade(nowMs: number): void {
    const share = 0.5 ** ((nowMs - this.lastMs) / HALF_LIFE_MS);
    this.lastMs = nowMs;
    for (const offsets of this.offsets.values())
      for (let column = 0; column < offsets.length; column++) offsets[column] *= share;
  }

  offsetsOf(key: number): Float64Array | undefined {
    return this.offsets.get(key);
  }

  forget(key: number): void {
    this.offsets.delete(key);
  }
}

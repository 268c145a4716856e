// Lag compensation: the last few ticks are kept, so that rules can judge by what a player saw.
import { VIEW_LAG_STEPS } from './frame.js';
import { type Column, interpolate } from './layout.js';
import { Queries } from './queries.js';
import type { WorldState } from './state.js';
import type { AnyView, Lens, LensMaker, WorldParts } from './worlds.js';

/** Keeps the moving fields of the tick that has just ended, as those of `tick`. */
export function recordHistory(state: WorldState, tick = state.tick): void {
  const { highWater } = state;
  const offset = state.historyOffset(tick);
  for (const { index, moving } of state.layout.columns) {
    if (!moving) continue;
    const codes = state.codes[index];
    const history = state.history[index];
    for (let entity = 1; entity <= highWater; entity++) history[offset + entity] = codes[entity];
  }
}

/** What `w.seenBy` is. */
export function createSeenBy(
  { state, viewLag, hasPrediction }: WorldParts,
  present: AnyView,
  lensOn: LensMaker,
): (player: number) => AnyView {
  const { rewindTicks } = state.layout;
  const byPlayer: (Lens & { readonly past: Past })[] = [];
  const createPast = (): (typeof byPlayer)[number] => {
    const past = new Past(state);
    return { past, ...lensOn(new Queries(state, past.shown), past.values) };
  };
  return (player) => {
    if (rewindTicks === 0 || !state.presence[player]) return present;
    const { past, view, index } = (byPlayer[player] ??= createPast());
    const lagTicks = Math.min(viewLag[player] / VIEW_LAG_STEPS, rewindTicks);
    past.rewind(state.tick - lagTicks, hasPrediction ? player : undefined);
    index.forget();
    return view;
  };
}

/** The moving fields as they were a moment ago, worked out during a tick. */
class Past {
  /** By entity: 1 if it was there. */
  readonly shown: Uint8Array;
  /** By column. Those that do not move are the present's own. */
  readonly values: readonly Float64Array[];
  private filledTo = 0;

  constructor(private readonly state: WorldState) {
    const slots = state.alive.length;
    this.shown = new Uint8Array(slots);
    this.values = state.layout.columns.map(({ index, moving }) =>
      moving ? new Float64Array(slots) : state.values[index],
    );
  }

  /** Goes to a fractional tick within the history. What `predictor` predicts stays in the present, where they draw it. */
  rewind(time: number, predictor: number | undefined): void {
    const { alive, bornTick, highWater, layout } = this.state;
    // Far enough to wipe what an earlier call left.
    const last = Math.max(highWater, this.filledTo);
    this.filledTo = highWater;
    for (let entity = 1; entity <= last; entity++) {
      this.shown[entity] = bornTick[entity] <= time || this.isPredicted(entity, predictor) ? alive[entity] : 0;
    }
    for (const { bit, columns } of layout.components) {
      for (const column of columns) if (column.moving) this.rewindColumn(column, bit, last, time, predictor);
    }
  }

  private isPredicted(entity: number, predictor: number | undefined): boolean {
    const { owner, mask, layout } = this.state;
    return predictor !== undefined && (owner[entity] === predictor || (mask[entity] & layout.predictedByAllMask) !== 0);
  }

  private rewindColumn(column: Column, bit: number, last: number, time: number, predictor: number | undefined): void {
    const { state } = this;
    const { mask, jumpTick, tick: now } = state;
    const present = state.values[column.index];
    const history = state.history[column.index];
    const past = this.values[column.index];
    for (let entity = 0; entity <= last; entity++) {
      const seen = Math.max(time, jumpTick[entity]);
      if (seen >= now || (mask[entity] & bit) === 0 || this.isPredicted(entity, predictor)) {
        past[entity] = present[entity];
        continue;
      }
      const tick = Math.floor(seen);
      const from = history[state.historyOffset(tick) + entity] * column.quantum;
      const to = tick + 1 === now ? present[entity] : history[state.historyOffset(tick + 1) + entity] * column.quantum;
      past[entity] = seen === tick ? from : interpolate(column, from, to, seen - tick);
    }
  }
}

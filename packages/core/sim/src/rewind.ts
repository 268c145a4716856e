// Lag compensation: the world as a player saw it, so that rules can judge by that.
import { VIEW_LAG_STEPS } from './frame.js';
import type { FieldHistory, History } from './history.js';
import { interpolate } from './layout.js';
import { Queries } from './queries.js';
import type { WorldState } from './state.js';
import type { AnyView, Lens, LensMaker, WorldParts } from './worlds.js';

/** What `w.seenBy` is. */
export function createSeenBy(
  history: History,
  { state, viewLag, hasPrediction }: WorldParts,
  present: AnyView,
  lensOn: LensMaker,
): (player: number) => AnyView {
  const { rewindTicks } = state.layout;
  const byPlayer: (Lens & { readonly past: Past })[] = [];
  const createPast = (): (typeof byPlayer)[number] => {
    const past = new Past(state, history);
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
  /** By entity: the fractional tick at which it was seen. */
  private readonly seenTick: Float64Array;
  private filledTo = 0;

  constructor(
    private readonly state: WorldState,
    private readonly history: History,
  ) {
    const slots = state.alive.length;
    this.shown = new Uint8Array(slots);
    this.seenTick = new Float64Array(slots);
    this.values = state.layout.columns.map(({ index, moving }) =>
      moving ? new Float64Array(slots) : state.values[index],
    );
  }

  /** Goes to a fractional tick within the history. What `predictor` predicts stays in the present, where they draw it. */
  rewind(time: number, predictor: number | undefined): void {
    const { alive, bornTick, jumpTick, owner, mask, highWater, tick: now, layout } = this.state;
    // Far enough to wipe what an earlier call left.
    const last = Math.max(highWater, this.filledTo);
    this.filledTo = highWater;
    for (let entity = 1; entity <= last; entity++) {
      const isPredicted =
        predictor !== undefined && (owner[entity] === predictor || (mask[entity] & layout.predictedByAllMask) !== 0);
      this.shown[entity] = isPredicted || bornTick[entity] <= time ? alive[entity] : 0;
      this.seenTick[entity] = isPredicted ? now : Math.max(time, jumpTick[entity]);
    }
    for (const field of this.history.fields) this.rewindField(field, last);
  }

  private rewindField(field: FieldHistory, last: number): void {
    const { state, seenTick } = this;
    const { column, bit } = field;
    const { mask, tick: now } = state;
    const present = state.values[column.index];
    const past = this.values[column.index];
    for (let entity = 0; entity <= last; entity++) {
      const seen = seenTick[entity];
      if (seen >= now || (mask[entity] & bit) === 0) {
        past[entity] = present[entity];
        continue;
      }
      const tick = Math.floor(seen);
      const from = field.codeAt(entity, tick) * column.quantum;
      const to = tick + 1 === now ? present[entity] : field.codeAt(entity, tick + 1) * column.quantum;
      past[entity] = seen === tick ? from : interpolate(column, from, to, seen - tick);
    }
  }
}

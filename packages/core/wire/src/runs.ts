// Each start of a match, whether new, moved or restored, begins a run. The list of runs identifies the match's history,
// so a client can tell which ticks a restore undid.

/** A random id, and the tick from which the run went on. */
export type Run = readonly [id: number, firstTick: number];

/** A client that was away for more runs than this is told that more was undone than may have been. */
export const KEPT_RUNS = 4;

/** The last tick that two lists of runs, each oldest first, surely have in common. Infinity if they end alike. */
export const forkTickOf = (one: readonly Run[], other: readonly Run[]): number =>
  Math.min(partingTickOf(one, other), partingTickOf(other, one));

function partingTickOf(runs: readonly Run[], others: readonly Run[]): number {
  const shared = runs.findLastIndex(([id]) => others.some(([otherId]) => otherId === id));
  return runs[shared + 1]?.[1] ?? Infinity;
}

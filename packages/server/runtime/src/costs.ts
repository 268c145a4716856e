// What matches cost, and so what the next one will. A cost is the share of one core that its ticks and sends take.
import { LRUCache } from 'lru-cache';
import type { BuiltGame } from '#server/builds';
import { COST_WINDOW_ROUNDS, EXPENSIVE_ROUNDS, MAX_REMEMBERED_COSTS } from './limits.js';
import type { ThreadedMatch } from './match.js';

interface Meter {
  ticks: number;
  workSeconds: number;
  /** A tick's mean time in each of the latest rounds that had any, newest first. */
  recentMs: number[];
}

/** Options can change a game's cost many times over. */
const kindOf = ({ build }: BuiltGame, options: object = {}): string => `${build} ${JSON.stringify(options)}`;
const costOf = ({ layout }: BuiltGame, tickMs: number): number => Math.min((tickMs * layout.tickRate) / 1000, 1);

/**
 * A tick's time also counts a cold compiler and, on the clock, other programs. Those only ever add, so a match is
 * judged by its cheapest recent round.
 */
export class CostTable {
  private readonly meters = new Map<ThreadedMatch, Meter>();
  /** The median of the matches that were last measured, by build and options. */
  private readonly byKind = new LRUCache<string, number>({ max: MAX_REMEMBERED_COSTS });

  track(match: ThreadedMatch): void {
    this.meters.set(match, { ticks: 0, workSeconds: 0, recentMs: [] });
  }

  /** One round of the watchdog. */
  sample(): void {
    const measured = new Map<string, number[]>();
    for (const [match, meter] of this.meters) {
      if (match.over) {
        this.meters.delete(match);
        continue;
      }
      const { ticks, workSeconds } = match.stats();
      if (ticks > meter.ticks) {
        const tickMs = (1000 * (workSeconds - meter.workSeconds)) / (ticks - meter.ticks);
        meter.recentMs = [tickMs, ...meter.recentMs].slice(0, COST_WINDOW_ROUNDS);
        Object.assign(meter, { ticks, workSeconds });
      }
      if (meter.recentMs.length === COST_WINDOW_ROUNDS) {
        const kind = kindOf(match.game, match.options);
        measured.set(kind, [...(measured.get(kind) ?? []), this.of(match)]);
      }
    }
    for (const [kind, costs] of measured) this.byKind.set(kind, costs.sort((a, b) => a - b)[(costs.length - 1) >> 1]);
  }

  /**
   * Of a match that has not played yet. With options that were never seen, the start-up check's timing stands in, or else
   * the build's cheapest kind.
   */
  expected(game: BuiltGame, options?: object): number {
    const known = this.byKind.get(kindOf(game, options));
    if (known !== undefined) return known;
    if (game.checkedTickMs !== undefined) return costOf(game, game.checkedTickMs);
    const others = [...this.byKind].filter(([other]) => other.startsWith(game.build)).map(([, cost]) => cost);
    return others.length > 0 ? Math.min(...others) : 0;
  }

  /** As measured, or as expected until it has played for long enough. */
  of(match: ThreadedMatch): number {
    const meter = this.meters.get(match);
    if (!meter || match.over) return 0;
    if (meter.recentMs.length < COST_WINDOW_ROUNDS) return this.expected(match.game, match.options);
    return costOf(match.game, Math.min(...meter.recentMs));
  }

  /** What a tick has taken in each of the last few rounds, at least. It follows a change sooner than `of` does. */
  latestTickMs(match: ThreadedMatch): number {
    const recentMs = this.meters.get(match)?.recentMs ?? [];
    return recentMs.length < EXPENSIVE_ROUNDS ? 0 : Math.min(...recentMs.slice(0, EXPENSIVE_ROUNDS));
  }

  /** In cores, once every room that waits has started. */
  get total(): number {
    let cores = 0;
    for (const match of this.meters.keys()) cores += this.of(match);
    return cores;
  }
}

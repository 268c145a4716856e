import { MAX_NAMED_ROOMS, MIN_NAMED_ROOMS_PER_HOST } from './limits.js';
import type { ThreadedMatch } from './match.js';
import type { MatchStats } from './shared-counters.js';

/** The value of the label `room` for the rooms that share their series. */
const OTHERS = 'others';
/** A room takes the place of a named one only if it is this many times as busy, so that series do not come and go. */
const DISPLACEMENT_FACTOR = 2;

export type Figure = Exclude<keyof MatchStats, 'dropped'>;

export interface Sample {
  readonly metricName?: string;
  readonly labels: Record<string, string | number>;
  readonly value: number;
}

/**
 * Bounds a cluster's series of rooms. Each host names as many rooms as its share allows, the busiest first, and adds up
 * the rest by game. So sums over a host or a game stay right at any size.
 */
export class RoomSeries {
  private readonly named = new Set<ThreadedMatch>();
  /** Each room's counters, as far as they have been shown. */
  private readonly shown = new WeakMap<ThreadedMatch, Map<Figure, number>>();
  /** By figure, then by game. They outlast their rooms, since a counter must not fall. */
  private readonly totals = new Map<Figure, Map<string, number>>();

  constructor(private readonly hostCount: () => number) {}

  samples(rooms: ThreadedMatch[], figure: Figure, isCounter: boolean): Sample[] {
    this.chooseNamed(rooms);
    const others = (isCounter && this.totals.get(figure)) || new Map<string, number>();
    if (isCounter) this.totals.set(figure, others);
    const samples = [];
    for (const room of rooms) {
      const value = room.stats()[figure];
      const shown = this.shown.get(room) ?? new Map<Figure, number>();
      const game = room.game.id;
      if (this.named.has(room)) samples.push({ labels: { room: room.id, game }, value });
      else others.set(game, (others.get(game) ?? 0) + value - (shown.get(figure) ?? 0));
      if (isCounter) this.shown.set(room, shown.set(figure, value));
    }
    return [...samples, ...Array.from(others, ([game, value]) => ({ labels: { room: OTHERS, game }, value }))];
  }

  private chooseNamed(rooms: ThreadedMatch[]): void {
    const share = Math.max(MIN_NAMED_ROOMS_PER_HOST, Math.floor(MAX_NAMED_ROOMS / Math.max(1, this.hostCount())));
    const ranked = rooms.map((room) => {
      const { tickSeconds, ticks } = room.stats();
      return { room, rank: (tickSeconds / (ticks || 1)) * (this.named.has(room) ? DISPLACEMENT_FACTOR : 1) };
    });
    this.named.clear();
    for (const { room } of ranked.sort((a, b) => b.rank - a.rank).slice(0, share)) this.named.add(room);
  }
}

/** How much is played. A match stops at whichever of its two bounds it meets first. */
export interface Effort {
  /** If there are several, the last is a short one that everyone leaves. */
  readonly matches: number;
  readonly matchSeconds: number;
  /** On the clock and on the CPU. */
  readonly playMs: number;
  readonly restoresPerMatch: number;
}

/** For an author, who can wait some seconds. */
export const FULL: Effort = { matches: 4, matchSeconds: 120, playMs: 3_000, restoresPerMatch: 4 };
/** For a server that is starting, and should listen within a second or so. */
export const SHORT: Effort = { matches: 1, matchSeconds: 5, playMs: 200, restoresPerMatch: 1 };

/** How much longer a process may play if the machine is too busy to give it its `playMs` of CPU. */
export const STARVED_PLAY_MS = 2_000;
/** It may also use `STARVED_PLAY_MS` to reach this many ticks: compiling WebAssembly can take all of `playMs`. */
export const MIN_PLAYED_TICKS = 100;

/** A tick that has had this much CPU has hung. It is as long as the watchdog gives one. */
export const HANG_CPU_MS = 3_000;
/** So has one that takes this long on the clock. Before that, it may only be waiting for a busy machine. */
export const HANG_CLOCK_MS = 15_000;
/** How often a process looks whether its match still advances. */
export const WATCH_INTERVAL_MS = 100;

/** Even a game of slow turns gets this many. A match that everyone leaves has as many again after that. */
export const MIN_MATCH_TICKS = 200;
/** Enough to crowd most games, and few enough to leave time for many ticks. */
export const MAX_RANDOM_PLAYERS = 16;
/** Rules that leak end their process here, long before they trouble the machine. */
export const HEAP_MEGABYTES = 512;
/** What a busy machine may add to a process's own bounds before it is killed. */
export const PROCESS_GRACE_MS = 20_000;

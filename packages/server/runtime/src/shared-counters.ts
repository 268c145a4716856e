import { DROP_REASONS, RoomCounters, type DropReason } from '#core/room';

/** The histograms' upper bounds, in seconds. A tick at 60 Hz has 0.0167. */
export const BUCKET_SECONDS = [
  0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.002, 0.004, 0.008, 0.016, 0.033, 0.066, 0.25, 1,
];
/** A count for each bucket, one for what is beyond the last, and the sum. */
const HISTOGRAM_CELLS = BUCKET_SECONDS.length + 2;
const SUM = HISTOGRAM_CELLS - 1;

type CounterName = Exclude<keyof RoomCounters, 'dropped'>;
const COUNTERS = Object.keys(new RoomCounters()).filter((name) => name !== 'dropped') as CounterName[];

const DROPPED = COUNTERS.length;
const LATE_TICKS = DROPPED + DROP_REASONS.length;
const WORK_SECONDS = LATE_TICKS + 1;
const UNSENT_PACKETS = WORK_SECONDS + 1;
// The main thread writes these two.
const FALLBACKS = UNSENT_PACKETS + 1;
const DROPPED_FRAMES = FALLBACKS + 1;
const DURATION = DROPPED_FRAMES + DROP_REASONS.length;
const LATENESS = DURATION + HISTOGRAM_CELLS;
const CELLS = LATENESS + HISTOGRAM_CELLS;

export interface MatchStats extends Readonly<RoomCounters> {
  /** Time spent in ticks and their sends. */
  readonly tickSeconds: number;
  /** The same, or with `auto` only the part of it for which their thread had a core. */
  readonly workSeconds: number;
  /** Wake-ups that came more than a tick after they were due. */
  readonly lateTicks: number;
  /** Dropped on their way out, because a socket or the relay was too far behind. */
  readonly unsentPackets: number;
  /** Times that a client went back to WebSocket. */
  readonly fallbacks: number;
}

/** One match's counters in shared memory: its thread writes them and the main thread reads, even during a hang. */
export class SharedCounters {
  readonly duration: Float64Array;
  readonly lateness: Float64Array;
  private readonly cells: Float64Array;

  constructor(readonly buffer = new SharedArrayBuffer(CELLS * Float64Array.BYTES_PER_ELEMENT)) {
    this.cells = new Float64Array(buffer);
    this.duration = this.cells.subarray(DURATION, LATENESS);
    this.lateness = this.cells.subarray(LATENESS);
  }

  /** It runs on every tick, and V8 reads the properties of a `for…in` far faster than those of a list of names. */
  publish(counters: RoomCounters): void {
    const { cells } = this;
    const { dropped } = counters;
    let cell = 0;
    for (const name in counters) if (name !== 'dropped') cells[cell++] = counters[name as CounterName];
    for (const reason in dropped) cells[cell++] = dropped[reason as DropReason];
  }

  /** One wake-up, which ran `ticks` ticks. */
  observe(ticks: number, busyMs: number, workMs: number, lateMs: number, tickMs: number): void {
    observe(this.duration, busyMs / ticks / 1000, ticks);
    observe(this.lateness, lateMs / 1000, 1);
    this.cells[WORK_SECONDS] += workMs / 1000;
    if (lateMs > tickMs) this.cells[LATE_TICKS]++;
  }

  countUnsent(): void {
    this.cells[UNSENT_PACKETS]++;
  }

  countFallback(): void {
    this.cells[FALLBACKS]++;
  }

  countDroppedFrame(reason: DropReason): void {
    this.cells[DROPPED_FRAMES + DROP_REASONS.indexOf(reason)]++;
  }

  add(other: SharedCounters): void {
    other.cells.forEach((value, cell) => (this.cells[cell] += value));
  }

  read(): MatchStats {
    const { cells } = this;
    return {
      ...named(COUNTERS, (index) => cells[index]),
      dropped: named(DROP_REASONS, (index) => cells[DROPPED + index] + cells[DROPPED_FRAMES + index]),
      tickSeconds: this.duration[SUM],
      workSeconds: cells[WORK_SECONDS],
      lateTicks: cells[LATE_TICKS],
      unsentPackets: cells[UNSENT_PACKETS],
      fallbacks: cells[FALLBACKS],
    };
  }
}

function named<Name extends string>(names: readonly Name[], valueAt: (index: number) => number): Record<Name, number> {
  return Object.fromEntries(names.map((name, index) => [name, valueAt(index)])) as Record<Name, number>;
}

function observe(histogram: Float64Array, seconds: number, times: number): void {
  let bucket = 0;
  while (bucket < BUCKET_SECONDS.length && seconds > BUCKET_SECONDS[bucket]) bucket++;
  histogram[bucket] += times;
  histogram[SUM] += seconds * times;
}

import {
  CHECKPOINT_INTERVAL_MS,
  INCREMENT_INTERVAL_MS,
  MAX_UNSAVED_WORK_MS,
  MIN_CHECKPOINT_INTERVAL_MS,
} from './limits.js';

/** When a running match hands over an increment, and when a whole checkpoint. */
export class SaveSchedule {
  private interval = -Infinity;
  private checkpointAtMs: number | undefined;
  private workMs = 0;

  /**
   * `phase`, from 0 to 1, spreads out the checkpoints of matches that started together. `spacing` makes checkpoints that
   * many times rarer.
   */
  constructor(
    private readonly phase: number,
    private readonly spacing = 1,
  ) {}

  /** The first checkpoint is due at once, since no frame counts as stored before it. */
  get hasBegun(): boolean {
    return this.checkpointAtMs !== undefined;
  }

  /** `workMs` is the time that ticks took since the last call. A checkpoint follows an increment of the same tick. */
  take(nowMs: number, workMs: number): 'increment' | 'checkpoint' | undefined {
    this.workMs += workMs;
    // The matches of one thread then hand theirs over together, which wakes the main thread once.
    const interval = Math.floor(nowMs / INCREMENT_INTERVAL_MS);
    if (interval === this.interval) return undefined;
    this.interval = interval;
    const intervalMs =
      this.workMs > this.spacing * MAX_UNSAVED_WORK_MS
        ? MIN_CHECKPOINT_INTERVAL_MS
        : this.spacing * CHECKPOINT_INTERVAL_MS;
    if (nowMs - (this.checkpointAtMs ?? -Infinity) < intervalMs) return 'increment';
    this.checkpointAtMs = this.hasBegun
      ? nowMs
      : nowMs - this.phase * (this.spacing * CHECKPOINT_INTERVAL_MS - MIN_CHECKPOINT_INTERVAL_MS);
    this.workMs = 0;
    return 'checkpoint';
  }
}

import { MAX_CATCH_UP_MS } from './limits.js';

/** Keeps a deadline that is met exactly from being missed by rounding. */
const EPSILON = 1e-6;

/** When ticks and sends are due. Deadlines are counted from a fixed start, so lateness never adds up. */
export class Schedule {
  private sends = 0;
  private ticks = 0;
  private firstTickMs = 0;
  private readonly maxCatchUpTicks: number;

  constructor(
    private readonly tickRate: number,
    private readonly sendRate: number,
    private readonly firstSendMs: number,
  ) {
    this.maxCatchUpTicks = Math.ceil(tickRate * Math.max(MAX_CATCH_UP_MS / 1000, 2 / sendRate));
  }

  get nextSendMs(): number {
    return this.firstSendMs + (this.sends * 1000) / this.sendRate;
  }

  /** Whether a send is due. Those that were missed are not made up for. */
  takeSend(nowMs: number): boolean {
    const due = dueBy(nowMs - this.firstSendMs, this.sendRate);
    if (due <= this.sends) return false;
    this.sends = due;
    return true;
  }

  /** The first tick falls on the send just taken, so that a room wakes once for both. */
  startTicking(): void {
    this.firstTickMs = this.firstSendMs + ((this.sends - 1) * 1000) / this.sendRate;
    this.ticks = 0;
  }

  /** Gives up on the ticks beyond what may be caught up, and returns how many those were. */
  skipOverdue(nowMs: number): number {
    const skipped = Math.max(0, dueBy(nowMs - this.firstTickMs, this.tickRate) - this.ticks - this.maxCatchUpTicks);
    this.ticks += skipped;
    return skipped;
  }

  takeTick(nowMs: number): boolean {
    if (dueBy(nowMs - this.firstTickMs, this.tickRate) <= this.ticks) return false;
    this.ticks++;
    return true;
  }
}

const dueBy = (elapsedMs: number, rate: number): number => Math.floor((elapsedMs * rate) / 1000 + EPSILON) + 1;

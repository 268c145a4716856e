// A client keeps two clocks, in ticks. One runs ahead of the room, so that each input arrives just before its tick. The
// other runs behind, so that there is a snapshot on each side of the moment drawn. Both follow by changing pace.
import type { Layout } from '#core/sim';
import { packetsPerSecond } from './terms.js';

/** The most that a clock runs fast or slow. More would show in the picture. */
const MAX_SKEW = 0.08;
/** A clock that is further off than this is not drifting: the tab slept, the room stalled or the route changed. */
const LOST_MS = 250;
const AVERAGE_SAMPLES = 24;

/** Ticks as a function of local time: `nowMs * ticksPerMs + offset`. */
class PacedClock {
  offset = 0;
  private lastMs = 0;

  constructor(private readonly ticksPerMs: number) {}

  set(offset: number, nowMs: number): void {
    this.offset = offset;
    this.lastMs = nowMs;
  }

  /** Moves towards `target` at a share of the usual pace, and returns the time. */
  pace(target: number, skew: number, nowMs: number): number {
    const most = (nowMs - this.lastMs) * this.ticksPerMs * skew;
    this.set(this.offset + Math.min(most, Math.max(-most, target - this.offset)), nowMs);
    return nowMs * this.ticksPerMs + this.offset;
  }
}

/** A running mean and spread that begin again when a sample is far from them. */
class Estimate {
  mean = 0;
  spread = 0;
  samples = 0;

  constructor(private readonly farOff: number) {}

  add(sample: number): void {
    if (Math.abs(sample - this.mean) > this.farOff) this.samples = 0;
    this.samples = Math.min(this.samples + 1, AVERAGE_SAMPLES);
    this.mean += (sample - this.mean) / this.samples;
    this.spread += (Math.abs(sample - this.mean) - this.spread) / AVERAGE_SAMPLES;
  }
}

/** Two packets early survives the loss of either. Where packets are rare, the wait would cost more than it saves. */
const SLACK_PACKETS = 2;
const MAX_BASE_SLACK_MS = 50;

export class InputClock {
  private readonly clock: PacedClock;
  private readonly ticksPerMs: number;
  private readonly lostTicks: number;
  private readonly baseSlackTicks: number;
  /** The offset at which an input would arrive with no time to spare. */
  private readonly justInTime: Estimate;
  /** The clock's offset when each recent tick was sampled. */
  private readonly offsets: Float64Array;
  private ackedTick = 0;
  private standing = false;

  constructor(
    layout: Layout,
    private readonly maxLeadTicks: number,
  ) {
    this.ticksPerMs = layout.tickRate / 1000;
    this.clock = new PacedClock(this.ticksPerMs);
    this.lostTicks = Math.max(2, LOST_MS * this.ticksPerMs);
    const slackMs = Math.min((SLACK_PACKETS * 1000) / packetsPerSecond(layout), MAX_BASE_SLACK_MS);
    this.baseSlackTicks = Math.round(slackMs * this.ticksPerMs);
    this.justInTime = new Estimate(this.lostTicks);
    this.offsets = new Float64Array(maxLeadTicks);
  }

  start(snapshotTick: number, rttMs: number, nowMs: number): void {
    this.justInTime.samples = this.ackedTick = 0;
    this.justInTime.add(snapshotTick + (rttMs - nowMs) * this.ticksPerMs);
    this.clock.set(this.target(), nowMs);
  }

  /** The time. It stands still rather than run far beyond the newest snapshot, or go back. */
  read(snapshotTick: number, nowMs: number): number {
    const { clock } = this;
    const target = this.target();
    if (target - clock.offset > this.lostTicks) clock.set(target, nowMs);
    const farAhead = clock.offset - target > this.lostTicks;
    const tick = clock.pace(target, farAhead ? 1 : MAX_SKEW, nowMs);
    const excess = Math.max(0, tick - snapshotTick - this.maxLeadTicks / 2);
    clock.offset -= excess;
    this.standing = farAhead || excess > 0;
    return tick - excess;
  }

  /** When the clock will reach that tick, at its usual pace. Never, while it stands still. */
  msOf(tick: number): number {
    return this.standing ? Infinity : (tick - this.clock.offset) / this.ticksPerMs;
  }

  sampled(tick: number): void {
    this.offsets[tick % this.offsets.length] = this.clock.offset;
  }

  /**
   * The room had inputs up to `ackedTick` when it ran `ranTick`. This is judged against the clock as it stood when that
   * input was sampled, so a correction that is still on its way is not made twice.
   */
  acknowledge(ackedTick: number, ranTick: number): void {
    if (ackedTick <= this.ackedTick) return;
    this.ackedTick = ackedTick;
    this.justInTime.add(this.offsets[ackedTick % this.offsets.length] + ranTick - ackedTick);
  }

  private target(): number {
    const { mean, spread } = this.justInTime;
    return mean + this.baseSlackTicks + Math.min(this.lostTicks, Math.floor(2 * spread));
  }
}

/** In sends. One is the gap between snapshots, and the half is for timers. */
const MIN_DELAY_SENDS = 1.5;
/**
 * A longer gap is an outage, and does not raise the interpolation delay, unless the link always has that much jitter.
 */
const MAX_USUAL_DELAY_MS = 100;
const MARGIN_SENDS = 0.25;
/** How slowly the delay forgets the longest gap. */
const DELAY_DECAY_MS = 10_000;

export class DrawClock {
  private readonly clock: PacedClock;
  private readonly ticksPerMs: number;
  private readonly ticksPerSend: number;
  private readonly lostTicks: number;
  /** The offset at which snapshots arrive. */
  private readonly arrival: Estimate;
  private delayTicks = 0;

  constructor({ tickRate, sendRate }: Layout) {
    this.ticksPerMs = tickRate / 1000;
    this.ticksPerSend = tickRate / sendRate;
    this.clock = new PacedClock(this.ticksPerMs);
    this.lostTicks = LOST_MS * this.ticksPerMs + this.ticksPerSend;
    this.arrival = new Estimate(this.lostTicks);
  }

  get delayMs(): number {
    return this.delayTicks / this.ticksPerMs;
  }

  start(snapshotTick: number, nowMs: number): void {
    this.arrival.samples = 0;
    this.arrival.add(snapshotTick - nowMs * this.ticksPerMs);
    this.delayTicks = Math.max(this.delayTicks, MIN_DELAY_SENDS * this.ticksPerSend);
    this.clock.set(this.arrival.mean - this.delayTicks, nowMs);
  }

  /** A snapshot has come. Until this moment, the newest was `previousTick`. */
  arrived(tick: number, previousTick: number, nowMs: number): void {
    const { arrival, ticksPerMs, ticksPerSend } = this;
    arrival.add(tick - nowMs * ticksPerMs);
    const needed = arrival.mean + nowMs * ticksPerMs - previousTick + MARGIN_SENDS * ticksPerSend;
    const most = Math.max(MAX_USUAL_DELAY_MS * ticksPerMs, 2 * ticksPerSend + 5 * arrival.spread);
    const faded = this.delayTicks * Math.max(0, 1 - (tick - previousTick) / (DELAY_DECAY_MS * ticksPerMs));
    this.delayTicks = Math.max(MIN_DELAY_SENDS * ticksPerSend, faded, needed <= most ? needed : 0);
  }

  read(nowMs: number): number {
    const target = this.arrival.mean - this.delayTicks;
    if (Math.abs(target - this.clock.offset) > this.lostTicks) this.clock.set(target, nowMs);
    return this.clock.pace(target, MAX_SKEW, nowMs);
  }
}

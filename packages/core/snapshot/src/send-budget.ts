// How large one client's packets may be. Loss is one sign of a link that is too thin. A rising round trip is an earlier
// one, and the only one where a router queues for long before it drops.
import { HARMLESS_LOSS, HARMLESS_QUEUE_MS, MIN_BUDGET_SHARE, MIN_PACKET_BYTES, MIN_QUEUE_SHARE } from './limits.js';

/** How much budget each further share of loss takes away. */
const BUDGET_PER_LOSS = 3;
/** A round trip is judged by the quickest of a window, which jitter hardly touches. */
const WINDOW_MS = 150;
const WINDOW_SAMPLES = 6;
/** The empty link's round trip is the quickest of the last one to two times this long. */
const BASE_MS = 10_000;
/** A queue shrinks the budget to this share of what was sent, and by as much more as would drain it in `DRAIN_MS`. */
const DECREASE = 0.85;
const DRAIN_MS = 400;
/** Of the full packet, for each window with no queue. */
const INCREASE_SHARE = 0.012;
/** A delay that this many decreases leave as it is, with no loss, is a longer route and no queue. */
const FUTILE_DECREASES = 2;

export class SendBudget {
  private loss = 0;
  /** What the delay allows. */
  private allowedBytes: number;
  private baseMs = Infinity;
  private earlierBaseMs = Infinity;
  private baseEndMs = 0;
  private lastRttMs = 0;
  private futileDecreases = 0;
  /** What was allowed before those. */
  private earlierBytes: number;
  // The present window. Only packets sent within it count, so it shows the effect of the last decision.
  private startMs = 0;
  private rttMs = Infinity;
  private samples = 0;
  private sampledBytes = 0;

  constructor(
    private readonly fullBytes: number,
    private readonly packetMs: number,
  ) {
    this.allowedBytes = this.earlierBytes = fullBytes;
  }

  get packetBytes(): number {
    const share = Math.max(MIN_BUDGET_SHARE, 1 - BUDGET_PER_LOSS * Math.max(0, this.loss - HARMLESS_LOSS));
    return Math.max(MIN_PACKET_BYTES, Math.floor(Math.min(this.fullBytes * share, this.allowedBytes)));
  }

  noteLoss(loss: number): void {
    this.loss = loss;
  }

  /** The ack of a packet of that size has just come. */
  noteRoundTrip(sentMs: number, bytes: number, nowMs: number): void {
    if (sentMs < this.startMs) return;
    this.rttMs = Math.min(this.rttMs, nowMs - sentMs);
    this.sampledBytes += bytes;
    if (++this.samples < WINDOW_SAMPLES || sentMs < this.startMs + WINDOW_MS) return;

    if (nowMs >= this.baseEndMs)
      [this.earlierBaseMs, this.baseMs, this.baseEndMs] = [this.baseMs, Infinity, nowMs + BASE_MS];
    this.baseMs = Math.min(this.baseMs, this.rttMs);
    this.decide(this.rttMs - Math.min(this.baseMs, this.earlierBaseMs), this.rttMs - this.lastRttMs);
    this.lastRttMs = this.rttMs;
    this.startMs = nowMs;
    this.rttMs = Infinity;
    this.samples = this.sampledBytes = 0;
  }

  private decide(queueMs: number, riseMs: number): void {
    const { fullBytes, packetMs } = this;
    // An ack waits for a packet at each end, so a round trip is known only to within the gap between two.
    if (queueMs <= HARMLESS_QUEUE_MS + packetMs) {
      this.futileDecreases = 0;
      this.allowedBytes = this.earlierBytes = Math.min(fullBytes, this.allowedBytes + fullBytes * INCREASE_SHARE);
    } else if (riseMs < -1.5 * packetMs) {
      this.futileDecreases = 0;
    } else {
      const usedBytes = Math.min(this.allowedBytes, this.sampledBytes / this.samples);
      this.allowedBytes = Math.max(fullBytes * MIN_QUEUE_SHARE, usedBytes * (DECREASE - queueMs / DRAIN_MS));
      this.futileDecreases = riseMs <= 1.5 * packetMs && this.loss <= HARMLESS_LOSS ? this.futileDecreases + 1 : 0;
      if (this.futileDecreases < FUTILE_DECREASES) return;
      this.baseMs = this.earlierBaseMs = this.rttMs;
      this.allowedBytes = this.earlierBytes;
    }
  }
}

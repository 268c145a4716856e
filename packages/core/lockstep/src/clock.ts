// The shared clock, as one client has it: the room's ticks as they arrive at their quickest, less a margin.
import { PROMISED_ROUND_TRIP_MS } from './limits.js';
import type { LockstepSettings } from './settings.js';

/** The quickest arrival is the minimum over the present window of this many samples, and the one before. */
const SAMPLES = 20;
/** A margin in each direction, for timers and jitter. */
const SPARE_MS = 12;
/** Play that fell behind the clock makes up the gap in about this time, unless the gap is so large that it jumps. */
const CATCH_UP_MS = 300;
const JUMP_MS = 1000;
/** The most that one packet is sent early or late, to bring the packets into phase with the ticks. */
const SLEW_MS = 2;

const greatestCommonDivisor = (a: number, b: number): number => (b ? greatestCommonDivisor(b, a % b) : a);

export class SharedClock {
  /** How far play has come, in ticks. It follows the clock, but never passes the turns that have arrived. */
  playTick = 0;
  nextSendMs = -Infinity;
  private readonly tickMs: number;
  /** When tick 0 would have arrived, by the quickest of the present samples and of those before. */
  private originMs = Infinity;
  private earlierOriginMs = Infinity;
  private samples = 0;
  private playedAtMs = -Infinity;

  constructor(
    private readonly tickRate: number,
    public settings: LockstepSettings,
  ) {
    this.tickMs = 1000 / tickRate;
  }

  private get packetMs(): number {
    return 1000 / this.settings.packetsPerSecond;
  }

  /**
   * How long after its turn arrives a tick is played. The aim is one lost packet, but an order has to get to the room
   * and back within the delay too. Where ticks fall on packets, its packet leaves just before its tick is run.
   */
  get marginMs(): number {
    const { tickMs, packetMs } = this;
    const { packetsPerSecond } = this.settings;
    const shared = greatestCommonDivisor(this.tickRate, packetsPerSecond);
    const ticksFallOnPackets = shared === this.tickRate;
    // The longest that a tick waits in the room for a packet.
    const batchMs = packetMs - (packetMs * shared) / this.tickRate;
    const orderMs = PROMISED_ROUND_TRIP_MS + tickMs / 2 + (ticksFallOnPackets ? 0 : packetMs) + SPARE_MS;
    return Math.max(batchMs + SPARE_MS / 3, Math.min(batchMs + packetMs + SPARE_MS, this.settings.delayMs - orderMs));
  }

  /** When the clock read 0; Infinity until a turn has arrived. */
  private get zeroMs(): number {
    return Math.min(this.originMs, this.earlierOriginMs) + this.marginMs;
  }

  arrived(tick: number, nowMs: number): void {
    if (this.samples++ % SAMPLES === 0) [this.earlierOriginMs, this.originMs] = [this.originMs, Infinity];
    this.originMs = Math.min(this.originMs, nowMs - tick * this.tickMs);
  }

  /** For a new connection, whose room may have paused or gone back. */
  forget(): void {
    this.originMs = this.earlierOriginMs = Infinity;
    this.samples = 0;
  }

  /** The tick nearest to the delay from now. */
  dueTick(nowMs: number, seenTick: number): number {
    const tick = Math.max(seenTick, (nowMs - this.zeroMs) / this.tickMs);
    return Math.round(tick + this.settings.delayMs / this.tickMs);
  }

  /** Advances `playTick`. Returns false if it is waiting for a turn that has not arrived. */
  play(nowMs: number, newestTick: number): boolean {
    const elapsedMs = Math.min(Math.max(0, nowMs - this.playedAtMs), JUMP_MS);
    this.playedAtMs = Math.max(nowMs, this.playedAtMs);
    const paced = this.playTick + elapsedMs / this.tickMs;
    const behindTicks = this.zeroMs === Infinity ? 0 : (nowMs - this.zeroMs) / this.tickMs - paced;
    const share = behindTicks * this.tickMs > JUMP_MS ? 1 : Math.min(1, elapsedMs / CATCH_UP_MS);
    const wanted = Math.max(this.playTick, paced + behindTicks * share);
    this.playTick = Math.min(wanted, newestTick + 1);
    return this.playTick === wanted;
  }

  /** When play will reach that tick. */
  timeOf(tick: number): number {
    return this.playedAtMs + Math.max(1, (tick - this.playTick) * this.tickMs);
  }

  /** Whether a packet is due. They leave at a fixed rate, at the moments when `dueTick` is about to rise. */
  takeSend(nowMs: number): boolean {
    const { packetMs } = this;
    if (nowMs < this.nextSendMs) return false;
    if (nowMs - this.nextSendMs > 2 * packetMs) this.nextSendMs = nowMs;
    const phaseMs = this.zeroMs + this.tickMs / 2 - this.settings.delayMs - this.nextSendMs;
    const errorMs = phaseMs - packetMs * Math.round(phaseMs / packetMs) || 0;
    this.nextSendMs += packetMs + Math.min(Math.max(errorMs, -SLEW_MS), SLEW_MS);
    return true;
  }
}

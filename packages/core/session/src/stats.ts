import type { Channel } from '#core/wire';
import type { Mutable, SessionStats } from './types.js';

/** Long enough for a burst of loss. */
export const SILENCE_MS = 1250;
/** A stall of this program does not count as silence from the room. */
const MAX_COUNTED_GAP_MS = 300;
const CONGESTED_LOSS = 0.1;
const CLEAR_LOSS = 0.04;

/** A session's network statistics, and whether its link is congested or has gone silent. */
export class ConnectionStats {
  readonly stats: Mutable<SessionStats> = {
    rttMs: 0,
    bytesIn: 0,
    bytesOut: 0,
    packetsIn: 0,
    loss: 0,
    sendRate: 0,
    snapshots: 0,
    corrections: 0,
    interpolationDelayMs: 0,
    inputSlackTicks: 0,
    frames: 0,
    extrapolatedFrames: 0,
  };
  /** As of the last `isSilent`. */
  silentMs = 0;
  private countedToMs = 0;
  private congested = false;

  constructor(private readonly onCongestion: (congested: boolean) => void) {}

  noteReceived(datagram: Uint8Array, nowMs: number): void {
    this.stats.packetsIn++;
    this.stats.bytesIn += datagram.length;
    this.silentMs = 0;
    this.countedToMs = nowMs;
  }

  measure({ rttMs, loss }: Channel): void {
    this.stats.rttMs = rttMs;
    this.stats.loss = loss;
    if (this.congested ? loss > CLEAR_LOSS : loss < CONGESTED_LOSS) return;
    this.congested = !this.congested;
    this.onCongestion(this.congested);
  }

  /** Call it often: a long gap between two calls counts as a short one. */
  isSilent(nowMs: number): boolean {
    this.silentMs += Math.min(nowMs - this.countedToMs, MAX_COUNTED_GAP_MS);
    this.countedToMs = nowMs;
    return this.silentMs > SILENCE_MS;
  }
}

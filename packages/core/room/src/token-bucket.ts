/** A rate limit that allows a burst. */
export class TokenBucket {
  private tokens: number;
  private lastMs = -Infinity;

  constructor(
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.tokens = burst;
  }

  /** One token is enough to go ahead: a higher cost leaves a debt. */
  take(nowMs: number, cost = 1): boolean {
    this.tokens = Math.min(this.burst, this.tokens + ((nowMs - this.lastMs) * this.perSecond) / 1000);
    this.lastMs = nowMs;
    if (this.tokens < 1) return false;
    this.tokens -= cost;
    return true;
  }
}

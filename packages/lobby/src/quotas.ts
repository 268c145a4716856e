import { AT_ONCE, QUOTA_SWEEP_MS } from './limits.js';
import { LimitError } from './refusals.js';

export interface Claim {
  release(): void;
  /** For what ends elsewhere in the cluster: the claim is released once this is found to be false. */
  stillHeld?: () => boolean;
}

/** Bounds what each address holds at once. */
export class Quotas {
  private readonly claims = new Map<string, Set<Claim>>();
  private readonly sweeper = setInterval(() => this.claims.forEach(releaseEnded), QUOTA_SWEEP_MS).unref();

  constructor(private readonly enabled: boolean) {}

  take(quota: keyof typeof AT_ONCE, address: string): Claim {
    if (!this.enabled) return { release() {} };
    const key = `${quota} ${address}`;
    const max = AT_ONCE[quota];
    const held = this.claims.get(key) ?? new Set();
    if (held.size >= max) releaseEnded(held);
    if (held.size >= max) throw new LimitError(quota, `One address may have at most ${max} ${quota} at once.`);

    const claim = {
      release: () => {
        if (held.delete(claim) && held.size === 0) this.claims.delete(key);
      },
    };
    this.claims.set(key, held.add(claim));
    return claim;
  }

  stop(): void {
    clearInterval(this.sweeper);
  }
}

function releaseEnded(claims: Set<Claim>): void {
  for (const claim of claims) if (claim.stillHeld?.() === false) claim.release();
}

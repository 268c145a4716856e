import { AT_ONCE, QUOTA_SWEEP_MS } from './limits.js';
import { LimitError } from './refusals.js';

export interface Claim {
  release(): void;
  /** For what ends elsewhere in the cluster: the claim is released once this is found to be false. */
  stillHeld?: () => boolean;
}

/** An address's claims on one quota. */
interface Holding {
  readonly claims: Set<Claim>;
  total: number;
}

/** Bounds what each address holds at once. */
export class Quotas {
  private readonly holdings = new Map<string, Holding>();
  private readonly sweeper = setInterval(() => this.holdings.forEach(releaseEnded), QUOTA_SWEEP_MS).unref();

  constructor(private readonly enabled: boolean) {}

  /** `weight` is how many of its kind the claim counts as: a whole number. */
  take(quota: keyof typeof AT_ONCE, address: string, weight = 1): Claim {
    if (!this.enabled) return { release() {} };
    const key = `${quota} ${address}`;
    const max = Math.floor(AT_ONCE[quota] / weight);
    const held = this.holdings.get(key) ?? { claims: new Set(), total: 0 };
    const fits = () => held.total + weight <= AT_ONCE[quota];
    if (!fits()) releaseEnded(held);
    if (!fits()) {
      throw new LimitError(quota, `One address may have at most ${max} ${weight > 1 ? 'such ' : ''}${quota} at once.`);
    }

    const claim = {
      release: () => {
        if (held.claims.delete(claim) && (held.total -= weight) === 0) this.holdings.delete(key);
      },
    };
    held.claims.add(claim);
    held.total += weight;
    this.holdings.set(key, held);
    return claim;
  }

  stop(): void {
    clearInterval(this.sweeper);
  }
}

function releaseEnded({ claims }: Holding): void {
  for (const claim of claims) if (claim.stillHeld?.() === false) claim.release();
}

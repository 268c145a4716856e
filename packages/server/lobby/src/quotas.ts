import type { Capacity } from '#server/cluster';
import {
  AT_ONCE,
  AT_ONCE_WHEN_BUSY,
  BUSY_BELOW_HEADROOM,
  MIN_ROOMS_AT_ONCE,
  QUOTA_SWEEP_MS,
  ROOMS_PER_CORE,
} from './limits.js';
import { LimitError } from './refusals.js';

type Quota = keyof typeof AT_ONCE;

/** An address's claims on one quota. */
interface Holding {
  /** Each is the function that releases it, with its `isHeld`. */
  readonly claims: Map<() => void, () => boolean>;
  total: number;
}

/** Bounds what each address holds at once. */
export class Quotas {
  private readonly holdings = new Map<string, Holding>();
  private readonly sweeper = setInterval(() => this.holdings.forEach(releaseEnded), QUOTA_SWEEP_MS).unref();

  constructor(
    readonly enabled: boolean,
    private readonly capacity: () => Capacity | undefined,
  ) {}

  /**
   * Returns the function that releases the claim. `weight` is how many of its kind it counts as: a whole number. A claim
   * on what ends elsewhere in the cluster is released once `isHeld` is found to be false.
   */
  take(quota: Quota, address: string | undefined, weight = 1, isHeld = () => true): () => void {
    if (!this.enabled || address === undefined) return () => {};
    const key = `${quota} ${address}`;
    const { max, busy } = this.limitOf(quota);
    const held = this.holdings.get(key) ?? { claims: new Map(), total: 0 };
    const fits = () => held.total + weight <= max;
    if (!fits()) releaseEnded(held);
    if (!fits()) {
      const most = `at most ${Math.floor(max / weight)} ${weight > 1 ? 'such ' : ''}${quota}`;
      throw busy
        ? new LimitError(`${quota}_when_busy`, `While the server is this busy, one address may have ${most}.`)
        : new LimitError(quota, `One address may have ${most} at once.`);
    }

    const release = () => {
      if (held.claims.delete(release) && (held.total -= weight) === 0) this.holdings.delete(key);
    };
    held.claims.set(release, isHeld);
    held.total += weight;
    this.holdings.set(key, held);
    return release;
  }

  stop(): void {
    clearInterval(this.sweeper);
  }

  /** Rooms and seats cost what their game does, so how many is too many depends on the hosts. */
  private limitOf(quota: Quota): { max: number; busy?: boolean } {
    if (quota !== 'rooms' && quota !== 'seats') return { max: AT_ONCE[quota] };
    const { cores = Infinity, headroom = 1 } = this.capacity() ?? {};
    if (headroom < BUSY_BELOW_HEADROOM) return { max: AT_ONCE_WHEN_BUSY[quota], busy: true };
    if (quota === 'seats') return { max: AT_ONCE.seats };
    return { max: Math.min(AT_ONCE.rooms, Math.max(MIN_ROOMS_AT_ONCE, ROOMS_PER_CORE * cores)) };
  }
}

function releaseEnded({ claims }: Holding): void {
  for (const [release, isHeld] of claims) if (!isHeld()) release();
}

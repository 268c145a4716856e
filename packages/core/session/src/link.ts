import { seededRandom } from '#core/sim';
import type { LinkOptions } from './types.js';

/** One direction of a simulated bad link. */
export class SimulatedLink<Packet> {
  private readonly random: () => number;
  /** In order of arrival. */
  private readonly travelling: { readonly dueMs: number; readonly packet: Packet }[] = [];

  /** `options` are read for each packet, so they may be changed as it runs. */
  constructor(
    private readonly options: LinkOptions,
    direction: 'up' | 'down',
  ) {
    const { latencyMs = 0, jitterMs = 0, loss = 0, duplicates = 0, seed = 1 } = options;
    for (const [name, share] of Object.entries({ loss, duplicates })) {
      if (!(share >= 0 && share <= 1)) throw new RangeError(`link.${name} is a share from 0 to 1, not ${share}`);
    }
    for (const [name, ms] of Object.entries({ latencyMs, jitterMs })) {
      if (!(ms >= 0)) throw new RangeError(`link.${name} must be 0 or more, not ${ms}`);
    }
    this.random = seededRandom(2 * seed + (direction === 'up' ? 0 : 1));
  }

  get nextDueMs(): number {
    return this.travelling[0]?.dueMs ?? Infinity;
  }

  send(packet: Packet, nowMs: number): void {
    const { latencyMs = 0, jitterMs = 0, loss = 0, duplicates = 0 } = this.options;
    if (this.random() < loss) return;
    for (let copies = this.random() < duplicates ? 2 : 1; copies > 0; copies--) {
      const dueMs = nowMs + latencyMs + jitterMs * this.random();
      this.travelling.splice(this.travelling.findLastIndex((other) => other.dueMs <= dueMs) + 1, 0, { dueMs, packet });
    }
  }

  /** The next packet that has arrived, if any has. */
  take(nowMs: number): Packet | undefined {
    return this.nextDueMs <= nowMs ? this.travelling.shift()!.packet : undefined;
  }
}

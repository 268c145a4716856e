// What one packet has to say about entities, and the choice among it when not all fits. One agenda serves every client.
import { golombBits } from '#wire';
import { Op } from './records.js';

/** Priorities within a factor of 1.125 share a bucket, so ranking is a counting sort. */
const MANTISSA_BITS = 3;
const LOWEST_BUCKET = (127 - 20) << MANTISSA_BITS;
const BUCKETS = 64 << MANTISSA_BITS;

export const DEFERRED_BITS = Op.deferred + 1;
export const GAP_ORDER_BITS = 4;
/** What each entry pays in a packet where any has a baseline of its own. */
export const LEAST_LAG_BITS = golombBits(0, 0);
const MOST_GAP_BITS = golombBits(0xffff, 0);

/** The Golomb order for the gaps between `count` entries spread over `top` slots. */
export const gapOrder = (count: number, top: number): number => Math.max(0, 30 - Math.clz32(top / count));

/** Prices entries. Their records are encoded only when asked for, since most of a crowded world is never sent. */
export interface Pricer {
  /** The entry's bits, apart from its gap. */
  price(entry: number): number;
}

export class Agenda {
  count = 0;
  /** By entry, in ascending order of entity. */
  readonly entity: Uint16Array;
  /** `Op.motion` stands for any update. */
  readonly op: Uint8Array;
  readonly record: Int32Array;
  /** How many ticks the entry's baseline is older than the packet's. */
  readonly lag: Int32Array;
  readonly priority: Float32Array;
  readonly chosen: Uint8Array;
  private readonly priorityBits: Int32Array;
  private readonly ranked: Uint16Array;
  /** By rank. */
  private readonly prices: Uint16Array;
  private readonly bucketEnd = new Uint32Array(BUCKETS);

  constructor(slotCount: number) {
    this.entity = new Uint16Array(slotCount);
    this.op = new Uint8Array(slotCount);
    this.record = new Int32Array(slotCount);
    this.lag = new Int32Array(slotCount);
    this.priority = new Float32Array(slotCount);
    this.priorityBits = new Int32Array(this.priority.buffer);
    this.chosen = new Uint8Array(slotCount);
    this.prices = new Uint16Array(slotCount);
    this.ranked = new Uint16Array(slotCount);
  }

  get top(): number {
    return this.count === 0 ? 0 : this.entity[this.count - 1];
  }

  add(entity: number, op: number): void {
    this.entity[this.count] = entity;
    this.lag[this.count] = 0;
    this.op[this.count++] = op;
  }

  /** The bits of all gaps, if every entry is written. */
  gapBits(): number {
    this.chosen.fill(1, 0, this.count);
    return this.chosenGapBits(this.count);
  }

  anyLags(): boolean {
    for (let entry = 0; entry < this.count; entry++) if (this.lag[entry] > 0) return true;
    return false;
  }

  fits(pricer: Pricer, bits: number): boolean {
    for (let entry = 0; entry < this.count && bits >= 0; entry++) bits -= pricer.price(entry);
    return bits >= 0;
  }

  /**
   * Marks the entries of highest priority that fit in `bits`; the first may use `hardBits`, so that no budget is too
   * small for progress. Where `listed`, every entry's gap and mention is paid for already. Returns the lowest priority chosen.
   */
  choose(pricer: Pricer, bits: number, hardBits: number, listed: boolean): number {
    this.rank();
    this.chosen.fill(0, 0, this.count);
    const { ranked, chosen, prices } = this;
    let spent = 0;
    let taken = 0;
    for (let rank = 0; rank < this.count; rank++) {
      const entry = ranked[rank];
      if (listed && this.op[entry] !== Op.motion) continue;
      const price = pricer.price(entry) - (listed ? DEFERRED_BITS + LEAST_LAG_BITS : 0);
      const likelyGapBits = listed ? 0 : (taken + 1) * (gapOrder(taken + 1, this.top) + 2);
      if (taken === 0 && price + MOST_GAP_BITS > hardBits) continue;
      if (taken > 0 && spent + price + likelyGapBits > bits) break;
      spent += prices[taken] = price;
      chosen[entry] = 1;
      ranked[taken++] = entry;
    }
    // Gaps depend on the choice, so they were only estimated.
    while (!listed && taken > 1 && spent + this.chosenGapBits(taken) > bits) {
      const affordable = bits - this.chosenGapBits(taken);
      while (taken > 1 && spent > affordable) {
        spent -= prices[--taken];
        chosen[ranked[taken]] = 0;
      }
    }
    return taken === 0 ? 0 : this.priority[ranked[taken - 1]];
  }

  /** Drops the entries that were not chosen. */
  keepChosen(): void {
    let kept = 0;
    for (let entry = 0; entry < this.count; entry++) {
      if (!this.chosen[entry]) continue;
      this.entity[kept] = this.entity[entry];
      this.op[kept] = this.op[entry];
      this.record[kept] = this.record[entry];
      this.lag[kept++] = this.lag[entry];
    }
    this.count = kept;
  }

  private chosenGapBits(chosenCount: number): number {
    const { entity, chosen } = this;
    let last = this.count - 1;
    while (last > 0 && !chosen[last]) last--;
    const order = gapOrder(chosenCount, entity[Math.max(last, 0)]);
    let bits = 0;
    for (let entry = 0, previous = 0; entry <= last; entry++) {
      if (!chosen[entry]) continue;
      bits += golombBits(entity[entry] - previous - 1, order);
      previous = entity[entry];
    }
    return bits;
  }

  private rank(): void {
    const { bucketEnd, count } = this;
    bucketEnd.fill(0);
    for (let entry = 0; entry < count; entry++) bucketEnd[this.bucketOf(entry)]++;
    for (let bucket = BUCKETS - 2; bucket >= 0; bucket--) bucketEnd[bucket] += bucketEnd[bucket + 1];
    for (let entry = count - 1; entry >= 0; entry--) this.ranked[--bucketEnd[this.bucketOf(entry)]] = entry;
  }

  private bucketOf(entry: number): number {
    return Math.min(Math.max((this.priorityBits[entry] >> (23 - MANTISSA_BITS)) - LOWEST_BUCKET, 0), BUCKETS - 1);
  }
}

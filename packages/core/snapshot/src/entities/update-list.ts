// What one packet has to say about entities, and the choice among it when not all fits. One list serves every client.
import { golombBits } from '#core/wire';
import { Op, UNCHANGED_ORDER } from './records.js';
import type { SlotArrays } from './slot-arrays.js';

/** Priorities within a factor of 1.125 share a bucket, so ranking is a counting sort. */
const MANTISSA_BITS = 3;
const LOWEST_BUCKET = (127 - 20) << MANTISSA_BITS;
const BUCKETS = 64 << MANTISSA_BITS;

export const GAP_ORDER_BITS = 4;
const MOST_GAP_BITS = golombBits(0xffff, 0);

/** The bits of an entry that has no record: its op, and a lag of 0 in case the packet has lags. */
const mentionBits = (op: number): number => op + 2;

/** The Golomb order for the gaps between `count` entries spread over `top` slots. */
export const gapOrder = (count: number, top: number): number => Math.max(0, 30 - Math.clz32(top / count));

/** Records are encoded only when they are priced, since most of a crowded world is never sent. */
export interface UpdateSizer {
  /** Sets an update's `record` and `lag`, and returns their bits. */
  price(entry: number): number;
}

export class EntityUpdateList {
  count = 0;
  /** By entry, in ascending order of entity. */
  readonly entity: Uint16Array;
  /** `Op.motion` stands for any update. */
  readonly op: Uint8Array;
  /** Of the row that an update is of. */
  readonly kind: Uint8Array;
  /** For `Op.unchanged`, its ticks. */
  readonly record: Int32Array;
  /** How many ticks the entry's baseline is older than the packet's. */
  readonly lag: Int32Array;
  readonly priority: Float32Array;
  /** 0 until it is priced. */
  private readonly bits: Uint16Array;
  private readonly chosen: Uint8Array;
  private readonly priorityBits: Int32Array;
  private readonly ranked: Uint16Array;
  private readonly bucketEnd = new Int32Array(BUCKETS);
  private allGapBits = 0;

  constructor(arrays: SlotArrays) {
    this.entity = arrays.take(Uint16Array);
    this.op = arrays.take(Uint8Array);
    this.kind = arrays.take(Uint8Array);
    this.record = arrays.take(Int32Array);
    this.lag = arrays.take(Int32Array);
    this.priority = arrays.take(Float32Array);
    this.priorityBits = new Int32Array(this.priority.buffer, this.priority.byteOffset, this.priority.length);
    this.bits = arrays.take(Uint16Array);
    this.chosen = arrays.take(Uint8Array);
    this.ranked = arrays.take(Uint16Array);
  }

  get top(): number {
    return this.count === 0 ? 0 : this.entity[this.count - 1];
  }

  /** Call it once `entity` and `op` are filled. */
  begin(count: number): void {
    const { entity, op, lag, bits } = this;
    this.count = count;
    const order = gapOrder(count, this.top);
    let gapBits = 0;
    for (let entry = 0, previous = 0; entry < count; previous = entity[entry++]) {
      gapBits += golombBits(entity[entry] - previous - 1, order);
      bits[entry] = op[entry] === Op.motion ? 0 : this.mentionBits(entry);
      lag[entry] = 0;
    }
    this.allGapBits = gapBits;
  }

  /** In place of an update's record. */
  markUnchanged(entry: number, ticks: number): void {
    this.op[entry] = Op.unchanged;
    this.record[entry] = ticks;
    this.lag[entry] = 0;
    this.bits[entry] = this.mentionBits(entry);
  }

  anyLags(): boolean {
    const { lag, count } = this;
    let any = 0;
    for (let entry = 0; entry < count; entry++) any |= lag[entry];
    return any !== 0;
  }

  fits(sizer: UpdateSizer, roomBits: number): boolean {
    const { bits, count } = this;
    let left = roomBits - this.allGapBits;
    for (let entry = 0; entry < count && left >= 0; entry++) left -= bits[entry] ||= sizer.price(entry);
    return left >= 0;
  }

  /** The bits of every entry that has no record, and of deferring every update. */
  listingBits(): number {
    const { op, count } = this;
    let bits = this.allGapBits;
    for (let entry = 0; entry < count; entry++)
      bits += op[entry] === Op.motion ? mentionBits(Op.deferred) : this.bits[entry];
    return bits;
  }

  /**
   * Keeps the entries of highest priority that fit in `roomBits`; the first may use `hardBits`, so that no budget is too
   * small for progress. The others are dropped, or deferred where the listing is paid for. Returns the lowest priority kept.
   */
  choose(sizer: UpdateSizer, roomBits: number, hardBits: number, listed: boolean): number {
    const { ranked, chosen, bits, op, count, top } = this;
    const paidBits = listed ? mentionBits(Op.deferred) : 0;
    let spent = 0;
    let taken = 0;
    this.rank();
    for (let rank = 0; rank < count; rank++) {
      const entry = ranked[rank];
      if (listed && op[entry] !== Op.motion) continue;
      const price = (bits[entry] ||= sizer.price(entry)) - paidBits;
      const likelyGapBits = listed ? 0 : (taken + 1) * (gapOrder(taken + 1, top) + 2);
      if (taken === 0 && price + MOST_GAP_BITS > hardBits) continue;
      if (taken > 0 && spent + price + likelyGapBits > roomBits) break;
      spent += price;
      chosen[entry] = 1;
      ranked[taken++] = entry;
    }
    // Gaps depend on the choice, so they were only estimated.
    while (!listed && taken > 1 && spent + this.chosenGapBits(taken) > roomBits) {
      const affordable = roomBits - this.chosenGapBits(taken);
      while (taken > 1 && spent > affordable) {
        spent -= bits[ranked[--taken]];
        chosen[ranked[taken]] = 0;
      }
    }

    const lowest = taken === 0 ? 0 : this.priority[ranked[taken - 1]];
    if (listed) this.deferUnchosen();
    else this.dropUnchosen();
    return lowest;
  }

  private mentionBits(entry: number): number {
    const op = this.op[entry];
    return mentionBits(op) + (op === Op.unchanged ? golombBits(this.record[entry], UNCHANGED_ORDER) : 0);
  }

  private deferUnchosen(): void {
    const { op, lag, chosen, count } = this;
    for (let entry = 0; entry < count; entry++) {
      if (op[entry] !== Op.motion || chosen[entry]) continue;
      op[entry] = Op.deferred;
      lag[entry] = 0;
    }
  }

  private dropUnchosen(): void {
    let kept = 0;
    for (let entry = 0; entry < this.count; entry++) {
      if (!this.chosen[entry]) continue;
      this.entity[kept] = this.entity[entry];
      this.op[kept] = this.op[entry];
      this.kind[kept] = this.kind[entry];
      this.record[kept] = this.record[entry];
      this.lag[kept++] = this.lag[entry];
    }
    this.count = kept;
  }

  private chosenGapBits(chosenCount: number): number {
    const { entity, chosen } = this;
    let last = this.count - 1;
    while (!chosen[last]) last--;
    const order = gapOrder(chosenCount, entity[last]);
    let bits = 0;
    for (let entry = 0, previous = 0; entry <= last; entry++) {
      if (!chosen[entry]) continue;
      bits += golombBits(entity[entry] - previous - 1, order);
      previous = entity[entry];
    }
    return bits;
  }

  private rank(): void {
    const { bucketEnd, ranked, chosen, count } = this;
    let lowest = BUCKETS;
    let highest = 0;
    for (let entry = 0; entry < count; entry++) {
      const bucket = this.bucketOf(entry);
      bucketEnd[bucket]++;
      chosen[entry] = 0;
      lowest = Math.min(lowest, bucket);
      highest = Math.max(highest, bucket);
    }
    for (let bucket = highest - 1; bucket >= lowest; bucket--) bucketEnd[bucket] += bucketEnd[bucket + 1];
    for (let entry = count - 1; entry >= 0; entry--) ranked[--bucketEnd[this.bucketOf(entry)]] = entry;
    bucketEnd.fill(0, lowest, highest + 1);
  }

  private bucketOf(entry: number): number {
    return Math.min(Math.max((this.priorityBits[entry] >> (23 - MANTISSA_BITS)) - LOWEST_BUCKET, 0), BUCKETS - 1);
  }
}

import { RESHAPED, type WorldState } from '#core/sim';
import type { SlotArrays } from './slot-arrays.js';

/** A block is 64 entities. */
const BLOCK_SHIFT = 6;

/** When each entity's rows last changed. It lets a publication, and each packet, cost what has changed and no more. */
export class ChangeLog {
  /** By entity: the last publication in which any of its rows changed or emptied. */
  readonly changedAt: Int32Array;
  /** The entities that ticks have marked since the last publication are `touched[0 .. touchedCount]`, in ascending order. */
  readonly touched: Uint16Array;
  touchedCount = 0;
  /** Those of them whose life, owner or components may have changed. */
  readonly reshaped: Uint16Array;
  reshapedCount = 0;
  /** By block of entities: the last publication in which any was marked, so that a search skips the still blocks. */
  private readonly blockTouchedAt: Int32Array;
  /** `WorldState.touched`, read four marks at a time. */
  private readonly markWords: Int32Array;
  private previousHighWater = 0;

  constructor(
    private readonly state: WorldState,
    arrays: SlotArrays,
  ) {
    const slotCount = state.alive.length;
    this.changedAt = arrays.take(Int32Array);
    this.touched = arrays.take(Uint16Array);
    this.reshaped = arrays.take(Uint16Array);
    this.blockTouchedAt = new Int32Array((slotCount >> BLOCK_SHIFT) + 1);
    this.markWords = new Int32Array(state.touched.buffer, state.touched.byteOffset, (slotCount + 3) >> 2);
  }

  /** Lists and clears the marks that ticks have left in the world. The first publication looks at everything. */
  beginPublication(publication: number): void {
    const { state, touched, markWords, blockTouchedAt } = this;
    const marks = state.touched;
    const top = Math.max(state.highWater, this.previousHighWater);
    if (publication === 1) marks.fill(RESHAPED, 1, top + 1);
    let count = 0;
    this.reshapedCount = 0;
    for (let word = 0; word <= top >> 2; word++) {
      if (markWords[word] === 0) continue;
      for (let entity = 4 * word; entity < 4 * word + 4; entity++) {
        const mark = marks[entity];
        if (mark !== 0) touched[count++] = entity;
        if (mark & RESHAPED) this.reshaped[this.reshapedCount++] = entity;
      }
      markWords[word] = 0;
      blockTouchedAt[(4 * word) >> BLOCK_SHIFT] = publication;
    }
    this.touchedCount = count;
    this.previousHighWater = state.highWater;
  }

  /** Lists the entities up to `top` that have changed after that publication, in ascending order, and counts them. */
  listSince(publication: number, top: number, into: Uint16Array): number {
    const { changedAt, blockTouchedAt } = this;
    let count = 0;
    for (let block = 0; block <= top >> BLOCK_SHIFT; block++) {
      if (blockTouchedAt[block] <= publication) continue;
      const last = Math.min(top, ((block + 1) << BLOCK_SHIFT) - 1);
      // Which have changed is unpredictable, so this loop has no branch: the sign bit says whether to keep the entity.
      for (let entity = block << BLOCK_SHIFT || 1; entity <= last; entity++) {
        into[count] = entity;
        count += (publication - changedAt[entity]) >>> 31;
      }
    }
    return count;
  }
}

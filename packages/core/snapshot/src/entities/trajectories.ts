// Keeps each moving field's line within a step of the truth, renewing it as seldom as it can.
import { ALTERED } from '#core/sim';
import { signExtend } from '#core/wire';
import { MASK, STAMP } from './format.js';
import type { RowTable, WireField } from './format.js';
import type { SlotArrays } from './slot-arrays.js';

// A slope that predicts worse than no slope raises an entity's doubt, and one that predicts better lowers it.
const DOUBT_RISE = 3;
const MAX_DOUBT = 15;
/** From here up the slope is taken for noise, and left out. */
const NOISY_DOUBT = 6;

/** The entities that a publication looks at, and that have a row: those in `slots[0 .. count]`. */
export interface LiveEntities {
  readonly slots: Uint16Array;
  count: number;
  /** By place in `slots`: 1 if it has no past to go by. */
  readonly fresh: Uint8Array;
  /** By entity: raised to each publication in which its row changes or empties. */
  readonly changedAt: Int32Array;
  /** By entity: marked to have the next publication look at it, even if no tick changes it. */
  readonly touched: Uint8Array;
}

export class Trajectories {
  private readonly lastCode: Int32Array;
  private readonly lastSlope: Int32Array;
  private readonly doubt: Uint8Array;
  /** What a new entity starts with: the others' doubt is the best guess at its own. */
  private usualDoubt = 0;

  /** Where rows are private, one player's entities must not tell how another's move. */
  constructor(
    private readonly field: WireField,
    arrays: SlotArrays,
    private readonly isPrivate: boolean,
  ) {
    this.lastCode = arrays.take(Int32Array);
    this.lastSlope = arrays.take(Int32Array);
    this.doubt = arrays.take(Uint8Array);
  }

  /** Goes on with a line that another room began. */
  adopt(entity: number, slope: number): void {
    this.lastSlope[entity] = slope;
  }

  follow(codes: Int32Array, live: LiveEntities, table: RowTable, elapsedTicks: number, publication: number): void {
    const { lastCode, lastSlope, doubt } = this;
    const { bit, offset, bits, bitMask, shift } = this.field;
    const { rows, stride, tick } = table;
    const { slots, count, fresh, changedAt, touched } = live;
    const tolerance = (1 << shift) - 1;
    const halfStep = (1 << shift) >> 1;
    let renewals = 0;
    let doubtSum = 0;

    for (let index = 0; index < count; index++) {
      const entity = slots[index];
      const row = entity * stride;
      if ((rows[row + MASK] & bit) === 0) continue;
      const code = codes[entity];
      const at = row + offset;
      const moved = signExtend(code - lastCode[entity], bits);
      const previousSlope = lastSlope[entity];
      let slope = fresh[index] ? 0 : elapsedTicks === 1 ? moved : Math.round(moved / elapsedTicks) | 0;
      lastCode[entity] = code;
      lastSlope[entity] = slope;
      // A line with a slope runs on when its entity stops, and no tick marks that: so look again next time.
      if ((slope | rows[at + 1]) !== 0) touched[entity] = ALTERED;

      if (fresh[index]) {
        doubt[entity] = this.usualDoubt;
      } else {
        const error = signExtend(code - rows[at] - Math.imul(rows[at + 1], tick), bits);
        if (error >= -tolerance && error <= tolerance) continue;
        const misled = Math.abs(slope - previousSlope) > Math.abs(slope);
        doubt[entity] = misled ? Math.min(MAX_DOUBT, doubt[entity] + DOUBT_RISE) : Math.max(0, doubt[entity] - 1);
        doubtSum += doubt[entity];
        renewals++;
        if (doubt[entity] >= NOISY_DOUBT) slope = 0;
      }
      rows[at] = (((code - Math.imul(slope, tick) + halfStep) >> shift) << shift) & bitMask;
      rows[at + 1] = slope;
      rows[row + STAMP] = changedAt[entity] = publication;
    }
    if (renewals > 0 && !this.isPrivate)
      this.usualDoubt += (doubtSum - renewals * this.usualDoubt) / (renewals + MAX_DOUBT);
  }
}

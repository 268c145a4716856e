// Keeps each moving field's line within a step of the truth, renewing it as seldom as it can.
import { signExtend } from '#core/wire';
import { STAMP } from './format.js';
import type { RowTable, WireField } from './format.js';

// A slope that predicts worse than no slope raises an entity's doubt, and one that predicts better lowers it.
const DOUBT_RISE = 3;
const MAX_DOUBT = 15;
/** From here up the slope is taken for noise, and left out. */
const NOISY_DOUBT = 6;

/**
 * The entities that have rows: those in `slots[0 .. count]`. The rest is by entity, and compact, so that a pass over a still
 * world touches no row.
 */
export interface LiveEntities {
  readonly slots: Uint16Array;
  count: number;
  /** As in its row. */
  readonly mask: Int32Array;
  readonly life: Int32Array;
  /** 1 if it has no past to go by. */
  readonly fresh: Uint8Array;
  /** Raised to each publication in which its row changes or empties. */
  readonly changed: Int32Array;
}

export class Trajectories {
  private readonly lastCode: Int32Array;
  private readonly lastSlope: Int32Array;
  private readonly doubt: Uint8Array;
  /** 1 unless both the field and its line stood still at the last publication. */
  private readonly inMotion: Uint8Array;
  /** What a new entity starts with: the others' doubt is the best guess at its own. */
  private usualDoubt = 0;

  /** Where rows are private, one player's entities must not tell how another's move. */
  constructor(
    private readonly field: WireField,
    slotCount: number,
    private readonly isPrivate: boolean,
  ) {
    this.lastCode = new Int32Array(slotCount);
    this.lastSlope = new Int32Array(slotCount);
    this.inMotion = new Uint8Array(slotCount);
    this.doubt = new Uint8Array(slotCount);
  }

  /** Goes on with a line that another room began. */
  adopt(entity: number, slope: number): void {
    this.lastSlope[entity] = slope;
    this.inMotion[entity] = 1;
  }

  follow(codes: Int32Array, live: LiveEntities, table: RowTable, elapsedTicks: number, publication: number): void {
    const { lastCode, lastSlope, doubt, inMotion } = this;
    const { bit, offset, bits, bitMask, shift } = this.field;
    const { rows, stride, tick } = table;
    const { slots, count, mask, fresh, changed } = live;
    const tolerance = (1 << shift) - 1;
    const halfStep = (1 << shift) >> 1;
    let renewals = 0;
    let doubtSum = 0;

    for (let index = 0; index < count; index++) {
      const entity = slots[index];
      const code = codes[entity];
      if (((code ^ lastCode[entity]) | inMotion[entity] | fresh[entity]) === 0 || (mask[entity] & bit) === 0) continue;
      const row = entity * stride;
      const at = row + offset;
      const moved = signExtend(code - lastCode[entity], bits);
      const previousSlope = lastSlope[entity];
      let slope = fresh[entity] ? 0 : elapsedTicks === 1 ? moved : Math.round(moved / elapsedTicks) | 0;
      lastCode[entity] = code;
      lastSlope[entity] = slope;
      inMotion[entity] = (slope | rows[at + 1]) === 0 ? 0 : 1;

      if (fresh[entity]) {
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
      rows[row + STAMP] = changed[entity] = publication;
    }
    if (renewals > 0 && !this.isPrivate)
      this.usualDoubt += (doubtSum - renewals * this.usualDoubt) / (renewals + MAX_DOUBT);
  }
}

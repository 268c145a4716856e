// Input travels as its changes. Each holds until the next, except for its presses, which last one tick.
import { VIEW_LAG_STEPS } from '#core/sim';
import type { Layout, ReferenceKind, Scalar } from '#core/sim';
import { codeBits, writeCode } from '#core/wire';
import type { BitWriter } from '#core/wire';
import { MAX_INPUT_CHANGES, MAX_INPUT_LEAD_MS } from '../limits.js';
import { MAX_WITNESS } from '../references.js';

/** The most of a packet that inputs may take. */
const MAX_INPUT_BITS = 4800;
const MAX_AGE_BITS = 64;

export interface InputChange {
  tick: number;
  /** A code for each input field, then the lag of the player's view, then a witness for each field that is a reference. */
  readonly codes: Int32Array;
}

const wholeUpTo = (maxCode: number): Scalar => ({
  kind: 'int',
  minCode: 0,
  maxCode,
  initialCode: 0,
  quantum: 1,
  fineBits: 0,
  moving: false,
});

export class InputFormat {
  readonly references: readonly { kind: ReferenceKind; index: number; witnessIndex: number }[];
  readonly atRest: Int32Array;
  readonly lagIndex: number;
  readonly maxLag: number;
  readonly maxChanges: number;
  readonly maxLeadTicks: number;
  readonly pressIndices: readonly number[];
  readonly scalars: readonly Scalar[];
  /** The changes of the packet being read. A room's connections share them, so that they stay in the processor's cache. */
  readonly scratch: InputChange[] = [];

  constructor(layout: Layout) {
    this.lagIndex = layout.input.length;
    this.maxLag = layout.rewindTicks * VIEW_LAG_STEPS;
    let witnessIndex = this.lagIndex;
    this.references = layout.input.flatMap(({ kind }, index) =>
      kind === 'entityRef' || kind === 'playerRef' ? [{ kind, index, witnessIndex: ++witnessIndex }] : [],
    );
    this.scalars = [...layout.input, wholeUpTo(this.maxLag), ...this.references.map(() => wholeUpTo(MAX_WITNESS))];
    this.atRest = Int32Array.from(this.scalars, (scalar) => scalar.initialCode);
    this.pressIndices = layout.input.flatMap((field, index) => (field.kind === 'press' ? [index] : []));
    const changeBits = this.scalars.reduce((sum, scalar) => sum + 1 + codeBits(scalar), MAX_AGE_BITS);
    this.maxChanges = Math.min(MAX_INPUT_CHANGES, Math.floor(MAX_INPUT_BITS / changeBits));
    this.maxLeadTicks = Math.max(8, Math.ceil((MAX_INPUT_LEAD_MS * layout.tickRate) / 1000));
  }

  hasPress(codes: Int32Array): boolean {
    for (const index of this.pressIndices) if (codes[index] !== 0) return true;
    return false;
  }

  release(codes: Int32Array, offset = 0): void {
    for (const index of this.pressIndices) codes[offset + index] = 0;
  }

  write(writer: BitWriter, codes: Int32Array, previous: Int32Array): void {
    for (let index = 0; index < codes.length; index++) {
      const scalar = this.scalars[index];
      const flagged = codeBits(scalar) > 1;
      if (flagged) writer.writeFlag(codes[index] !== previous[index]);
      if (!flagged || codes[index] !== previous[index]) writeCode(writer, scalar, codes[index]);
    }
  }
}

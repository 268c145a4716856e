// An entity as it is sent is a row of 32-bit words: four about the entity, then one for each field, or two if it moves.
//
// A moving field is a straight line, `origin + slope * tick`, which both ends evaluate. Its row stays the same, and
// costs nothing, for as long as the true value keeps within one step of that line. All arithmetic on a field wraps at
// its width, so a line needs no starting time, and an angle or a world that wraps round needs no special case.
import type { Column, Layout, Visibility } from '#core/sim';
import { bitsFor } from '#core/wire';
import { MAX_LINE_FIELDS } from '../limits.js';

/** In the room, the publication in which the row last changed. In a client, the last tick at which it was true. */
export const STAMP = 0;
/** Its components, as far as the reader may see them. 0 for an empty slot. */
export const MASK = 1;
/** Owner, generation and teleports: see `packLife`. In a client, also the kind of row that it was sent. */
export const LIFE = 2;
/** For an entity of one's own that a predicted system spawned: see `packBirth`. In a client, the key of any entity. */
export const BIRTH = 3;
const FIRST_FIELD = 4;

export const GENERATION_BITS = 6;
const GENERATION_MASK = (1 << GENERATION_BITS) - 1;
export const MAX_TELEPORTS = 7;

export const packLife = (owner: number, generation: number, teleports: number): number =>
  owner | ((generation & GENERATION_MASK) << 8) | ((teleports & MAX_TELEPORTS) << 16);
export const ownerOf = (life: number): number => life & 0xff;
export const generationOf = (life: number): number => (life >> 8) & GENERATION_MASK;
export const teleportsOf = (life: number): number => (life >> 16) & MAX_TELEPORTS;
export const withKind = (life: number, kind: number): number => life | (kind << 20);
export const kindOf = (life: number): number => life >> 20;

/** What a client knows of an entity that it predicted, before the room has given it a number. */
export const packBirth = (bornTick: number, spawnOrder: number): number =>
  spawnOrder === 0 || spawnOrder > 0xff ? 0 : (bornTick << 8) | spawnOrder;

export interface WireField {
  readonly column: Column;
  /** Its component's bit in the mask. */
  readonly bit: number;
  /** Where its origin lies in a row. The slope follows it. */
  readonly offset: number;
  /** Whether it is sent as a line. */
  readonly moving: boolean;
  /** Its place among the format's moving fields. */
  readonly movingIndex: number;
  /** Low bits of a code that are not sent. */
  readonly shift: number;
  /** The width at which codes wrap. It holds the range and the step of error on each side. */
  readonly bits: number;
  readonly bitMask: number;
  /** The lowest code of that width. */
  readonly floor: number;
}

/**
 * An entity has a row of each kind that someone may be sent. `owner` has the `ownerOnly` and `teamOnly` fields too, and
 * `team` the latter. `predicted` stands in for `everyone` in an entity that is `predictedByAll`. Whatever a prediction
 * starts from is exact.
 */
export type RowKind = 'everyone' | 'owner' | 'team' | 'predicted';

/** Every game has these two, at these places among its kinds. */
export const EVERYONE = 0;
export const OWNER = 1;

export function rowKindsOf({ columns, predictedByAllMask }: Layout): RowKind[] {
  const kinds: RowKind[] = ['everyone', 'owner'];
  if (columns.some(({ visibility }) => visibility === 'team')) kinds.push('team');
  if (predictedByAllMask !== 0) kinds.push('predicted');
  return kinds;
}

const VISIBLE_IN: Record<RowKind, readonly Visibility[]> = {
  everyone: ['everyone'],
  predicted: ['everyone'],
  team: ['everyone', 'team'],
  owner: ['everyone', 'team', 'owner'],
};

export class RowFormat {
  readonly fields: WireField[] = [];
  readonly movingFields: WireField[] = [];
  /** The components that this kind of row has. */
  readonly visibleMask: number = 0;
  /** Words a row. It is the same for every kind, so that a client keeps all its rows in one table. */
  readonly stride: number;
  private readonly fieldsByMask = new Map<number, readonly WireField[]>();

  constructor(
    readonly layout: Layout,
    readonly kind: RowKind,
  ) {
    let offset = FIRST_FIELD;
    let lines = 0;
    for (const { bit, visibility, columns } of layout.components) {
      if (VISIBLE_IN[kind].includes(visibility)) this.visibleMask |= bit;
      for (const column of columns) {
        if (column.visibility === 'server') continue;
        const moving = column.moving && lines++ < MAX_LINE_FIELDS;
        if (VISIBLE_IN[kind].includes(column.visibility)) this.add(column, bit, offset, moving);
        offset += moving ? 2 : 1;
      }
    }
    this.stride = offset;
  }

  /** The fields of an entity with these components. */
  fieldsOf(mask: number): readonly WireField[] {
    let fields = this.fieldsByMask.get(mask);
    if (!fields) this.fieldsByMask.set(mask, (fields = this.fields.filter((field) => (field.bit & mask) !== 0)));
    return fields;
  }

  componentOf({ bit }: WireField): string {
    return this.layout.components.find((component) => component.bit === bit)!.name;
  }

  private add(column: Column, bit: number, offset: number, moving: boolean): void {
    const span = column.maxCode - column.minCode;
    const exact = this.kind === 'owner' || (this.kind !== 'everyone' && this.layout.predictedByAllMask !== 0);
    const shift = exact || span >= 2 ** 31 ? 0 : column.fineBits;
    const margin = (1 << shift) - 1;
    const bits = Math.max(shift + 1, bitsFor(span + 2 * margin));
    const movingIndex = this.movingFields.length;
    const floor = column.minCode - margin;
    const field = { column, bit, offset, moving, movingIndex, shift, bits, bitMask: (-1 >>> (32 - bits)) | 0, floor };
    this.fields.push(field);
    if (moving) this.movingFields.push(field);
  }
}

/** The origin of a field that stands still at this code. */
export const roundedCode = ({ shift, bitMask }: WireField, code: number): number =>
  (((code + ((1 << shift) >> 1)) >> shift) << shift) & bitMask;

/** The code that a row gives for a field at a tick. */
export function codeAt(field: WireField, rows: Int32Array, row: number, tick: number): number {
  const at = row + field.offset;
  const wrapped = field.moving ? rows[at] + Math.imul(rows[at + 1], tick) : rows[at];
  const code = field.floor + (((wrapped - field.floor) & field.bitMask) >>> 0);
  return Math.min(Math.max(code, field.column.minCode), field.column.maxCode);
}

/** Every entity's row at one tick. Its memory follows the highest slot in use, not `maxEntities`. */
export class RowTable {
  rows: Int32Array = new Int32Array(0);
  /** No row above this slot is in use. */
  top = 0;
  tick = 0;

  constructor(readonly stride: number) {}

  /** Slots above the old top are empty. */
  raiseTop(top: number): void {
    if (top <= this.top) return;
    const words = (top + 1) * this.stride;
    if (words > this.rows.length) {
      const rows = new Int32Array(words + (words >> 2));
      rows.set(this.rows);
      this.rows = rows;
    }
    this.rows.fill(0, (this.top + 1) * this.stride, words);
    this.top = top;
  }

  dropEmptyTop(): void {
    while (this.top > 0 && this.rows[this.top * this.stride + MASK] === 0) this.top--;
  }

  has(entity: number): boolean {
    return entity <= this.top && this.rows[entity * this.stride + MASK] !== 0;
  }

  copyFrom(source: RowTable): void {
    this.top = source.top;
    this.tick = source.tick;
    if (source.top === 0) return;
    if (this.rows.length < source.rows.length) this.rows = new Int32Array(source.rows.length);
    const words = (source.top + 1) * this.stride;
    // Copying the spare room too is cheaper than making a view, unless there is much of it.
    this.rows.set(2 * words > source.rows.length ? source.rows : source.rows.subarray(0, words));
  }
}

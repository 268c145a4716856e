// The pass that ends a tick: it turns every value into a code, and the code back into the value.
import { NaNError } from './errors.js';
import { type Column, isReference, type RowField, type Scalar, toCode } from './layout.js';
import type { Probe } from './probe.js';
import { ABSENT, ALTERED, type WorldState } from './state.js';

/** Above the highest live entity. To clear every slot would cost each tick more, so a save holds what lies further up. */
const CLEARED_SLOTS = 8;

export class Quantizer {
  private probe: Probe | undefined;
  /** Made once, since a value is often clamped. */
  private readonly paths = new Map<Scalar, string>();

  constructor(
    private readonly state: WorldState,
    /** Whether a reference to this entity must become NO_ENTITY. */
    private readonly isGone: (entity: number) => boolean,
  ) {
    const { components, match, player } = state.layout;
    for (const { name, columns } of components)
      for (const column of columns) this.paths.set(column, `${name}.${column.name}`);
    for (const { name, cell } of match.fields) this.paths.set(cell, `match.${name}`);
    for (const { name, cell } of player.fields) this.paths.set(cell, `player.${name}`);
  }

  /** It also zeroes whatever was written where nothing lives, which would otherwise be state that no save holds. */
  quantize(probe: Probe | undefined): void {
    const { state } = this;
    const { components, match, player, maxPlayers } = state.layout;
    this.probe = probe;
    for (const { bit, columns } of components) {
      for (const column of columns) this.quantizeColumn(bit, column);
    }
    for (let index = 0; index < match.fields.length; index++) {
      this.quantizeCells(match.fields[index], state.matchValues[index], 0, 0);
    }
    for (let index = 0; index < player.fields.length; index++) {
      const field = player.fields[index];
      const values = state.playerValues[index];
      for (let cell = 0; cell < field.cellCount; cell++) values[cell] = 0;
      for (let row = 1; row <= maxPlayers; row++) {
        if (state.presence[row] === ABSENT) this.zeroCells(field, values, row);
        else this.quantizeCells(field, values, row, state.rowOffset(row));
      }
    }
  }

  nanError(scalar: Scalar, holder: string | false, index: number): NaNError {
    return new NaNError(`${this.paths.get(scalar)} is NaN${holder ? ` for ${holder} ${index}` : ''}`);
  }

  private quantizeColumn(bit: number, column: Column): void {
    const { mask, touched, highWater, edition, layout } = this.state;
    const last = edition > 1 ? Math.min(highWater + CLEARED_SLOTS, layout.maxEntities) : highWater;
    const codes = this.state.codes[column.index];
    const values = this.state.values[column.index];
    const { quantum, minCode, maxCode } = column;
    const isEntity = column.kind === 'entityRef';
    const zeroFits = minCode <= 0 && maxCode >= 0;
    for (let entity = 0; entity <= last; entity++) {
      let code = codes[entity];
      const value = values[entity];
      const has = (mask[entity] & bit) !== 0;
      // Most fields of most entities are as they were. -0 equals 0, and yet a restored world would not have it.
      const mayStay = code === 0 ? (zeroFits || !has) && !Object.is(value, -0) : has && !isEntity;
      if (mayStay && value === code * quantum) continue;
      code = 0;
      if (has) {
        const nearest = Math.floor(value / quantum + 0.5);
        if (nearest >= minCode && nearest <= maxCode) code = nearest | 0;
        else code = this.codeOfOutlier(column, value, 'entity', entity) | 0;
        if (isEntity && this.isGone(code)) code = 0;
      }
      if (code !== codes[entity]) touched[entity] |= ALTERED;
      codes[entity] = code;
      values[entity] = code * quantum;
    }
    // A lockstep client's resync carries no stray values, so there all must go.
    if (layout.lockstep && edition > 1) values.fill(0, last + 1);
  }

  /** `row` is a player, or 0 for the match. */
  private quantizeCells(field: RowField, values: Float64Array, row: number, rowOffset: number): void {
    const { cells } = this.state;
    const { quantum, minCode, maxCode } = field.cell;
    const isEntity = field.cell.kind === 'entityRef';
    const zeroFits = minCode <= 0 && maxCode >= 0;
    const end = (row + 1) * field.cellCount;
    for (let at = row * field.cellCount, cell = rowOffset + field.firstCell; at < end; at++, cell++) {
      const value = values[at];
      let code = cells[cell];
      if (value !== code * quantum || (!zeroFits && code === 0)) {
        const nearest = Math.floor(value / quantum + 0.5);
        if (nearest >= minCode && nearest <= maxCode) code = nearest | 0;
        else if (row > 0) code = this.codeOfOutlier(field.cell, value, 'player', row);
        else code = this.codeOfOutlier(field.cell, value, field.shape === 'array' && 'cell', at);
        cells[cell] = code;
      }
      if (isEntity && this.isGone(code)) cells[cell] = code = 0;
      values[at] = code * quantum;
    }
  }

  private zeroCells(field: RowField, values: Float64Array, row: number): void {
    const { cells } = this.state;
    const firstCell = this.state.rowOffset(row) + field.firstCell;
    const firstValue = row * field.cellCount;
    for (let cell = 0; cell < field.cellCount; cell++) values[firstValue + cell] = cells[firstCell + cell] = 0;
  }

  private codeOfOutlier(scalar: Scalar, value: number, holder: string | false, index: number): number {
    if (Number.isNaN(value)) throw this.nanError(scalar, holder, index);
    if (scalar.kind !== 'angle') this.probe?.clamped?.(this.paths.get(scalar)!, value);
    // Clamping would make it refer to somebody else.
    return isReference(scalar) ? 0 : toCode(scalar, value);
  }
}

/** The first NaN that `quantize` would find now. It changes nothing. */
export function findNaN(state: WorldState, quantizer: Quantizer): NaNError | undefined {
  const { layout, values, mask, highWater, matchValues, playerValues, presence } = state;
  for (const { bit, columns } of layout.components) {
    for (const column of columns) {
      const held = values[column.index];
      for (let entity = 1; entity <= highWater; entity++) {
        if (Number.isNaN(held[entity]) && mask[entity] & bit) return quantizer.nanError(column, 'entity', entity);
      }
    }
  }
  for (const [index, { cell, shape }] of layout.match.fields.entries()) {
    const at = matchValues[index].includes(NaN) ? matchValues[index].findIndex(Number.isNaN) : -1;
    if (at >= 0) return quantizer.nanError(cell, shape === 'array' && 'cell', at);
  }
  for (const [index, { cell, cellCount }] of layout.player.fields.entries()) {
    if (!playerValues[index].includes(NaN)) continue;
    const at = playerValues[index].findIndex(
      (value, at) => Number.isNaN(value) && presence[Math.floor(at / cellCount)] !== ABSENT,
    );
    if (at >= 0) return quantizer.nanError(cell, 'player', Math.floor(at / cellCount));
  }
}

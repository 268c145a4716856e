import type { Layout, RowField, Scalar } from '#core/sim';

/** Where a field of `match` or of one player's row lies among a world's cells. */
export interface CellRun {
  readonly field: RowField;
  readonly first: number;
  /** Whose row it is in; 0 for the match's. */
  readonly player: number;
}

export class CellMap {
  readonly runs: CellRun[] = [];
  readonly cellCount: number;

  constructor({ match, player, maxPlayers }: Layout) {
    for (const field of match.fields) this.runs.push({ field, first: field.firstCell, player: 0 });
    for (let row = 1; row <= maxPlayers; row++) {
      const offset = match.cellCount + (row - 1) * player.cellCount;
      for (const field of player.fields) this.runs.push({ field, first: offset + field.firstCell, player: row });
    }
    this.cellCount = match.cellCount + maxPlayers * player.cellCount;
  }

  runOf(cell: number): CellRun {
    let low = 0;
    for (let high = this.runs.length - 1; low < high;) {
      const middle = (low + high + 1) >> 1;
      if (this.runs[middle].first <= cell) low = middle;
      else high = middle - 1;
    }
    return this.runs[low];
  }
}

/** The row of an empty seat is zeros, which need not be in its fields' ranges. Such a cell has a flag for zero. */
export const zeroIsApart = ({ minCode, maxCode }: Scalar): boolean => minCode > 0 || maxCode < 0;

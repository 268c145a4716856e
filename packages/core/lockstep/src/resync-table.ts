// A world on one tick, cut into small rows that can be compared and sent one by one: first everything that is not an
// entity, in rows of equal length, and then a row for each entity's slot.
import { CONNECTED, digestBytes, maxRole, WorldState } from '#core/sim';
import type { Layout, Scalar } from '#core/sim';
import { CellMap } from '#core/snapshot';
import { BitReader, bitsFor, BitWriter, codeBits, MalformedError, readCode, writeCode } from '#core/wire';
import { MAX_DIGESTS } from './limits.js';

const COMMON_ROW_WORDS = 16;
/** The places in a slot's row. */
const GENERATION = 0;
const ALIVE = 1;
const MASK = 2;
const OWNER = 3;
const FIRST_COLUMN = 4;
const NUMBER_ORDER = 3;
const DIGEST_BITS = 16;

/** What is not an entity, after `finished`, `joinable` and the edition. */
const commonArrays = (state: WorldState) => [
  state.random,
  state.optionCodes,
  state.presence,
  state.commandCount,
  state.roles,
  state.leftTick,
  state.cells,
];

export const tickOfRows = (rows: Uint8Array): number => new BitReader(rows).read(32);

export class ResyncTable {
  readonly layout: Layout;
  readonly commonRowCount: number;
  readonly rows: Int32Array[] = [];

  constructor(
    state: WorldState,
    readonly tick: number,
  ) {
    this.layout = state.layout;
    const common = [
      Number(state.finished),
      Number(state.joinable),
      state.edition,
      ...commonArrays(state).flatMap((array) => [...array]),
    ];
    this.commonRowCount = Math.ceil(common.length / COMMON_ROW_WORDS);
    for (let index = 0; index < this.commonRowCount; index++) {
      this.rows.push(this.blankRow(index));
      this.rows[index].set(common.slice(index * COMMON_ROW_WORDS, (index + 1) * COMMON_ROW_WORDS));
    }

    const { generation, alive, mask, owner, codes } = state;
    const lastUsed = Math.max(state.highWater, generation.findLastIndex(Boolean));
    for (let entity = 1; entity <= lastUsed; entity++) {
      const row = this.blankRow(this.rows.length);
      row.set([generation[entity], alive[entity], mask[entity], owner[entity]]);
      codes.forEach((column, index) => (row[FIRST_COLUMN + index] = column[entity]));
      this.rows.push(row);
    }
  }

  /** A short digest of each row. They depend on the tick, so two rows that collide once will not the next time. */
  digests(): Uint8Array {
    const writer = new BitWriter();
    for (const row of this.rows.slice(0, MAX_DIGESTS)) writer.write(this.digestOf(row), DIGEST_BITS);
    return writer.bytes();
  }

  digestOf(row: Int32Array): number {
    return digestBytes(new Uint8Array(Int32Array.of(this.tick, ...row).buffer)) >>> (32 - DIGEST_BITS);
  }

  blankRow(index: number): Int32Array {
    return new Int32Array(index < this.commonRowCount ? COMMON_ROW_WORDS : FIRST_COLUMN + this.layout.columns.length);
  }
}

/** In the room: the rows that a client's table with those digests lacks. With no digests, that is all of them. */
export function diffRows(table: ResyncTable, digests: Uint8Array): Uint8Array {
  const { rows, layout, commonRowCount } = table;
  const theirs = new BitReader(digests);
  const writer = new BitWriter();
  writer.write(table.tick, 32);
  writer.writeGolomb(rows.length);
  const previous = table.blankRow(commonRowCount);
  let skipped = 0;
  rows.forEach((row, index) => {
    if (theirs.bitsLeft >= DIGEST_BITS && theirs.read(DIGEST_BITS) === table.digestOf(row)) return skipped++;
    writer.writeGolomb(skipped);
    skipped = 0;
    if (index < commonRowCount) writeCommonRow(writer, row);
    else writeSlot(writer, layout, row, previous);
  });
  writer.writeGolomb(skipped);
  return writer.bytes();
}

/** On a client: puts what `diffRows` gave into the table, and returns that world. Throws a MalformedError. */
export function applyRows(table: ResyncTable, bytes: Uint8Array): WorldState {
  const { rows, layout, commonRowCount } = table;
  const reader = new BitReader(bytes);
  const tick = reader.read(32);
  rows.length = reader.readGolomb(0, commonRowCount + layout.maxEntities);
  const previous = table.blankRow(commonRowCount);
  for (let index = reader.readGolomb(); index < rows.length; index += 1 + reader.readGolomb()) {
    rows[index] = table.blankRow(index);
    if (index < commonRowCount) readCommonRow(reader, rows[index]);
    else readSlot(reader, layout, rows[index], previous);
  }
  return worldOf(table, tick);
}

function worldOf({ rows, layout, commonRowCount }: ResyncTable, tick: number): WorldState {
  const state = new WorldState(layout);
  const common = rows.slice(0, commonRowCount).flatMap((row) => [...row]);
  state.tick = tick;
  state.finished = common[0] === 1;
  state.joinable = common[1] === 1;
  state.edition = common[2];
  let offset = 3;
  for (const array of commonArrays(state)) array.set(common.slice(offset, (offset += array.length)));
  checkCommon(state);

  rows.slice(commonRowCount).forEach((row, index) => {
    const entity = index + 1;
    state.generation[entity] = row[GENERATION];
    if (!row[ALIVE]) return;
    state.place(entity, row[MASK], row[OWNER]);
    state.codes.forEach((column, place) => (column[entity] = row[FIRST_COLUMN + place]));
  });
  state.expandColumns();
  state.expandCells();
  return state;
}

/** Rules rely on ranges. A slot's fields are checked as they are read, but a common row is just words. */
function checkCommon({ layout, optionCodes, presence, roles, cells }: WorldState): void {
  const fits = ({ minCode, maxCode }: Scalar, code: number): boolean => code >= minCode && code <= maxCode;
  const map = new CellMap(layout);
  const isValid =
    presence.every((seat) => seat <= CONNECTED) &&
    roles.every((role) => role <= maxRole(layout)) &&
    layout.options.every((option, index) => fits(option, optionCodes[index])) &&
    cells.every((code, cell) => code === 0 || fits(map.runOf(cell).field.cell, code));
  if (!isValid) throw new MalformedError('a row holds a value that is out of range');
}

/** Each word as its difference from the one before, so that the runs of a grid take a bit a cell. */
function writeCommonRow(writer: BitWriter, row: Int32Array): void {
  row.forEach((word, index) => writer.writeSigned((word - (row[index - 1] ?? 0)) | 0));
}

function readCommonRow(reader: BitReader, row: Int32Array): void {
  for (let index = 0; index < row.length; index++) row[index] = (row[index - 1] ?? 0) + reader.readSigned();
}

/** Units of one army have much in common, so a word takes a single bit if it equals the last one sent in its place. */
function writeSlot(writer: BitWriter, layout: Layout, row: Int32Array, previous: Int32Array): void {
  const changed = (place: number): boolean => {
    const differs = row[place] !== previous[place];
    writer.writeFlag(differs);
    previous[place] = row[place];
    return differs;
  };
  if (changed(GENERATION)) writer.writeGolomb(row[GENERATION], NUMBER_ORDER);
  writer.write(row[ALIVE], 1);
  if (!row[ALIVE]) return;
  if (changed(MASK)) writer.write(row[MASK], layout.components.length);
  if (changed(OWNER)) writer.write(row[OWNER], bitsFor(layout.maxPlayers));
  for (const { bit, columns } of layout.components) {
    for (const column of row[MASK] & bit ? columns : []) {
      const place = FIRST_COLUMN + column.index;
      if (codeBits(column) <= 1 || changed(place)) writeCode(writer, column, row[place]);
    }
  }
}

function readSlot(reader: BitReader, layout: Layout, row: Int32Array, previous: Int32Array): void {
  const take = (place: number, read: () => number) =>
    (row[place] = previous[place] = reader.readFlag() ? read() : previous[place]);
  take(GENERATION, () => reader.readGolomb(NUMBER_ORDER));
  row[ALIVE] = reader.read(1);
  if (!row[ALIVE]) return;
  take(MASK, () => reader.read(layout.components.length));
  take(OWNER, () => reader.readUpTo(layout.maxPlayers));
  for (const { bit, columns } of layout.components) {
    for (const column of row[MASK] & bit ? columns : []) {
      const place = FIRST_COLUMN + column.index;
      if (codeBits(column) <= 1) row[place] = readCode(reader, column);
      else take(place, () => readCode(reader, column));
    }
  }
}

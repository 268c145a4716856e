// What `w.match` and `w.player` are: named ways into the values of the rows.
import { show } from './errors.js';
import { type Fields, isInResult } from './fields.js';
import { fromCode, type MessageValues, type RowField, type RowLayout } from './layout.js';
import { ABSENT, type WorldState } from './state.js';
import { encodeText, textOfCells } from './text.js';
import type { MatchResult, ResultRow, Schema } from './types.js';

export interface Rows {
  readonly match: object;
  readonly player: object;
}

/** Stands in for a `serverOnly` field where reading it is a fault. */
export function unreadable<T extends object>(path: string, field: T): T {
  return new Proxy(field, {
    get: () => refuseRead(path),
    set: (target, key, value) => Reflect.set(target, key, value),
  });
}

function refuseRead(path: string): never {
  throw new Error(`a predicted system read ${path}, which is serverOnly: clients do not have it`);
}

export function createRows(state: WorldState, hideServerOnly: boolean): Rows {
  const { layout } = state;
  const isHidden = (field: RowField): boolean => hideServerOnly && field.visibility === 'server';
  const match = {};
  layout.match.fields.forEach((field, index) => {
    const path = `match.${field.name}`;
    const property = accessor(path, field, state.matchValues[index]);
    if (isHidden(field)) {
      const cells = unreadable(path, state.matchValues[index]);
      property.get = () => (field.shape === 'array' ? cells : refuseRead(path));
    }
    Object.defineProperty(match, field.name, property);
  });
  const player = layout.player.fields.map((field, index) => {
    const path = `player.${field.name}`;
    const column = playerColumn(path, field, state.playerValues[index]);
    return [field.name, isHidden(field) ? unreadable(path, column) : column] as const;
  });
  return { match: Object.freeze(match), player: Object.freeze(Object.fromEntries(player)) };
}

function playerColumn(path: string, field: RowField, values: Float64Array): object {
  if (field.shape === 'scalar') return values;
  const column = {};
  for (let player = 0, first = 0; first < values.length; player++, first += field.cellCount) {
    Object.defineProperty(column, player, accessor(path, field, values.subarray(first, first + field.cellCount)));
  }
  return Object.freeze(column);
}

function accessor(path: string, { shape }: RowField, cells: Float64Array): PropertyDescriptor {
  if (shape === 'scalar') return { enumerable: true, get: () => cells[0], set: (value: number) => (cells[0] = value) };
  const replace = (items: ArrayLike<number>): void => {
    if (items.length > cells.length) throw new RangeError(`${path} has ${cells.length} cells, not ${items.length}`);
    cells.set(items);
    cells.fill(0, items.length);
  };
  if (shape === 'array') return { enumerable: true, get: () => cells, set: replace };
  return {
    enumerable: true,
    get: () => textOfCells(cells),
    set(text: unknown) {
      if (typeof text !== 'string') throw new TypeError(`${path} must be a text, not ${show(text)}`);
      replace(encodeText(text.split('\0', 1)[0], cells.length));
    },
  };
}

/** Gives the match's row its starting values. */
export function startMatchRow(state: WorldState): void {
  for (const { cell, firstCell, cellCount } of state.layout.match.fields) {
    state.cells.fill(cell.initialCode, firstCell, firstCell + cellCount);
  }
  state.expandCells();
}

/** Gives a player's row its starting values, during a tick. */
export function startPlayerRow(state: WorldState, player: number): void {
  state.layout.player.fields.forEach(({ cell, cellCount }, index) => {
    state.playerValues[index].fill(fromCode(cell, cell.initialCode), player * cellCount, (player + 1) * cellCount);
  });
}

/** A plain copy of the chosen fields of the row that begins at `offset`. */
export function readRow(
  row: RowLayout,
  cells: Int32Array,
  offset: number,
  isChosen: (field: RowField) => boolean,
): MessageValues {
  const values: MessageValues = {};
  for (const { name, shape, cell, firstCell, cellCount } of row.fields.filter(isChosen)) {
    const codes = cells.subarray(offset + firstCell, offset + firstCell + cellCount);
    if (shape === 'text') values[name] = textOfCells(codes);
    else if (shape === 'array') values[name] = Array.from(codes, (code) => fromCode(cell, code));
    else values[name] = fromCode(cell, codes[0]);
  }
  return values;
}

const keptOf =
  (fields: Fields = {}) =>
  ({ name }: RowField): boolean =>
    isInResult(fields[name]);

export function resultRowOf(state: WorldState, schema: Schema, player: number): ResultRow {
  const { layout, cells } = state;
  const { team, bot } = state.roleOf(player);
  return {
    player,
    ...(layout.teams && { team }),
    ...((layout.bots || bot) && { bot }),
    // Last, since a game that declares no bots may have a field of that name.
    ...readRow(layout.player, cells, state.rowOffset(player), keptOf(schema.player)),
  };
}

export function resultOf(state: WorldState, schema: Schema): MatchResult {
  const present = [...state.presence.keys()].filter((player) => state.presence[player] !== ABSENT);
  return {
    match: readRow(state.layout.match, state.cells, 0, keptOf(schema.match)),
    players: present.map((player) => resultRowOf(state, schema, player)),
  };
}

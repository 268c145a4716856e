// What `w.match` and `w.player` are: named ways into the values of the rows.
import { type Fields, isInResult } from './fields.js';
import { fromCode } from './layout.js';
import type { MessageValues, Named, RowField, RowLayout, RowValueLayout, Value } from './layout.js';
import { RowAccess } from './row-access.js';
import { ABSENT, type WorldState } from './state.js';
import { textOfCells } from './text.js';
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
  const isHidden = ({ visibility }: RowField): boolean => hideServerOnly && visibility === 'server';
  const matchAccess = new RowAccess(layout.match, state.matchValues);
  const match = {};
  for (const { name, value, field } of layout.match.members) {
    const path = `match.${name}`;
    const property = matchAccess.property(path, value, 0);
    if (isHidden(layout.match.fields[field])) {
      const held: unknown = property.get();
      const standIn = typeof held === 'object' && unreadable(path, held!);
      property.get = () => standIn || refuseRead(path);
    }
    Object.defineProperty(match, name, property);
  }
  const playerAccess = new RowAccess(layout.player, state.playerValues);
  const byPlayer = (path: string, value: RowValueLayout): object => {
    if (value.shape === 'scalar') return state.playerValues[value.field];
    const column = {};
    for (let row = 0; row <= layout.maxPlayers; row++)
      Object.defineProperty(column, row, playerAccess.property(path, value, row));
    return Object.freeze(column);
  };
  const player = layout.player.members.map(({ name, value, field }) => {
    const column = byPlayer(`player.${name}`, value);
    return [name, isHidden(layout.player.fields[field]) ? unreadable(`player.${name}`, column) : column] as const;
  });
  return { match: Object.freeze(match), player: Object.freeze(Object.fromEntries(player)) };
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
  const read = (value: RowValueLayout, index: number): Value => {
    if (value.shape === 'record') return readAll(value.fields, index);
    if (value.shape === 'array') {
      // `Array.from` takes several times as long.
      const items: Value[] = [];
      for (let item = 0; item < value.length; item++) items.push(read(value.item, index * value.length + item));
      return items;
    }
    const { cell, firstCell } = row.fields[value.field];
    if (value.shape === 'scalar') return fromCode(cell, cells[offset + firstCell + index]);
    const first = offset + firstCell + index * value.maxBytes;
    return textOfCells(cells.subarray(first, first + value.maxBytes));
  };
  const readAll = (fields: readonly Named<RowValueLayout>[], index: number): MessageValues =>
    Object.fromEntries(fields.map(({ name, value }) => [name, read(value, index)]));
  return readAll(
    row.members.filter(({ field }) => isChosen(row.fields[field])),
    0,
  );
}

const keptOf =
  (fields: Fields = {}) =>
  ({ name }: RowField): boolean =>
    isInResult(fields[name.split('.')[0]]);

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

import { bitOf, type Component, createComponents, maskOf } from './components.js';
import { ROLE_BOT, ROLE_CREATOR } from './frame.js';
import type { Layout, OptionValues } from './layout.js';
import { Queries } from './queries.js';
import { createRows, type Rows } from './rows.js';
import { ABSENT, CONNECTED, type WorldState } from './state.js';
import type { Schema, Sight } from './types.js';
import { resolveOptions } from './options.js';

/** The members that every way of looking at a world has, besides its components. */
export interface Reader extends Rows {
  tick: number;
  options: OptionValues;
  readonly dt: number;
  players(): readonly number[];
  connected(player: number): boolean;
  team(player: number): number;
  isBot(player: number): boolean;
  isCreator(player: number): boolean;
  query(...components: Component[]): Iterable<number>;
  count(...components: Component[]): number;
  has(entity: number, component: Component): boolean;
  owner(entity: number): number;
}

/** What a client reads. Its `tick` is the client's to set, and may be fractional. */
export type MutableSight<S extends Schema> = Sight<S> & { tick: number };

/** Reads `state.values` and the values of the rows as they are at each moment, rounded or not. */
export function createSight<S extends Schema = Schema>(
  layout: Layout,
  state: WorldState,
  options: OptionValues,
): MutableSight<S> {
  const reader = createReader(new Queries(state), createRows(state, false), resolveOptions(layout, options));
  const components = createComponents(layout, (column) => state.values[column.index]);
  return combine(reader, components) as unknown as MutableSight<S>;
}

export function createReader(queries: Queries, rows: Rows, options: Reader['options']): Reader {
  const { state } = queries;
  let players: number[] = [];
  return {
    tick: state.totalTick,
    dt: 1 / state.layout.tickRate,
    options,
    match: rows.match,
    player: rows.player,
    players: () => (listsPresent(players, state.presence) ? players : (players = present(state.presence))),
    connected: (player) => state.presence[player] === CONNECTED,
    team: (player) => state.teamOf(player),
    isBot: (player) => (state.roles[player] & ROLE_BOT) !== 0,
    isCreator: (player) => (state.roles[player] & ROLE_CREATOR) !== 0,
    query: (...components) => queries.query(maskOf(components)),
    count: (...components) => queries.count(maskOf(components)),
    has: (entity, component) => queries.has(entity, bitOf(component)),
    owner: (entity) => state.owner[entity] ?? 0,
  };
}

/** Like a spread, but the result keeps V8's fast properties however many it has. */
export function combine<A extends object, B extends object>(first: A, second: B): A & B {
  const combined = {};
  for (const [name, value] of [...Object.entries(first), ...Object.entries(second)]) {
    Object.defineProperty(combined, name, { value, writable: true, enumerable: true, configurable: true });
  }
  return combined as A & B;
}

function present(presence: Uint8Array): number[] {
  return [...presence.keys()].filter((player) => presence[player] !== ABSENT);
}

/** Checked at each call, because clients write `presence` directly and rules may sort the list that they were given. */
function listsPresent(players: readonly number[], presence: Uint8Array): boolean {
  let listed = 0;
  for (let player = 1; player < presence.length; player++) {
    if (presence[player] !== ABSENT && players[listed++] !== player) return false;
  }
  return listed === players.length;
}

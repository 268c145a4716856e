// Carries a world over to another schema: fields are copied by name, and what does not fit is named.
import { MigrationError } from './errors.js';
import { packRole } from './frame.js';
import { type Column, fromCode, isReference, type Layout, type RowField, type RowLayout } from './layout.js';
import { type Scalar, toCode } from './layout.js';
import { readOptions, writeOptions } from './options.js';
import { readRow } from './rows.js';
import { describeRange } from './scalars.js';
import { ABSENT, CONNECTED, WorldState } from './state.js';
import { cutText, encodeText, textOfCells } from './text.js';
import type { OldState } from './types.js';

/** By the path of a field: why a value of it was lost. */
export type Losses = Map<string, string>;

/** What a whole number may be off by after a trip through a `fixed`. */
const WHOLE_TOLERANCE = 1e-6;

/** Throws a `MigrationError` for what no `migrate` could make good. */
export function copyByName(old: WorldState, layout: Layout): { state: WorldState; losses: Losses } {
  if (old.layout.lockstep || layout.lockstep)
    throw migrationRefusal('lockstep', 'a match in lockstep cannot change its schema');
  const copier = new Copier(old, new WorldState(layout));
  copier.copyAll();
  return copier;
}

export const migrationRefusal = (path: string, reason: string): MigrationError =>
  new MigrationError(`The match cannot move to the new schema. ${path}: ${reason}.`);

/** Throws a `MigrationError` if a player's seat or team is gone from the new schema. */
export function requireSeatKept(player: number, team: number, maxPlayers: number, teams: number): void {
  if (player > maxPlayers)
    throw migrationRefusal('players.max', `seat ${player} is taken, and there are now ${maxPlayers}`);
  if (team > teams) throw migrationRefusal('teams', `team ${team} has a player, and is gone`);
}

/** What some world of one layout would lose in the other. Throws a `MigrationError` if some world could not move at all. */
export function possibleLosses(from: Layout, to: Layout): Losses {
  const losses: Losses = new Map();
  const extremes = [
    ({ maxCode }: Scalar) => maxCode,
    ({ minCode }: Scalar) => minCode,
    ({ minCode, maxCode }: Scalar) => Math.min(minCode + 1, maxCode),
  ];
  for (const codeOf of extremes) {
    for (const [path, reason] of copyByName(filledWorld(from, codeOf), to).losses)
      if (!losses.has(path)) losses.set(path, reason);
  }
  return losses;
}

/** Every seat is taken, the first and the last entity have every component, and every text is as long as can be. */
function filledWorld(layout: Layout, codeOf: (scalar: Scalar) => number): WorldState {
  const state = new WorldState(layout);
  const letter = 'x'.charCodeAt(0);
  state.optionCodes.fill(letter).set(layout.options.map(codeOf));
  const fill = ({ fields }: RowLayout, offset: number): void => {
    for (const { shape, cell, firstCell, cellCount } of fields) {
      state.cells.fill(shape === 'text' ? letter : codeOf(cell), offset + firstCell, offset + firstCell + cellCount);
    }
  };
  fill(layout.match, 0);
  for (let player = 1; player <= layout.maxPlayers; player++) fill(layout.player, state.rowOffset(player));
  state.presence.fill(CONNECTED, 1);
  state.roles.fill(packRole({ team: layout.teams?.count }), 1);
  for (const entity of layout.maxEntities > 0 ? [1, layout.maxEntities] : []) {
    state.place(
      entity,
      layout.components.reduce((mask, { bit }) => mask | bit, 0),
      0,
    );
    for (const column of layout.columns) state.codes[column.index][entity] = codeOf(column);
  }
  return state;
}

/** What `migrate` is given. */
export function describeOld(state: WorldState): OldState {
  const { layout, cells, codes, mask, owner } = state;
  const valuesOf = (columns: readonly Column[], id: number): Record<string, number> =>
    Object.fromEntries(columns.map((column) => [column.name, fromCode(column, codes[column.index][id])]));
  const taken = (slots: Uint8Array): number[] => [...slots.keys()].filter((index) => slots[index] !== 0);
  return {
    tick: state.totalTick,
    options: readOptions(state),
    match: readRow(layout.match, cells, 0, () => true),
    players: taken(state.presence).map((player) => ({
      player,
      ...readRow(layout.player, cells, state.rowOffset(player), () => true),
    })),
    entities: taken(state.alive).map((id) => {
      const own = layout.components.filter(({ bit }) => mask[id] & bit);
      return {
        id,
        owner: owner[id],
        components: Object.fromEntries(own.map(({ name, columns }) => [name, valuesOf(columns, id)])),
      };
    }),
  } as unknown as OldState;
}

const named = <T extends { readonly name: string }>(all: readonly T[], name: string): T | undefined =>
  all.find((one) => one.name === name);

class Copier {
  readonly losses: Losses = new Map();

  constructor(
    private readonly old: WorldState,
    readonly state: WorldState,
  ) {}

  copyAll(): void {
    const { old, state } = this;
    const { tick, eras, finished, joinable, edition } = old;
    Object.assign(state, { tick, eras, finished, joinable, edition });
    state.random.set(old.random);
    this.copyOptions();
    this.copyRow('match', 0, 0);
    for (let player = 1; player <= old.layout.maxPlayers; player++) this.copySeat(player);
    this.copyEntities();
    state.expandColumns();
    state.expandCells();
  }

  private lose(path: string, reason: string): void {
    if (!this.losses.has(path)) this.losses.set(path, reason);
  }

  /** The code in `to` of a code in `from`. Rounding to a coarser step is no loss, nor is dropping a starting value. */
  private convert(path: string, from: Scalar, to: Scalar | undefined, code: number): number {
    const value = fromCode(from, code);
    if (!to || (from.kind !== to.kind && (isReference(from) || isReference(to)))) {
      if (code !== from.initialCode)
        this.lose(path, `it holds ${value}, and ${to ? 'is now another kind of field' : 'is gone'}`);
      return to?.initialCode ?? 0;
    }
    const converted = toCode(to, value);
    const tolerance = to.kind === 'fixed' || to.kind === 'angle' ? to.quantum : WHOLE_TOLERANCE;
    if (Math.abs(fromCode(to, converted) - value) <= tolerance) return converted;
    this.lose(path, `it holds ${value}, and must now be ${describeRange(to)}`);
    return isReference(to) ? 0 : converted;
  }

  private convertText(path: string, text: string, maxBytes: number | undefined, initial = ''): string {
    const kept = cutText(text, maxBytes ?? 0);
    if (kept !== text && (maxBytes || text !== initial)) {
      this.lose(path, `it holds a text, and ${maxBytes ? `now has only ${maxBytes} bytes` : 'is gone'}`);
    }
    return kept;
  }

  private copyOptions(): void {
    const { old, state } = this;
    const held = readOptions(old);
    const options: Record<string, number | string> = {};
    old.layout.options.forEach((from, index) => {
      const to = named(state.layout.options, from.name);
      const code = this.convert(`options.${from.name}`, from, to, old.optionCodes[index]);
      if (to) options[to.name] = fromCode(to, code);
    });
    for (const { name, initial } of old.layout.textOptions) {
      const to = named(state.layout.textOptions, name);
      const text = this.convertText(`options.${name}`, held[name] as string, to?.maxBytes, initial);
      if (to) options[name] = text;
    }
    writeOptions(state, options);
  }

  private copySeat(player: number): void {
    const { old, state } = this;
    const { maxPlayers, teams } = state.layout;
    if (player <= maxPlayers) state.leftTick[player] = old.leftTick[player];
    if (old.presence[player] === ABSENT) return;
    requireSeatKept(player, old.teamOf(player), maxPlayers, teams?.count ?? 0);
    for (const array of ['presence', 'commandCount', 'roles'] as const) state[array][player] = old[array][player];
    this.copyRow('player', old.rowOffset(player), state.rowOffset(player));
  }

  private copyRow(row: 'match' | 'player', oldOffset: number, offset: number): void {
    const { old, state } = this;
    const { fields } = state.layout[row];
    for (const { cell, firstCell, cellCount } of fields) {
      state.cells.fill(cell.initialCode, offset + firstCell, offset + firstCell + cellCount);
    }
    for (const from of old.layout[row].fields) {
      const namesake = named(fields, from.name);
      const to =
        namesake?.shape === from.shape && namesake.lengths.length === from.lengths.length ? namesake : undefined;
      const source = old.cells.subarray(oldOffset + from.firstCell);
      this.copyField(`${row}.${from.name}`, from, to, source, state.cells.subarray(offset + (to?.firstCell ?? 0)));
    }
  }

  /** Each item keeps its index in every array that it lies in. */
  private copyField(
    path: string,
    from: RowField,
    to: RowField | undefined,
    source: Int32Array,
    target: Int32Array,
  ): void {
    const arrays = from.lengths.length - Number(from.shape === 'text');
    const copy = (depth: number, oldIndex: number, index: number, kept: RowField | undefined): void => {
      if (depth < arrays) {
        const [oldLength, length = 0] = [from.lengths[depth], kept?.lengths[depth]];
        for (let item = 0; item < oldLength; item++) {
          copy(depth + 1, oldIndex * oldLength + item, index * length + item, item < length ? kept : undefined);
        }
        return;
      }
      const lostAs = to && !kept ? `the end of ${path}` : path;
      if (from.shape === 'text') {
        const [oldBytes, maxBytes] = [from.lengths[depth], kept?.lengths[depth]];
        const text = textOfCells(source.subarray(oldIndex * oldBytes, (oldIndex + 1) * oldBytes));
        const converted = this.convertText(lostAs, text, maxBytes);
        if (maxBytes) target.set(encodeText(converted, maxBytes), index * maxBytes);
      } else {
        const code = this.convert(lostAs, from.cell, kept?.cell, source[oldIndex]);
        if (kept) target[index] = code;
      }
    };
    copy(0, 0, 0, to);
  }

  private copyEntities(): void {
    const { old, state } = this;
    const { maxEntities, maxPlayers, components } = state.layout;
    state.generation.set(old.generation.subarray(0, maxEntities + 1));
    if (old.highWater > maxEntities)
      this.lose('maxEntities', `entity ${old.highWater} exists, and the last is now ${maxEntities}`);
    const live = [...old.alive.subarray(0, maxEntities + 1).keys()].filter((entity) => old.alive[entity]);
    for (const entity of live) {
      state.place(entity, 0, old.owner[entity] > maxPlayers ? 0 : old.owner[entity]);
      for (const array of ['bornTick', 'spawnOrder', 'teleports', 'jumpTick'] as const)
        state[array][entity] = old[array][entity];
    }
    for (const from of old.layout.components) {
      const to = named(components, from.name);
      const holders = live.filter((entity) => old.mask[entity] & from.bit);
      if (!to) {
        if (holders.length > 0) this.lose(`components.${from.name}`, `entity ${holders[0]} has it, and it is gone`);
        continue;
      }
      for (const entity of holders) {
        state.mask[entity] |= to.bit;
        for (const { index, initialCode } of to.columns) state.codes[index][entity] = initialCode;
      }
      for (const column of from.columns) {
        const [path, kept] = [`components.${from.name}.${column.name}`, named(to.columns, column.name)];
        for (const entity of holders) {
          const code = this.convert(path, column, kept, old.codes[column.index][entity]);
          if (kept) state.codes[kept.index][entity] = code;
        }
      }
    }
  }
}

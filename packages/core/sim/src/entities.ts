import { show } from './errors.js';
import { fromCode, type RowLayout } from './layout.js';
import { RESHAPED, type WorldState } from './state.js';

export type AnyInit = Readonly<Record<string, Readonly<Record<string, number | undefined>> | undefined>>;

/** What it takes to give an entity one component. */
interface Recipe {
  readonly bit: number;
  readonly moves: boolean;
  readonly starts: readonly { readonly values: Float64Array; readonly value: number }[];
  readonly valuesByName: ReadonlyMap<string, Float64Array>;
}

/** Changes which entities there are and what they consist of, during a tick. */
export class Entities {
  /** By entity: 1 if it was despawned on this tick. */
  readonly despawned: Uint8Array;
  private readonly despawnedList: Uint16Array;
  private despawnedCount = 0;
  /** By entity: the components that it had when it was despawned. */
  private readonly lastMask: Int32Array;
  /** No slot below this is free. None is freed during a tick, so all of a tick's spawns make one pass. */
  private firstFree = 1;
  /** By player: what predicted systems have spawned for them on this tick. */
  private readonly predictedSpawns: Uint16Array;
  private readonly recipes = new Map<string, Recipe>();

  constructor(private readonly state: WorldState) {
    const { maxEntities, maxPlayers, components } = state.layout;
    this.despawned = new Uint8Array(maxEntities + 1);
    this.despawnedList = new Uint16Array(maxEntities);
    this.lastMask = new Int32Array(maxEntities + 1);
    this.predictedSpawns = new Uint16Array(maxPlayers + 1);
    for (const { name, bit, columns } of components) {
      this.recipes.set(name, {
        bit,
        moves: columns.some((column) => column.moving),
        starts: columns.map((column) => ({
          values: state.values[column.index],
          value: fromCode(column, column.initialCode),
        })),
        valuesByName: new Map(columns.map((column) => [column.name, state.values[column.index]])),
      });
    }
  }

  /** Also discards what a tick that faulted left behind. */
  beginTick(): void {
    while (this.despawnedCount > 0) this.despawned[this.despawnedList[--this.despawnedCount]] = 0;
    this.predictedSpawns.fill(0);
    this.firstFree = 1;
  }

  freeDespawned(): void {
    for (let index = 0; index < this.despawnedCount; index++) this.state.unplace(this.despawnedList[index]);
  }

  spawn(init: AnyInit, owner: number, predicted: boolean): number {
    const { state, despawned } = this;
    const { alive } = state;
    this.checkOwner(owner);
    let entity = this.firstFree;
    while (entity < alive.length && alive[entity] | despawned[entity]) entity++;
    this.firstFree = entity;
    if (entity === alive.length) return 0;

    state.place(entity, 0, owner);
    state.generation[entity]++;
    state.bornTick[entity] = state.jumpTick[entity] = state.tick;
    state.spawnOrder[entity] = predicted ? ++this.predictedSpawns[owner] : 0;
    this.add(entity, init);
    return entity;
  }

  despawn(entity: number): void {
    if (!this.touch(entity)) return;
    this.lastMask[entity] = this.state.mask[entity];
    this.state.retire(entity);
    this.despawned[entity] = 1;
    this.despawnedList[this.despawnedCount++] = entity;
  }

  /** Its components, even if it was despawned on this tick. */
  maskOf(entity: number): number {
    return (this.despawned[entity] ? this.lastMask : this.state.mask)[entity];
  }

  despawnOwnedBy(player: number): void {
    const { owner, highWater } = this.state;
    for (let entity = 1; entity <= highWater; entity++) if (owner[entity] === player) this.despawn(entity);
  }

  /**
   * Nothing of a leaver's may pass to the next player in their seat. That includes what was despawned on this tick,
   * since it can still be read.
   */
  forgetPlayer(player: number): void {
    const { owner, touched, values, matchValues, playerValues, highWater, layout } = this.state;
    const clear = (numbers: Uint8Array | Float64Array, end: number): void => {
      for (let index = 0; index < end; index++) if (numbers[index] === player) numbers[index] = 0;
    };
    const clearRow = ({ fields }: RowLayout, byField: readonly Float64Array[]): void =>
      fields.forEach(({ cell }, index) => cell.kind === 'playerRef' && clear(byField[index], byField[index].length));
    clear(owner, highWater + 1);
    touched.fill(RESHAPED, 1, highWater + 1);
    for (const { kind, index } of layout.columns) if (kind === 'playerRef') clear(values[index], highWater + 1);
    clearRow(layout.match, matchValues);
    clearRow(layout.player, playerValues);
  }

  add(entity: number, init: AnyInit): void {
    const { state } = this;
    if (!this.touch(entity)) return;
    for (const name in init) {
      const recipe = this.recipes.get(name);
      if (!recipe) throw new TypeError(`the schema has no component ${show(name)}`);
      const fields = init[name];
      if (fields === undefined) continue;
      if ((state.mask[entity] & recipe.bit) === 0) {
        state.mask[entity] |= recipe.bit;
        for (const { values, value } of recipe.starts) values[entity] = value;
        if (recipe.moves) state.jumpTick[entity] = state.tick;
      }
      for (const field in fields) {
        const values = recipe.valuesByName.get(field);
        if (!values) throw new TypeError(`the component ${name} has no field ${show(field)}`);
        const value = fields[field];
        if (value !== undefined) values[entity] = value;
      }
    }
  }

  remove(entity: number, bit: number): void {
    if (this.touch(entity)) this.state.mask[entity] &= ~bit;
  }

  setOwner(entity: number, owner: number): void {
    this.checkOwner(owner);
    if (this.touch(entity)) this.state.owner[entity] = owner;
  }

  teleported(entity: number): void {
    const { state } = this;
    if (!this.touch(entity)) return;
    state.teleports[entity]++;
    state.jumpTick[entity] = state.tick;
  }

  /** Marks an entity that is about to be changed. Returns 0 if it is not alive, and so is to be left alone. */
  private touch(entity: number): number {
    return this.state.alive[entity] && (this.state.touched[entity] = RESHAPED);
  }

  private checkOwner(owner: number): void {
    if (this.state.presence[owner] === undefined) {
      throw new RangeError(`an owner must be a player or NO_PLAYER, not ${show(owner)}`);
    }
  }
}

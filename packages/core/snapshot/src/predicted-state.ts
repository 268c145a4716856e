import type { WorldState } from '#core/sim';

const SLOT = 0;
const KEY = 1;
const MASK = 2;
const TELEPORTS = 3;
const OWNER = 4;
const FIRST_CODE = 5;

/** The local player's entities, and those that everyone predicts, at one tick: all that outlasts a predicted step. They are addressed by their index here. */
export class PredictedState {
  tick = 0;
  count = 0;
  private readonly stride: number;
  private words = new Int32Array(0);

  constructor(private readonly columnCount: number) {
    this.stride = FIRST_CODE + columnCount;
  }

  slot(index: number): number {
    return this.words[index * this.stride + SLOT];
  }

  key(index: number): number {
    return this.words[index * this.stride + KEY];
  }

  mask(index: number): number {
    return this.words[index * this.stride + MASK];
  }

  owner(index: number): number {
    return this.words[index * this.stride + OWNER];
  }

  teleports(index: number): number {
    return this.words[index * this.stride + TELEPORTS];
  }

  code(index: number, column: number): number {
    return this.words[index * this.stride + FIRST_CODE + column];
  }

  /** -1 if it has no such entity. States are in much the same order, so `hint` is usually right. */
  indexOf(key: number, hint: number): number {
    if (hint < this.count && this.key(hint) === key) return hint;
    for (let index = 0; index < this.count; index++) if (this.key(index) === key) return index;
    return -1;
  }

  /** `keys` is by entity. */
  capture(state: WorldState, player: number, keys: Int32Array): void {
    this.tick = state.tick;
    this.count = 0;
    for (let entity = 1; entity <= state.highWater; entity++) {
      // Only one's own spawns can be matched with the room's, so any other waits for its snapshot.
      const isShared =
        (state.mask[entity] & state.layout.predictedByAllMask) !== 0 && state.bornTick[entity] !== state.tick;
      if (state.owner[entity] !== player && !isShared) continue;
      const at = this.count++ * this.stride;
      if (at === this.words.length) this.grow();
      this.words[at + SLOT] = entity;
      this.words[at + KEY] = keys[entity];
      this.words[at + MASK] = state.mask[entity];
      this.words[at + OWNER] = state.owner[entity];
      this.words[at + TELEPORTS] = state.teleports[entity];
      for (let column = 0; column < this.columnCount; column++)
        this.words[at + FIRST_CODE + column] = state.codes[column][entity];
    }
  }

  placeIn(state: WorldState, keys: Int32Array): void {
    state.tick = this.tick;
    for (let index = 0; index < this.count; index++) {
      const entity = this.slot(index);
      state.place(entity, this.mask(index), this.owner(index));
      keys[entity] = this.key(index);
      state.teleports[entity] = this.teleports(index);
      for (let column = 0; column < this.columnCount; column++) state.codes[column][entity] = this.code(index, column);
      state.expandEntity(entity);
    }
  }

  copyFrom(other: PredictedState): void {
    if (this.words.length < other.words.length) this.words = new Int32Array(other.words.length);
    this.words.set(other.words);
    this.tick = other.tick;
    this.count = other.count;
  }

  private grow(): void {
    const words = new Int32Array(2 * this.words.length + this.stride);
    words.set(this.words);
    this.words = words;
  }
}

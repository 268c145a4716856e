import type { WorldState } from './state.js';

/** Walks the entities that were found when a loop began, and passes over those that no longer match. */
export class Cursor implements Iterator<number> {
  // It is its own result, so a step of a loop allocates nothing.
  value = 0;
  done = false;
  readonly found: Uint16Array;
  count = 0;
  private position = 0;
  private wanted = 0;
  private readonly alive: Uint8Array;
  private readonly mask: Int32Array;

  constructor(
    state: WorldState,
    private readonly pool: Cursor[],
  ) {
    this.found = new Uint16Array(state.layout.maxEntities);
    this.alive = state.alive;
    this.mask = state.mask;
  }

  begin(wanted: number): this {
    this.wanted = wanted;
    this.count = this.position = 0;
    this.done = false;
    return this;
  }

  next(): IteratorResult<number> {
    const { found, wanted, count } = this;
    while (this.position < count) {
      const entity = found[this.position++];
      if ((this.mask[entity] & wanted) === wanted && this.alive[entity] === 1) {
        this.value = entity;
        return this as IteratorResult<number>;
      }
    }
    return this.return();
  }

  return(): IteratorResult<number> {
    if (!this.done) this.pool.push(this);
    this.done = true;
    this.count = 0;
    return this as IteratorResult<number>;
  }
}

/** It may be looped over again, or inside itself. */
class Query implements Iterable<number> {
  constructor(
    private readonly queries: Queries,
    private readonly wanted: number,
  ) {}

  [Symbol.iterator](): Cursor {
    const cursor = this.queries.cursor(this.wanted);
    cursor.count = this.queries.collect(this.wanted, cursor.found);
    return cursor;
  }
}

/** Finds entities by their components. */
export class Queries {
  private readonly pool: Cursor[] = [];
  private readonly byMask = new Map<number, Query>();

  constructor(
    readonly state: WorldState,
    /** By entity: 0 to leave it out. */
    private readonly shown: Uint8Array = state.alive,
  ) {}

  query(wanted: number): Iterable<number> {
    let query = this.byMask.get(wanted);
    if (!query) this.byMask.set(wanted, (query = new Query(this, wanted)));
    return query;
  }

  cursor(wanted: number): Cursor {
    return (this.pool.pop() ?? new Cursor(this.state, this.pool)).begin(wanted);
  }

  /** Lists the matching entities in ascending order, and says how many there are. */
  collect(wanted: number, into: Uint16Array): number {
    const { mask, alive, highWater } = this.state;
    const { shown } = this;
    let count = 0;
    for (let entity = 1; entity <= highWater; entity++) {
      if ((mask[entity] & wanted) === wanted && alive[entity] & shown[entity]) into[count++] = entity;
    }
    return count;
  }

  count(wanted: number): number {
    const cursor = this.cursor(wanted);
    const count = this.collect(wanted, cursor.found);
    cursor.return();
    return count;
  }

  has(entity: number, bit: number): boolean {
    return (this.state.mask[entity] & bit) !== 0 && this.shown[entity] === 1;
  }
}

import { bitOf, type Component } from './components.js';
import type { Cursor, Queries } from './queries.js';

const ENTITIES_PER_CELL = 2;
/** Up to this many, sorting by insertion beats a call of the built-in sort. */
const SHORT_LIST = 48;

/** Divides one axis into equal bands that span the entities. Whatever lies outside falls in the band at that end. */
class Axis {
  private min = 0;
  private scale = 0;
  private last = 0;

  fit(values: Float64Array, entities: Uint16Array, count: number, bands: number): void {
    let min = Infinity;
    let max = -Infinity;
    for (let index = 0; index < count; index++) {
      const value = values[entities[index]];
      if (value < min) min = value;
      if (value > max) max = value;
    }
    const spread = max > min && max - min < Infinity;
    this.min = min;
    this.scale = spread ? bands / (max - min) : 0;
    this.last = spread ? bands - 1 : 0;
  }

  band(value: number): number {
    const band = (value - this.min) * this.scale;
    return band >= this.last ? this.last : band > 0 ? band | 0 : 0;
  }
}

/** A copy of one component's positions, sorted by cell. */
class Grid {
  stale = true;
  private side = 1;
  private readonly across = new Axis();
  private readonly down = new Axis();
  /** By cell: where its entities begin. They end where the next cell's begin. */
  private readonly starts: Int32Array;
  private readonly entities: Uint16Array;
  private readonly xs: Float64Array;
  private readonly ys: Float64Array;

  constructor(
    private readonly queries: Queries,
    private readonly position: Component,
  ) {
    const { maxEntities } = queries.state.layout;
    this.starts = new Int32Array(maxEntities + 3);
    this.entities = new Uint16Array(maxEntities);
    this.xs = new Float64Array(maxEntities);
    this.ys = new Float64Array(maxEntities);
  }

  rebuild(): void {
    const { starts, across, down } = this;
    const { x, y } = this.position;
    const scratch = this.queries.cursor(0);
    const { found } = scratch;
    const count = this.queries.collect(bitOf(this.position), found);
    const side = (this.side = Math.max(1, Math.floor(Math.sqrt(count / ENTITIES_PER_CELL))));
    across.fit(x, found, count, side);
    down.fit(y, found, count, side);

    // A counting sort: each cell's count becomes its end, and then, as it is filled from the back, its start.
    starts.fill(0, 0, side * side + 1);
    for (let index = 0; index < count; index++) starts[this.cellAt(x[found[index]], y[found[index]])]++;
    for (let cell = 1; cell <= side * side; cell++) starts[cell] += starts[cell - 1];
    for (let index = count - 1; index >= 0; index--) {
      const entity = found[index];
      const place = --starts[this.cellAt(x[entity], y[entity])];
      this.entities[place] = entity;
      this.xs[place] = x[entity];
      this.ys[place] = y[entity];
    }
    scratch.return();
    this.stale = false;
  }

  search(x: number, y: number, radius: number): Cursor {
    const cursor = this.queries.cursor(bitOf(this.position));
    if (!(radius >= 0)) return cursor;
    const { starts, xs, ys, side } = this;
    const left = this.across.band(x - radius);
    const right = this.across.band(x + radius);
    const bottom = this.down.band(y + radius);
    let count = 0;
    for (let row = this.down.band(y - radius); row <= bottom; row++) {
      const end = starts[row * side + right + 1];
      for (let place = starts[row * side + left]; place < end; place++) {
        const dx = xs[place] - x;
        const dy = ys[place] - y;
        if (dx * dx + dy * dy <= radius * radius) cursor.found[count++] = this.entities[place];
      }
    }
    sortFirst(cursor.found, count);
    cursor.count = count;
    return cursor;
  }

  private cellAt(x: number, y: number): number {
    return this.down.band(y) * this.side + this.across.band(x);
  }
}

function sortFirst(entities: Uint16Array, count: number): void {
  if (count > SHORT_LIST) return void entities.subarray(0, count).sort();
  for (let sorted = 1; sorted < count; sorted++) {
    const entity = entities[sorted];
    let place = sorted;
    for (; place > 0 && entities[place - 1] > entity; place--) entities[place] = entities[place - 1];
    entities[place] = entity;
  }
}

class Circle implements Iterable<number> {
  constructor(
    private readonly grid: Grid,
    private readonly x: number,
    private readonly y: number,
    private readonly radius: number,
  ) {}

  [Symbol.iterator](): Cursor {
    return this.grid.search(this.x, this.y, this.radius);
  }
}

/** Answers `near`, from a grid for each component that is asked about. */
export class SpatialIndex {
  private readonly grids = new Map<number, Grid>();

  constructor(
    private readonly queries: Queries,
    private readonly components: Record<string, Component>,
  ) {}

  /** The next search takes the positions afresh. */
  forget(): void {
    this.grids.forEach(markStale);
  }

  near(position: Component, x: number, y: number, radius: number): Iterable<number> {
    const bit = bitOf(position);
    const grid = this.grids.get(bit) ?? this.addGrid(bit);
    if (grid.stale) grid.rebuild();
    return new Circle(grid, x, y, radius);
  }

  private addGrid(bit: number): Grid {
    const position = Object.values(this.components).find((component) => bitOf(component) === bit);
    if (!position?.x || !position.y) throw new TypeError('near() needs a component that has the fields x and y');
    const grid = new Grid(this.queries, position);
    this.grids.set(bit, grid);
    return grid;
  }
}

function markStale(grid: Grid): void {
  grid.stale = true;
}

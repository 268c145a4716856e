// The codes that moving fields had on the last `rewindTicks` ticks. Only an entity that moved in that time has them
// written down, so their memory, and their part of a save, follow what moves and not the size of the world.
import type { Column, Layout } from './layout.js';
import type { WorldState } from './state.js';

const FIRST_TRACKS = 64;

export class History {
  /** One for each moving column, in the layout's order. None without `rewindMs`. */
  fields: readonly FieldHistory[];

  constructor(layout: Layout) {
    this.fields = layout.components.flatMap(({ bit, columns }) =>
      columns.flatMap((column) => (column.moving && layout.rewindTicks ? new FieldHistory(layout, column, bit) : [])),
    );
  }

  /** Adds the tick that has just ended. */
  record(state: WorldState): void {
    for (const field of this.fields) field.record(state);
  }

  /** Until the history has filled again, all of it is this moment. */
  restart(state: WorldState): void {
    for (const field of this.fields) field.restart(state);
  }
}

/** One column's past. An entity whose code changed has a track, numbered from 1, until that change is out of reach. */
export class FieldHistory {
  /** By entity: the code on the last recorded tick and, if it has no track, on all those before. */
  private readonly latest: Int32Array;
  /** By entity, or 0. */
  private readonly trackOf: Uint16Array;
  /** By track. */
  private readonly entityOf: Uint16Array;
  private readonly changedTick: Int32Array;
  /** By tick, as a ring, and then by track. */
  private rows: Int32Array[];
  private trackCount = 0;

  /** `bit` is that of the column's component. */
  constructor(
    { maxEntities, rewindTicks }: Layout,
    readonly column: Column,
    readonly bit: number,
  ) {
    this.latest = new Int32Array(maxEntities + 1);
    this.trackOf = new Uint16Array(maxEntities + 1);
    this.entityOf = new Uint16Array(maxEntities + 1);
    this.changedTick = new Int32Array(maxEntities + 1);
    this.rows = Array.from({ length: rewindTicks }, () => new Int32Array(FIRST_TRACKS));
  }

  /** False if its code was surely the same throughout. */
  hasTrack(entity: number): boolean {
    return this.trackOf[entity] !== 0;
  }

  /** For a recorded tick that is within reach, and not before the entity's `jumpTick`. */
  codeAt(entity: number, tick: number): number {
    const track = this.trackOf[entity];
    return track === 0 ? this.latest[entity] : this.rows[tick % this.rows.length][track];
  }

  record({ codes: columns, mask, jumpTick, highWater, tick }: WorldState): void {
    const { latest, trackOf, entityOf, changedTick } = this;
    const codes = columns[this.column.index];
    for (let entity = 1; entity <= highWater; entity++) {
      if (codes[entity] === latest[entity]) continue;
      if (trackOf[entity] !== 0) changedTick[trackOf[entity]] = tick;
      // No rewind crosses a spawn or a teleport, or sees a component that is gone.
      else if (jumpTick[entity] < tick && (mask[entity] & this.bit) !== 0) this.addTrack(entity, tick);
      latest[entity] = codes[entity];
    }
    const row = this.rows[tick % this.rows.length];
    const oldestTick = tick - this.rows.length + 1;
    for (let track = this.trackCount; track > 0; track--) {
      if (changedTick[track] > oldestTick) row[track] = latest[entityOf[track]];
      else this.removeTrack(track);
    }
  }

  restart(state: WorldState): void {
    this.latest.set(state.codes[this.column.index].subarray(0, state.highWater + 1));
    while (this.trackCount > 0) this.removeTrack(this.trackCount);
  }

  /** Fills in a saved tick, after a `restart` from the world of tick `now`. */
  setCodeAt(entity: number, tick: number, code: number, now: number): void {
    const track = this.trackOf[entity] || this.addTrack(entity, now);
    this.rows[tick % this.rows.length][track] = code;
  }

  private addTrack(entity: number, tick: number): number {
    const track = (this.trackOf[entity] = ++this.trackCount);
    this.entityOf[track] = entity;
    this.changedTick[track] = tick;
    if (track === this.rows[0].length) {
      this.rows = this.rows.map((row) => {
        const longer = new Int32Array(Math.min(2 * track, this.latest.length));
        longer.set(row);
        return longer;
      });
    }
    for (const row of this.rows) row[track] = this.latest[entity];
    return track;
  }

  /** The last track takes its place. */
  private removeTrack(track: number): void {
    const { trackOf, entityOf, changedTick } = this;
    const last = this.trackCount--;
    trackOf[entityOf[last]] = track;
    trackOf[entityOf[track]] = 0;
    entityOf[track] = entityOf[last];
    changedTick[track] = changedTick[last];
    for (const row of this.rows) row[track] = row[last];
  }
}

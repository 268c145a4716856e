// A client's copy of the entities, at each tick of which it has lately had a snapshot. These are the baselines of later
// snapshots, and what a scene is interpolated between.
import type { Layout } from '#core/sim';
import { MalformedError, readSet } from '#core/wire';
import type { BitReader } from '#core/wire';
import type { SyncListener } from '../contract.js';
import { ENTITY_FRAMING } from '../meter.js';
import type { Meter } from '../meter.js';
import { GAP_ORDER_BITS } from './update-list.js';
import { AGE_ORDER, COUNT_ORDER } from './encoder.js';
import {
  BIRTH,
  codeAt,
  EVERYONE,
  generationOf,
  kindOf,
  LIFE,
  MASK,
  OWNER,
  ownerOf,
  RowFormat,
  rowKindsOf,
  RowTable,
  STAMP,
  withKind,
} from './format.js';
import { Op, RecordReader, UNCHANGED_ORDER } from './records.js';

export class EntityReplica {
  /** Oldest first. There is always one. */
  readonly tables: RowTable[];
  /** By kind of row. */
  private readonly readers: readonly RecordReader[];
  /** A snapshot is read into this, so that a bad one changes nothing. */
  private draft: RowTable;
  /** The last snapshot's entities and what it did to each. */
  private readonly touched: number[] = [];
  private readonly touchedOps: number[] = [];
  private touchedCount = 0;
  /** What the listener knows of, by slot: a key, or 0. */
  private readonly announced: Int32Array;
  private spawnCount = 0;
  /** By slot: the tick of the first snapshot that had its present entity. */
  private readonly sinceTicks: Int32Array;
  /** The next snapshot is the first of a new connection, and has no baseline. */
  private connecting = false;
  /**
   * Entities of an earlier connection that the room has not sent on this one. They stay on show until it confirms or
   * removes them.
   */
  private readonly carried = new Set<number>();
  /** Those of them that the last snapshot deferred. */
  private readonly deferred = new Set<number>();
  /** What the room had in view at this connection's first snapshot, if it has said. */
  private firstView: ReadonlySet<number> | undefined;

  constructor(
    private readonly layout: Layout,
    private readonly player: number,
    private readonly depth: number,
  ) {
    this.readers = rowKindsOf(layout).map((kind) => new RecordReader(new RowFormat(layout, kind)));
    this.draft = new RowTable(this.readers[EVERYONE].format.stride);
    this.tables = [new RowTable(this.draft.stride)];
    this.announced = new Int32Array(layout.maxEntities + 1);
    this.sinceTicks = new Int32Array(layout.maxEntities + 1);
  }

  get newest(): RowTable {
    return this.tables[this.tables.length - 1];
  }

  isOwn(life: number): boolean {
    return this.player !== 0 && ownerOf(life) === this.player;
  }

  formatOf(life: number): RowFormat {
    return this.recordsOf(life).format;
  }

  /** Whether the room knows of every entity that is here. */
  get resumable(): boolean {
    return this.carried.size === 0;
  }

  /** Infinity for an empty slot. */
  sinceTick(entity: number): number {
    return this.newest.has(entity) ? this.sinceTicks[entity] : Infinity;
  }

  connect(): void {
    this.tables.splice(0, this.tables.length - 1);
    this.connecting = true;
    this.firstView = undefined;
  }

  /** After a restore: removes what was first seen beyond the fork, and stops the rest where it is. */
  undoAfter(forkTick: number, listener: SyncListener): void {
    const { newest } = this;
    const { rows, stride } = newest;
    for (let entity = 1, row = stride; entity <= newest.top; entity++, row += stride) {
      if (rows[row + MASK] === 0) continue;
      if (this.sinceTicks[entity] > forkTick) {
        rows[row + MASK] = this.announced[entity] = 0;
        listener.despawn(entity, 'destroyed');
        continue;
      }
      for (const field of this.formatOf(rows[row + LIFE]).movingFields) {
        rows[row + field.offset] = codeAt(field, rows, row, rows[row + STAMP]) & field.bitMask;
        rows[row + field.offset + 1] = 0;
      }
      rows[row + STAMP] = Math.min(rows[row + STAMP], forkTick);
    }
    newest.tick = forkTick;
  }

  /** The room starts afresh, and sends every entity that is in view. */
  restart(): void {
    this.carried.clear();
    for (let entity = 1; entity <= this.newest.top; entity++) if (this.newest.has(entity)) this.carried.add(entity);
  }

  readFirstView(reader: BitReader): void {
    this.firstView = new Set(readSet(reader, this.layout.maxEntities + 1));
  }

  read(reader: BitReader, tick: number, meter?: Meter): void {
    const { draft } = this;
    draft.copyFrom(this.newest);
    draft.tick = tick;
    this.touchedCount = 0;

    const complete = reader.readFlag();
    if (complete) for (let entity = 1; entity <= draft.top; entity++) draft.rows[entity * draft.stride + STAMP] = tick;
    const count = reader.readGolomb(COUNT_ORDER, this.layout.maxEntities);
    if (count > 0) this.readRecords(reader, count, meter);
    meter?.charge(reader, ENTITY_FRAMING);
    if (this.carried.size > 0) this.dropCarried(complete);
    draft.dropEmptyTop();
    this.adoptDraft();
  }

  /** Tells of the spawns and removals of the snapshot last read. */
  announce(listener: SyncListener): void {
    const { rows, stride } = this.newest;
    for (let index = 0; index < this.touchedCount; index++) {
      const entity = this.touched[index];
      const key = this.newest.has(entity) ? rows[entity * stride + BIRTH] : 0;
      const known = this.announced[entity];
      if (key === known) continue;
      this.announced[entity] = key;
      this.sinceTicks[entity] = this.newest.tick;
      if (known !== 0) listener.despawn(entity, this.touchedOps[index] === Op.outOfView ? 'out-of-view' : 'destroyed');
      if (key !== 0) listener.spawn(entity);
    }
  }

  private readRecords(reader: BitReader, count: number, meter?: Meter): void {
    const { draft, newest } = this;
    const order = reader.read(GAP_ORDER_BITS);
    const usualAge = reader.readFlag() ? reader.readGolomb(AGE_ORDER) : Infinity;
    const usual = this.baselineAt(usualAge);
    const lagged = reader.readFlag();
    for (let kind = EVERYONE; kind < this.readers.length; kind++) {
      if (kind === EVERYONE || reader.readFlag()) this.readers[kind].readOrders(reader);
    }

    for (let entity = 0; count > 0; count--) {
      entity += reader.readGolomb(order, this.layout.maxEntities - entity - 1) + 1;
      const row = entity * draft.stride;
      const lag = lagged ? reader.readGolomb() : 0;
      const op = reader.readUnary(Op.unchanged);
      if (op === Op.deferred || op === Op.unchanged) {
        const sinceTick = op === Op.deferred ? Infinity : draft.tick - reader.readGolomb(UNCHANGED_ORDER);
        const trueTick = newest.rows[row + STAMP];
        const holds = trueTick >= sinceTick && !this.carried.has(entity);
        if (draft.has(entity)) draft.rows[row + STAMP] = holds ? draft.tick : trueTick;
        if (this.carried.has(entity)) this.deferred.add(entity);
        continue;
      }
      draft.raiseTop(entity);
      if (op === Op.whole) {
        this.readWhole(reader, entity, meter);
      } else if (op === Op.destroyed || op === Op.outOfView) {
        draft.rows[row + MASK] = 0;
      } else {
        const baseline = lag === 0 ? usual : this.baselineAt(usualAge + lag);
        if (!baseline?.has(entity)) throw new MalformedError(`entity ${entity} has no baseline`);
        this.recordsOf(baseline.rows[row + LIFE]).readDelta(reader, draft, baseline, row, op === Op.changes, meter);
      }
      draft.rows[row + STAMP] = draft.tick;
      if (op !== Op.motion && op !== Op.changes) this.touch(entity, op);
    }
  }

  private readWhole(reader: BitReader, entity: number, meter?: Meter): void {
    const { draft, newest } = this;
    const row = entity * draft.stride;
    const { readers } = this;
    const sent = readers[EVERYONE].readLife(reader);
    const life = withKind(
      sent,
      readers.length > 2 ? reader.readUpTo(readers.length - 1) : this.isOwn(sent) ? OWNER : EVERYONE,
    );
    this.recordsOf(life).readWhole(reader, draft, row, life, meter);
    if (newest.has(entity) && generationOf(newest.rows[row + LIFE]) === generationOf(life)) {
      draft.rows[row + BIRTH] = newest.rows[row + BIRTH];
    } else if (draft.rows[row + BIRTH] === 0) {
      // A birth never has a low byte of zero, so these keys are unlike any predicted entity's.
      draft.rows[row + BIRTH] = ((this.spawnCount++ % 0xffffff) + 1) << 8;
    }
  }

  /** A complete snapshot mentions all that the room has yet to send. A large world has `firstView` instead. */
  private dropCarried(complete: boolean): void {
    const { carried, deferred, draft } = this;
    for (let index = 0; index < this.touchedCount; index++) carried.delete(this.touched[index]);
    const inView = complete ? deferred : this.firstView;
    for (const entity of inView ? carried : []) {
      if (inView!.has(entity)) continue;
      carried.delete(entity);
      draft.rows[entity * draft.stride + MASK] = 0;
      this.touch(entity, Op.outOfView);
    }
    deferred.clear();
    this.firstView = undefined;
  }

  private adoptDraft(): void {
    const { tables, draft, newest } = this;
    const replaces = this.connecting || newest.tick === draft.tick;
    const spare = replaces ? tables.pop() : tables.length > this.depth ? tables.shift() : undefined;
    tables.push(draft);
    this.draft = spare ?? new RowTable(draft.stride);
    this.connecting = false;
  }

  private touch(entity: number, op: number): void {
    this.touched[this.touchedCount] = entity;
    this.touchedOps[this.touchedCount++] = op;
  }

  private baselineAt(age: number): RowTable | undefined {
    const { tables, draft } = this;
    for (let index = tables.length - 1; index >= 0 && !this.connecting; index--) {
      if (tables[index].tick === draft.tick - age) return tables[index];
    }
    return undefined;
  }

  private recordsOf(life: number): RecordReader {
    return this.readers[kindOf(life)];
  }
}

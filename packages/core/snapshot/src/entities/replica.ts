// A client's copy of the entities, at each tick of which it has lately had a snapshot. These are the baselines of later
// snapshots, and what a scene is interpolated between.
import type { Layout } from '#core/sim';
import { MalformedError } from '#core/wire';
import type { BitReader } from '#core/wire';
import type { SyncListener } from '../contract.js';
import { ENTITY_FRAMING } from '../meter.js';
import type { Meter } from '../meter.js';
import { GAP_ORDER_BITS } from './update-list.js';
import { AGE_ORDER, COUNT_ORDER } from './encoder.js';
import { BIRTH, generationOf, LIFE, MASK, ownerOf, RowFormat, RowTable, STAMP } from './format.js';
import { Op, RecordReader } from './records.js';

export class EntityReplica {
  /** Oldest first. There is always one. */
  readonly tables: RowTable[];
  private readonly everyone: RecordReader;
  private readonly owners: RecordReader;
  /** A snapshot is read into this, so that a bad one changes nothing. */
  private draft: RowTable;
  /** The last snapshot's entities and what it did to each. */
  private readonly touched: number[] = [];
  private readonly touchedOps: number[] = [];
  private touchedCount = 0;
  /** What the listener knows of, by slot: a key, or 0. */
  private readonly announced: Int32Array;
  private spawnCount = 0;
  /** The next snapshot is the first of a new connection, and builds on nothing. */
  private restarting = false;

  constructor(
    private readonly layout: Layout,
    private readonly player: number,
    private readonly depth: number,
  ) {
    this.everyone = new RecordReader(new RowFormat(layout, 'everyone'));
    this.owners = new RecordReader(new RowFormat(layout, 'owner'));
    this.draft = new RowTable(this.everyone.format.stride);
    this.tables = [new RowTable(this.draft.stride)];
    this.announced = new Int32Array(layout.maxEntities + 1);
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

  restart(): void {
    this.restarting = true;
  }

  read(reader: BitReader, tick: number, meter?: Meter): void {
    const { draft } = this;
    if (this.restarting) draft.top = 0;
    else draft.copyFrom(this.newest);
    draft.tick = tick;
    this.touchedCount = 0;

    const complete = reader.readFlag();
    if (complete) for (let entity = 1; entity <= draft.top; entity++) draft.rows[entity * draft.stride + STAMP] = tick;
    const count = reader.readGolomb(COUNT_ORDER, this.layout.maxEntities);
    if (count > 0) this.readRecords(reader, count, meter);
    meter?.charge(reader, ENTITY_FRAMING);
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
    this.everyone.readOrders(reader);
    if (reader.readFlag()) this.owners.readOrders(reader);

    for (let entity = 0; count > 0; count--) {
      entity += reader.readGolomb(order, this.layout.maxEntities - entity - 1) + 1;
      const row = entity * draft.stride;
      const lag = lagged ? reader.readGolomb() : 0;
      const op = reader.readUnary(Op.outOfView);
      if (op === Op.deferred) {
        if (draft.has(entity)) draft.rows[row + STAMP] = newest.rows[row + STAMP];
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
    const life = this.everyone.readLife(reader);
    this.recordsOf(life).readWhole(reader, draft, row, life, meter);
    if (newest.has(entity) && generationOf(newest.rows[row + LIFE]) === generationOf(life)) {
      draft.rows[row + BIRTH] = newest.rows[row + BIRTH];
    } else if (draft.rows[row + BIRTH] === 0) {
      // A birth never has a low byte of zero, so these keys are unlike any predicted entity's.
      draft.rows[row + BIRTH] = ((this.spawnCount++ % 0xffffff) + 1) << 8;
    }
  }

  private adoptDraft(): void {
    const { tables, draft, newest } = this;
    if (this.restarting) {
      for (let entity = 1; entity <= newest.top; entity++) {
        if (newest.has(entity) && !draft.has(entity)) this.touch(entity, Op.outOfView);
      }
      tables.length = 0;
    }
    const replaces = !this.restarting && newest.tick === draft.tick;
    const spare = replaces ? tables.pop() : tables.length > this.depth ? tables.shift() : undefined;
    tables.push(draft);
    this.draft = spare ?? new RowTable(draft.stride);
    this.restarting = false;
  }

  private touch(entity: number, op: number): void {
    this.touched[this.touchedCount] = entity;
    this.touchedOps[this.touchedCount++] = op;
  }

  private baselineAt(age: number): RowTable | undefined {
    const { tables, draft } = this;
    for (let index = tables.length - 1; index >= 0 && !this.restarting; index--) {
      if (tables[index].tick === draft.tick - age) return tables[index];
    }
    return undefined;
  }

  private recordsOf(life: number): RecordReader {
    return this.isOwn(life) ? this.owners : this.everyone;
  }
}

// The rows that a room has published of one kind, now and in the recent past. All clients share them, and
// share each record that is encoded from them: a client's own part is only which rows it has acknowledged.
import { ALTERED, type WorldState } from '#core/sim';
import { appendBits, BitWriter, alignBits } from '#core/wire';
import type { BitReader } from '#core/wire';
import type { ChangeLog } from './change-log.js';
import { BIRTH, LIFE, MASK, ownerOf, packBirth, packLife, roundedCode, RowTable, STAMP } from './format.js';
import type { RowFormat, WireField } from './format.js';
import { RecordWriter } from './records.js';
import type { SlotArrays } from './slot-arrays.js';
import { Trajectories } from './trajectories.js';
import type { LiveEntities } from './trajectories.js';

const LENGTH_BITS = 14;

/** A record is named by one number, which holds the word at which it starts in its history's `records`, and its length. */
export const recordBits = (record: number): number => record & ((1 << LENGTH_BITS) - 1);
const recordStartBit = (record: number): number => (record >>> LENGTH_BITS) * 32;
/** Past this many bits a start no longer fits in that number, and the shared records begin again. */
const MAX_RECORD_BITS = 32 * 2 ** (30 - LENGTH_BITS);

/** A table of fewer rows is copied whole sooner than it is searched for changes. */
const MIN_PATCHED_ROWS = 2048;
/** A table is also copied whole if more than this share of its rows has changed. */
const MAX_PATCHED_SHARE = 1 / 16;

/** One publication's rows, with the records of the present that were coded against them. */
export class Published extends RowTable {
  publication = 0;
  records: Int32Array = new Int32Array(0);
  /** Which filling of the history's `records` those point into. */
  recordsEra = 0;

  /** Copies the rows that have changed since this table's publication. Returns false if those are too many. */
  patchFrom({ rows, top, tick }: RowTable, changes: ChangeLog, scratch: Uint16Array): boolean {
    const { stride } = this;
    const count = changes.listSince(this.publication, top, scratch);
    if (count > top * MAX_PATCHED_SHARE) return false;
    this.raiseTop(top);
    for (let index = 0; index < count; index++) {
      for (let at = scratch[index] * stride; at < (scratch[index] + 1) * stride; at++) this.rows[at] = rows[at];
    }
    [this.top, this.tick] = [top, tick];
    return true;
  }

  /** Whether an entity's row here can be the baseline of its row there. */
  hasShapeOf({ rows }: RowTable, entity: number): boolean {
    const row = entity * this.stride;
    return (
      entity <= this.top && this.rows[row + MASK] === rows[row + MASK] && this.rows[row + LIFE] === rows[row + LIFE]
    );
  }
}

export class RowHistory {
  /** Rewritten by each publication. Its records are the whole ones. */
  readonly now: Published;
  /** By owner: how many rows are theirs. */
  readonly rowCounts: Int32Array;
  /** One for everyone, or one by owner or by team: a coder's orders are sent, and tell how its entities move. */
  private readonly coders: (RecordWriter | undefined)[] = [];
  private readonly ownedOnly: boolean;
  /** By player: the next publication, if they have left since the last. */
  private readonly leftBefore: Int32Array;
  /** At `publication % depth`, from the `oldest` on. */
  private readonly past: Published[];
  private oldest = 1;
  /** The last to be freed is used first, while it is still in the processor's cache. */
  private readonly freed: Published[] = [];
  private readonly trajectories: Trajectories[];
  private readonly live: LiveEntities;
  private readonly records = new BitWriter(4096);
  private era = 1;

  constructor(
    private readonly state: WorldState,
    readonly format: RowFormat,
    private readonly depth: number,
    private readonly changes: ChangeLog,
    arrays: SlotArrays,
  ) {
    this.ownedOnly = format.kind === 'owner' || format.kind === 'team';
    this.now = new Published(format.stride);
    this.past = new Array<Published>(depth).fill(this.now);
    this.trajectories = format.movingFields.map((field) => new Trajectories(field, arrays, this.ownedOnly));
    this.rowCounts = new Int32Array(format.layout.maxPlayers + 1);
    this.leftBefore = new Int32Array(format.layout.maxPlayers + 1);
    const [slots, fresh] = [arrays.take(Uint16Array), arrays.take(Uint8Array)];
    this.live = { slots, count: 0, fresh, changedAt: changes.changedAt, touched: state.touched };
  }

  /** Publications are numbered 1, 2, 3… Those before `oldestWanted` are forgotten. */
  publish(publication: number, oldestWanted: number): void {
    const { state, now, format } = this;
    const elapsedTicks = state.tick - now.tick;
    now.tick = state.tick;
    now.publication = publication;
    this.publishShapes();
    this.listLive();
    for (let index = 0; index < format.fields.length && this.live.count > 0; index++) {
      const field = format.fields[index];
      const codes = state.codes[field.column.index];
      if (field.moving) this.trajectories[field.movingIndex].follow(codes, this.live, now, elapsedTicks, publication);
      else this.publishStill(field, codes);
    }

    this.keep(oldestWanted);
    for (const coder of this.coders) coder?.refitOrders();
    this.forgetRecords();
  }

  coderFor(player: number): RecordWriter {
    const { kind } = this.format;
    return (this.coders[kind === 'owner' ? player : kind === 'team' ? this.state.teamOf(player) : 0] ??=
      new RecordWriter(this.format));
  }

  /** A seat's next occupant is not told how the last one's entities moved, by orders or by a line that goes on. */
  noteLeave(player: number): void {
    if (this.format.kind === 'owner') this.coders[player] = undefined;
    if (this.ownedOnly) this.leftBefore[player] = this.now.publication + 1;
  }

  /** For a move: the lines that a first publication would not give. With them, clients' rows stay right as they are. */
  saveLines(writer: BitWriter): void {
    const { state } = this;
    const { rows } = this.now;
    this.forEachLine((field, entity, at) => {
      const standing = rows[at + 1] === 0 && rows[at] === roundedCode(field, state.codes[field.column.index][entity]);
      writer.writeFlag(standing);
      if (standing) return;
      writer.write(rows[at], field.bits);
      writer.writeSigned(rows[at + 1], field.column.fineBits);
    });
  }

  /** Call it just after the first publication. */
  restoreLines(reader: BitReader): void {
    const { now } = this;
    this.forEachLine((field, entity, at) => {
      if (reader.readFlag()) return;
      now.rows[at] = reader.read(field.bits);
      now.rows[at + 1] = reader.readSigned(field.column.fineBits);
      this.trajectories[field.movingIndex].adopt(entity, now.rows[at + 1]);
      this.state.touched[entity] = ALTERED;
    });
    this.at(now.publication)!.copyFrom(now);
  }

  /** Undefined if that publication is too old. */
  at(publication: number): Published | undefined {
    return publication >= this.oldest ? this.past[publication % this.depth] : undefined;
  }

  /** Call it before encoding a packet's records. It may make all earlier ones invalid. */
  prepare(baseline: Published | undefined): void {
    if (this.records.bitLength > MAX_RECORD_BITS / 2) this.forgetRecords();
    this.prepareCache(this.now);
    if (baseline) this.prepareCache(baseline);
  }

  /** Call it before using a baseline's `records`. */
  prepareCache(baseline: Published): void {
    if (baseline.recordsEra === this.era) return;
    const { top } = this.now;
    if (baseline.records.length <= top) baseline.records = new Int32Array(top + (top >> 2) + 1);
    else if (top > 0) baseline.records.fill(0);
    baseline.recordsEra = this.era;
  }

  /** The entity's record against a baseline; its whole record if that is `now`, or has it in another shape. */
  encode(entity: number, baseline: Published): number {
    const { now, records } = this;
    if (baseline !== now && !baseline.hasShapeOf(now, entity)) {
      return (baseline.records[entity] = now.records[entity] || this.encode(entity, now));
    }
    const startBit = records.bitLength;
    const row = entity * now.stride;
    const coder = this.coderFor(ownerOf(now.rows[row + LIFE]));
    if (baseline === now) coder.writeWhole(records, now, row);
    else coder.writeDelta(records, now, baseline, row);
    const record = ((startBit >> 5) << LENGTH_BITS) | (records.bitLength - startBit);
    alignBits(records, 32);
    return (baseline.records[entity] = record);
  }

  writeRecord(writer: BitWriter, record: number): void {
    appendBits(writer, this.records, recordStartBit(record), recordBits(record));
  }

  private forEachLine(visit: (field: WireField, entity: number, at: number) => void): void {
    const { rows, stride, top } = this.now;
    for (let entity = 1; entity <= top; entity++) {
      for (const field of this.format.movingFields) {
        if (rows[entity * stride + MASK] & field.bit) visit(field, entity, entity * stride + field.offset);
      }
    }
  }

  private keep(oldestWanted: number): void {
    const { now, past, depth } = this;
    const oldest = Math.max(Math.min(oldestWanted, now.publication), now.publication - depth + 1);
    for (; this.oldest < oldest; this.oldest++) this.freed.push(past[this.oldest % depth]);
    const kept = (past[now.publication % depth] = this.freed.pop() ?? new Published(now.stride));
    if (now.top < MIN_PATCHED_ROWS || !kept.patchFrom(now, this.changes, this.live.slots)) kept.copyFrom(now);
    kept.publication = now.publication;
  }

  private forgetRecords(): void {
    this.records.truncate();
    this.era++;
  }

  /** Who exists and with which components. A row whose shape has changed starts afresh. */
  private publishShapes(): void {
    const { state, now, rowCounts, ownedOnly } = this;
    const { kind, visibleMask, stride } = this.format;
    const { mask, owner, generation, teleports } = state;
    const neededMask = kind === 'predicted' ? state.layout.predictedByAllMask & visibleMask : visibleMask;
    const { reshaped, reshapedCount, changedAt } = this.changes;
    const { publication } = now;

    for (let index = 0; index < reshapedCount; index++) {
      const entity = reshaped[index];
      const shown =
        (ownedOnly && owner[entity] === 0) || (mask[entity] & neededMask) === 0 ? 0 : mask[entity] & visibleMask;
      if (shown === 0 && !now.has(entity)) continue;
      if (entity > now.top) now.raiseTop(entity);
      const { rows } = now;
      const row = entity * stride;
      const life = packLife(owner[entity], generation[entity], teleports[entity]);
      const hasSameOwner = this.leftBefore[owner[entity]] !== publication;
      if (rows[row + MASK] === shown && rows[row + LIFE] === life && hasSameOwner) continue;
      if (rows[row + MASK] !== 0) rowCounts[ownerOf(rows[row + LIFE])]--;
      if (shown !== 0) rowCounts[owner[entity]]++;
      rows[row + STAMP] = changedAt[entity] = publication;
      rows[row + MASK] = shown;
      rows[row + LIFE] = life;
      rows[row + BIRTH] = kind === 'owner' ? packBirth(state.bornTick[entity], state.spawnOrder[entity]) : 0;
    }
    now.dropEmptyTop();
  }

  private listLive(): void {
    const { rows, stride, top, publication } = this.now;
    const { touched, touchedCount } = this.changes;
    const { slots, fresh } = this.live;
    let count = 0;
    for (let index = 0; index < touchedCount && touched[index] <= top; index++) {
      const entity = touched[index];
      if (rows[entity * stride + MASK] === 0) continue;
      slots[count] = entity;
      fresh[count++] = rows[entity * stride + STAMP] === publication ? 1 : 0;
    }
    this.live.count = count;
  }

  private publishStill(field: WireField, codes: Int32Array): void {
    const { offset } = field;
    const { rows, stride, publication } = this.now;
    const { slots, count, changedAt } = this.live;
    for (let index = 0; index < count; index++) {
      const entity = slots[index];
      const rounded = roundedCode(field, codes[entity]);
      if (rows[entity * stride + offset] === rounded) continue;
      rows[entity * stride + offset] = rounded;
      rows[entity * stride + STAMP] = changedAt[entity] = publication;
    }
  }
}

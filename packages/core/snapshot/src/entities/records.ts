// One entity's record in a snapshot: its row whole, or how it differs from a row that the client already has.
import { bitsFor, signExtend, writeUnary } from '#core/wire';
import type { BitReader, BitWriter } from '#core/wire';
import { ENTITY_FRAMING } from '../meter.js';
import type { Meter } from '../meter.js';
import {
  BIRTH,
  GENERATION_BITS,
  generationOf,
  LIFE,
  MASK,
  MAX_TELEPORTS,
  ownerOf,
  packLife,
  rowKindsOf,
  teleportsOf,
} from './format.js';
import type { RowFormat, RowKind, RowTable, WireField } from './format.js';

/** What a record begins with, in unary: the commonest is one bit. */
export const Op = {
  /** Every moving field, against the baseline. The rest are unchanged. */
  motion: 0,
  /** A flag for each field, and those that differ from the baseline. */
  changes: 1,
  whole: 2,
  /** It has changed, but there was no room to say how. */
  deferred: 3,
  destroyed: 4,
  outOfView: 5,
  /** It is as it has been for a number of ticks, and its whole record is on its way. */
  unchanged: 6,
} as const;

/** Of the ticks that follow `Op.unchanged`. */
export const UNCHANGED_ORDER = 2;

const ORDER_BITS = 4;
const MAX_ORDER = (1 << ORDER_BITS) - 1;
const SAMPLES_PER_ESTIMATE = 16;
/** Slopes in whole records are coded for speeds of about `2 ** SPEED_ORDER` steps a tick. */
const SPEED_ORDER = 4;
/** A field narrower than this is always sent whole. */
const SHORT_CHANGE_MIN_BITS = 6;

/**
 * Writes the records of one format. Each moving field has two Golomb orders, for its change of slope and for
 * its error. The room fits them to what it has lately sent, and each packet states them.
 */
export class RecordWriter {
  private readonly orders: Uint8Array;
  private readonly sampledBits: Int32Array;
  private readonly samples: Int32Array;
  private readonly ownerBits: number;
  private readonly kinds: readonly RowKind[];

  constructor(readonly format: RowFormat) {
    this.orders = new Uint8Array(2 * format.movingFields.length);
    this.sampledBits = new Int32Array(this.orders.length);
    this.samples = new Int32Array(this.orders.length);
    this.kinds = rowKindsOf(format.layout);
    this.ownerBits = bitsFor(format.layout.maxPlayers);
  }

  get orderBits(): number {
    return this.orders.length * ORDER_BITS;
  }

  /** Records written before this call cannot share a packet with those written after it. */
  refitOrders(): void {
    for (let index = 0; index < this.orders.length; index++) {
      if (this.samples[index] < SAMPLES_PER_ESTIMATE) continue;
      this.orders[index] = Math.min(MAX_ORDER, this.sampledBits[index] / this.samples[index]);
      this.sampledBits[index] = this.samples[index] = 0;
    }
  }

  writeOrders(writer: BitWriter): void {
    for (let index = 0; index < this.orders.length; index++) writer.write(this.orders[index], ORDER_BITS);
  }

  writeWhole(writer: BitWriter, { rows, tick }: RowTable, row: number): void {
    const { format } = this;
    const life = rows[row + LIFE];
    writeUnary(writer, Op.whole);
    writer.writeFlag(ownerOf(life) !== 0);
    if (ownerOf(life) !== 0) writer.write(ownerOf(life), this.ownerBits);
    writer.write(generationOf(life), GENERATION_BITS);
    writer.writeGolomb(teleportsOf(life));
    if (this.kinds.length > 2) writer.write(this.kinds.indexOf(format.kind), 2);
    writer.write(rows[row + MASK], format.layout.components.length);
    if (format.kind === 'owner') {
      writer.writeFlag(rows[row + BIRTH] !== 0);
      if (rows[row + BIRTH] !== 0) writer.write(rows[row + BIRTH], 32);
    }
    for (const field of format.fieldsOf(rows[row + MASK])) {
      const slope = field.moving ? rows[row + field.offset + 1] : 0;
      if (field.moving) writer.writeFlag(slope !== 0);
      if (slope !== 0) writer.writeSigned(slope, SPEED_ORDER + field.column.fineBits);
      writer.write((rows[row + field.offset] + Math.imul(slope, tick)) >>> field.shift, field.bits - field.shift);
    }
  }

  /** The baseline's row must have the same mask and life. */
  writeDelta(writer: BitWriter, now: RowTable, baseline: RowTable, row: number): void {
    const { rows, tick } = now;
    const old = baseline.rows;
    const fields = this.format.fieldsOf(rows[row + MASK]);
    const flagged = this.needsFlags(fields, rows, old, row);
    writeUnary(writer, flagged ? Op.changes : Op.motion);
    for (let index = 0; index < fields.length; index++) {
      const field = fields[index];
      const at = row + field.offset;
      if (flagged) {
        const changed = differs(field, rows, old, at);
        writer.writeFlag(changed);
        if (!changed) continue;
      }
      if (field.moving) {
        const turn = signExtend(rows[at + 1] - old[at + 1], field.bits);
        const steps = (rows[at] + Math.imul(rows[at + 1], tick)) >>> field.shift;
        const expected = expectedSteps(field, old, at, turn, tick, baseline.tick);
        this.writeSampled(writer, turn, 2 * field.movingIndex);
        this.writeSampled(writer, signExtend(steps - expected, field.bits - field.shift), 2 * field.movingIndex + 1);
      } else if (flagged) {
        writeChange(writer, rows[at] >>> field.shift, old[at] >>> field.shift, field.bits - field.shift);
      }
    }
  }

  private needsFlags(fields: readonly WireField[], rows: Int32Array, old: Int32Array, row: number): boolean {
    let wastedBits = 0;
    for (let index = 0; index < fields.length; index++) {
      const field = fields[index];
      const changed = differs(field, rows, old, row + field.offset);
      if (changed && !field.moving) return true;
      if (field.moving && !changed)
        wastedBits += this.orders[2 * field.movingIndex] + this.orders[2 * field.movingIndex + 1] + 2;
    }
    return wastedBits > fields.length + 1;
  }

  private writeSampled(writer: BitWriter, value: number, index: number): void {
    const zigzag = (value << 1) ^ (value >> 31);
    writer.writeGolomb(zigzag, this.orders[index]);
    this.sampledBits[index] += bitsFor(zigzag);
    this.samples[index]++;
  }
}

/** Reads what a `RecordWriter` of the same format wrote. */
export class RecordReader {
  private readonly orders: Uint8Array;

  constructor(readonly format: RowFormat) {
    this.orders = new Uint8Array(2 * format.movingFields.length);
  }

  readOrders(reader: BitReader): void {
    for (let index = 0; index < this.orders.length; index++) this.orders[index] = reader.read(ORDER_BITS);
  }

  /** The start of a whole record, which is alike for every kind of row. */
  readLife(reader: BitReader): number {
    const owner = reader.readFlag() ? reader.readUpTo(this.format.layout.maxPlayers) : 0;
    return packLife(owner, reader.read(GENERATION_BITS), reader.readGolomb(0, MAX_TELEPORTS));
  }

  readWhole(reader: BitReader, { rows, tick, stride }: RowTable, row: number, life: number, meter?: Meter): void {
    const { format } = this;
    rows.fill(0, row, row + stride);
    rows[row + LIFE] = life;
    rows[row + MASK] = reader.read(format.layout.components.length) & format.visibleMask;
    if (format.kind === 'owner' && reader.readFlag()) rows[row + BIRTH] = reader.read(32);
    meter?.charge(reader, ENTITY_FRAMING);
    for (const field of format.fieldsOf(rows[row + MASK])) {
      const slope = field.moving && reader.readFlag() ? reader.readSigned(SPEED_ORDER + field.column.fineBits) : 0;
      rows[row + field.offset] = originOf(field, reader.read(field.bits - field.shift), slope, tick);
      if (field.moving) rows[row + field.offset + 1] = slope;
      meter?.charge(reader, format.componentOf(field));
    }
  }

  readDelta(reader: BitReader, now: RowTable, baseline: RowTable, row: number, flagged: boolean, meter?: Meter): void {
    const { rows, tick } = now;
    const old = baseline.rows;
    for (let at = row; at < row + now.stride; at++) rows[at] = old[at];
    meter?.charge(reader, ENTITY_FRAMING);
    for (const field of this.format.fieldsOf(old[row + MASK])) {
      const at = row + field.offset;
      const sent = flagged ? reader.readFlag() : field.moving;
      if (sent && field.moving) {
        const turn = reader.readSigned(this.orders[2 * field.movingIndex]);
        const error = reader.readSigned(this.orders[2 * field.movingIndex + 1]);
        const slope = signExtend(old[at + 1] + turn, field.bits);
        rows[at] = originOf(field, expectedSteps(field, old, at, turn, tick, baseline.tick) + error, slope, tick);
        rows[at + 1] = slope;
      } else if (sent) {
        rows[at] = originOf(field, readChange(reader, old[at] >>> field.shift, field.bits - field.shift), 0, 0);
      }
      meter?.charge(reader, this.format.componentOf(field));
    }
  }
}

const differs = (field: WireField, rows: Int32Array, old: Int32Array, at: number): boolean =>
  rows[at] !== old[at] || (field.moving && rows[at + 1] !== old[at + 1]);

/** The origin of the line with this slope that is at `steps` on this tick. An origin is a whole number of steps. */
function originOf(field: WireField, steps: number, slope: number, tick: number): number {
  return ((steps - (Math.imul(slope, tick) >>> field.shift)) << field.shift) & field.bitMask;
}

/** Where the baseline's line would be by now, had its slope changed evenly since then. */
function expectedSteps(
  field: WireField,
  old: Int32Array,
  at: number,
  turn: number,
  tick: number,
  oldTick: number,
): number {
  return (old[at] + Math.imul(old[at + 1], tick) + (Math.imul(turn, tick - oldTick + 1) >> 1)) >>> field.shift;
}

/** A value that is near its old one takes half its width. */
function writeChange(writer: BitWriter, value: number, old: number, bits: number): void {
  if (bits < SHORT_CHANGE_MIN_BITS) return writer.write(value, bits);
  const change = signExtend(value - old, bits);
  const short = change === signExtend(change, bits >> 1);
  writer.writeFlag(short);
  writer.write(short ? change : value, short ? bits >> 1 : bits);
}

function readChange(reader: BitReader, old: number, bits: number): number {
  const short = bits >= SHORT_CHANGE_MIN_BITS && reader.readFlag();
  return short ? old + signExtend(reader.read(bits >> 1), bits >> 1) : reader.read(bits);
}

import { interpolate, WorldState } from '#core/sim';
import type { Column } from '#core/sim';
import type { CellReplica } from './cells/replica.js';
import type { Picture, SyncContext } from './contract.js';
import { BIRTH, codeAt, LIFE, MASK, MAX_TELEPORTS, ownerOf, STAMP } from './entities/format.js';
import type { WireField } from './entities/format.js';
import type { EntityReplica } from './entities/replica.js';
import { MAX_EXTRAPOLATION_MS } from './limits.js';
import type { PredictedState } from './predicted-state.js';
import type { Predictor } from './predictor.js';

/** The world to draw: predicted entities between two predicted ticks, and the others between two snapshots. */
export class Interpolator implements Picture {
  readonly state: WorldState;
  tick = 0;
  /** By entity: its number in the room, or 0 if it has none yet. It differs only for a predicted entity. */
  readonly roomSlots: Uint16Array;
  /** By entity: a tick on which the room had it in that slot. */
  readonly seenTicks: Int32Array;
  private readonly keys: Int32Array;
  /** Entities that were drawn by prediction. Older snapshots still have them after they are gone. */
  private drawnAhead = new Set<number>();
  private stillBehind = new Set<number>();
  private readonly maxGuessTicks: number;
  private cellsVersion = -1;

  constructor(
    private readonly context: SyncContext,
    private readonly entities: EntityReplica,
    private readonly cells: CellReplica,
  ) {
    const { layout } = context;
    this.state = new WorldState(layout);
    this.keys = new Int32Array(this.state.alive.length);
    this.roomSlots = new Uint16Array(this.state.alive.length);
    this.seenTicks = new Int32Array(this.state.alive.length);
    this.maxGuessTicks = (MAX_EXTRAPOLATION_MS * layout.tickRate) / 1000;
  }

  key(entity: number): number {
    return this.keys[entity];
  }

  /** Starts a picture with what the snapshots say of this tick, leaving out what `steered` names. */
  drawSnapshots(tick: number, steered: ReadonlySet<number> | undefined): void {
    const { state, entities } = this;
    const { tables } = entities;
    let index = tables.length - 1;
    while (index > 0 && tables[index].tick > tick) index--;
    const from = tables[index];
    const to = tables[index + 1] ?? from;
    this.tick = tick = Math.min(Math.max(tick, from.tick), entities.newest.tick + this.maxGuessTicks);
    const share = to === from ? 0 : (tick - from.tick) / (to.tick - from.tick);

    this.begin(steered);
    for (let entity = 1, row = from.stride; entity <= from.top; entity++, row += from.stride) {
      const mask = from.rows[row + MASK];
      const life = from.rows[row + LIFE];
      const key = from.rows[row + BIRTH];
      if (mask === 0) continue;
      const isPredicted = entities.isOwn(life) || (mask & state.layout.predictedByAllMask) !== 0;
      if (steered && isPredicted && this.drawnAhead.has(key)) {
        this.stillBehind.add(key);
        continue;
      }
      this.place(entity, entity, mask, ownerOf(life), key, from.rows[row + STAMP]);
      const continues = to !== from && to.has(entity) && to.rows[row + BIRTH] === key && to.rows[row + LIFE] === life;
      for (const field of entities.formatOf(life).fieldsOf(mask)) {
        const { column } = field;
        state.values[column.index][entity] =
          column.moving && continues && (to.rows[row + MASK] & field.bit) !== 0
            ? interpolate(
                column,
                this.valueAt(field, from.rows, row, from.tick),
                this.valueAt(field, to.rows, row, to.tick),
                share,
              )
            : this.valueAt(field, from.rows, row, tick);
      }
    }
  }

  /** Adds the steered entities, `share` of the way from the predictor's current state to `next`. */
  drawPrediction({ current, steered, smoothing }: Predictor, next: PredictedState, share: number): void {
    const { layout } = this.context;
    for (let index = 0; index < next.count; index++) {
      const key = next.key(index);
      if (!steered.has(key)) continue;
      const { newest } = this.entities;
      const row = next.slot(index) * newest.stride;
      const confirmed = newest.has(next.slot(index)) && newest.rows[row + BIRTH] === key;
      const roomSlot = confirmed ? next.slot(index) : 0;
      const entity = roomSlot !== 0 && !this.state.alive[roomSlot] ? roomSlot : this.spareSlot();
      if (entity < 0) continue;
      this.place(entity, roomSlot, next.mask(index), next.owner(index), key, confirmed ? newest.rows[row + STAMP] : 0);

      const old = current.indexOf(key, index);
      const continues = old >= 0 && ((current.teleports(old) ^ next.teleports(index)) & MAX_TELEPORTS) === 0;
      const offsets = smoothing.offsetsOf(key);
      for (const { bit, columns } of layout.components) {
        if ((next.mask(index) & bit) === 0) continue;
        for (const column of columns) {
          const offset = offsets?.[column.index] ?? 0;
          const to = naturalValue(column, next.code(index, column.index) + offset);
          const interpolates = column.moving && continues && (current.mask(old) & bit) !== 0;
          this.state.values[column.index][entity] = interpolates
            ? interpolate(column, naturalValue(column, current.code(old, column.index) + offset), to, share)
            : to;
        }
      }
    }
  }

  private begin(steered: ReadonlySet<number> | undefined): void {
    const { state, cells } = this;
    [this.drawnAhead, this.stillBehind] = [this.stillBehind, this.drawnAhead];
    this.stillBehind.clear();
    for (const key of steered ?? []) {
      this.drawnAhead.add(key);
      this.stillBehind.add(key);
    }
    state.clear();
    state.presence.set(this.context.presence);
    state.roles.set(this.context.roles);
    if (this.cellsVersion !== cells.version) cells.copyTo(state);
    this.cellsVersion = cells.version;
  }

  /** A number for a predicted entity that has none yet, or whose own is still drawn for an older one. -1 if the world is full. */
  private spareSlot(): number {
    const { alive } = this.state;
    const unknownToRoom = alive.indexOf(0, this.entities.newest.top + 1);
    return unknownToRoom >= 0 ? unknownToRoom : alive.indexOf(0, 1);
  }

  private place(entity: number, roomSlot: number, mask: number, owner: number, key: number, seenTick: number): void {
    this.state.place(entity, mask, owner);
    this.seenTicks[entity] = seenTick;
    this.keys[entity] = key;
    this.roomSlots[entity] = roomSlot;
  }

  /** Beyond the tick at which a row was true, its line is a guess, and is followed only so far. */
  private valueAt(field: WireField, rows: Int32Array, row: number, tick: number): number {
    const trueTick = rows[row + STAMP];
    const guessed = field.moving ? rows[row + field.offset + 1] * Math.min(tick - trueTick, this.maxGuessTicks) : 0;
    return naturalValue(field.column, codeAt(field, rows, row, trueTick) + guessed);
  }
}

/** For a code that may be fractional or out of range. */
function naturalValue({ kind, minCode, maxCode, quantum }: Column, code: number): number {
  if (kind === 'angle') return (code - 65536 * Math.floor((code - minCode) / 65536)) * quantum;
  return Math.min(Math.max(code, minCode), maxCode) * quantum;
}

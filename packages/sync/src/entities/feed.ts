// One client's entities, as the room knows them: which it has been shown, and which state of each it has acknowledged.
//
// A packet lists entities in ascending order. If it is `complete`, whatever it does not mention is as the client has it.
import type { WorldState } from '#sim';
import { golombBits } from '#wire';
import type { BitWriter } from '#wire';
import { DEFERRED_BITS, GAP_ORDER_BITS, gapOrder, LEAST_LAG_BITS } from './agenda.js';
import type { Agenda, Pricer } from './agenda.js';
import { LIFE, MASK, STAMP } from './format.js';
import { recordBits } from './history.js';
import type { Published, RowHistory } from './history.js';
import { Op } from './records.js';

export const AGE_ORDER = 3;
export const COUNT_ORDER = 3;

/** Above any priority that an entity of someone else's can gather. */
const OWN_PRIORITY = 2 ** 30;
/** Listing what did not fit keeps the rest of the world current, and is worth up to this share of the room. */
const MAX_LISTING_SHARE = 0.5;

// What a slot is to this client. While a removal is unacknowledged, the state is its `Op`.
const ABSENT = 0;
const SHOWN = 1;

/** What every feed of a room shares. */
export interface EntitySource {
  readonly state: WorldState;
  readonly everyone: RowHistory;
  readonly owners: RowHistory;
  readonly agenda: Agenda;
}

/** What a packet said, for when its fate is known. */
export interface SentEntities {
  publication: number;
  readonly entities: number[];
  entityCount: number;
  /** The lowest priority that won a place in it, or 0 if everything did. */
  priority: number;
}

export class EntityFeed implements Pricer {
  private readonly status: Uint8Array;
  /** The newest publication whose row the client is known to have; 0 for none. */
  private readonly acked: Int32Array;
  /** When the status last changed: acks of earlier packets say nothing of the present. */
  private readonly statusSince: Int32Array;
  private readonly sent: Int32Array;
  private readonly generation: Uint16Array;
  private readonly priority: Float32Array;
  private top = 0;
  /** The newest acknowledged publication, which is each packet's baseline. */
  private newestAcked = 0;
  private ownsAny = false;
  private everyoneBaseline: Published | undefined;
  private ownersBaseline: Published | undefined;
  /** No entity is a spectator's own. */
  private readonly owner: number;

  constructor(
    private readonly source: EntitySource,
    player: number,
  ) {
    const slotCount = source.agenda.entity.length;
    this.owner = player === 0 ? -1 : player;
    this.status = new Uint8Array(slotCount);
    this.acked = new Int32Array(slotCount);
    this.statusSince = new Int32Array(slotCount);
    this.sent = new Int32Array(slotCount);
    this.generation = new Uint16Array(slotCount);
    this.priority = new Float32Array(slotCount);
  }

  /** Whether that entity was in this client's view at its last packet. */
  sees(entity: number, generation: number): boolean {
    return this.status[entity] === SHOWN && this.generation[entity] === generation;
  }

  /** `weights` is each entity's priority, with 0 for out of view; without it, all are in view and alike. */
  write(
    writer: BitWriter,
    endBit: number,
    hardEndBit: number,
    weights: Float32Array | undefined,
    sent: SentEntities,
  ): void {
    const { agenda, everyone, owners } = this.source;
    everyone.makeRoom();
    owners.makeRoom();
    this.everyoneBaseline = everyone.at(this.newestAcked);
    this.ownersBaseline = owners.at(this.newestAcked);
    this.gather(weights, false);

    const bits = endBit - writer.bitLength - this.mostHeaderBits();
    const gapBits = agenda.gapBits();
    let complete = true;
    sent.priority = 0;
    if (agenda.count > 0 && !agenda.fits(this, bits - gapBits)) {
      const listingBits = gapBits + this.mentionBits();
      complete = listingBits <= bits * MAX_LISTING_SHARE;
      if (!complete) this.gather(weights, true);
      this.raisePriorities(weights);
      const startBit = writer.bitLength + this.mostHeaderBits() + (complete ? listingBits : 0);
      sent.priority = agenda.choose(this, endBit - startBit, hardEndBit - startBit, complete);
      if (complete) this.deferUnchosen();
      else agenda.keepChosen();
    }
    this.writeAgenda(writer, complete, sent);
  }

  settle({ publication, entities, entityCount, priority }: SentEntities, received: boolean): void {
    if (received) this.newestAcked = publication;
    else if (priority === 0) return;
    for (let index = 0; index < entityCount; index++) {
      const entity = entities[index];
      if (publication < this.statusSince[entity]) continue;
      if (!received) {
        // It would otherwise wait a whole turn for news that it has already waited for.
        if (this.sent[entity] === publication) this.priority[entity] += priority;
      } else if (this.status[entity] === SHOWN) this.acked[entity] = publication;
      else this.status[entity] = ABSENT;
    }
  }

  price(entry: number): number {
    const { agenda, state, everyone, owners } = this.source;
    if (agenda.op[entry] !== Op.motion) return LEAST_LAG_BITS + agenda.op[entry] + 1;
    const entity = agenda.entity[entry];
    const own = state.owner[entity] === this.owner;
    const history = own ? owners : everyone;
    const { now } = history;
    const acked = this.acked[entity];

    // The packet's baseline serves if the row had not changed by then since the client last acknowledged it.
    const usual = own ? this.ownersBaseline : this.everyoneBaseline;
    let baseline = now;
    let lag = 0;
    if (usual && sameShape(now, usual, entity) && usual.rows[entity * now.stride + STAMP] <= acked) {
      baseline = usual;
    } else if (usual) {
      const older = history.at(acked);
      if (older && sameShape(now, older, entity)) {
        baseline = older;
        lag = usual.tick - older.tick;
      }
    }
    const record = history.record(entity, baseline);
    agenda.record[entry] = record;
    agenda.lag[entry] = lag;
    return golombBits(lag, 0) + recordBits(record);
  }

  /** Lists the rows that the client may lack, and the removals; with `moving`, also those it cannot advance unbidden. */
  private gather(weights: Float32Array | undefined, moving: boolean): void {
    const { agenda, state, everyone, owners } = this.source;
    const { status, acked } = this;
    const { stride, publication } = everyone.now;
    const top = Math.max(this.top, everyone.now.top, owners.now.top);
    agenda.count = 0;
    this.ownsAny = false;

    for (let entity = 1, row = stride; entity <= top; entity++, row += stride) {
      const own = state.owner[entity] === this.owner;
      const history = own ? owners : everyone;
      const { rows, top: lastRow } = history.now;
      if (entity <= lastRow && rows[row + MASK] !== 0 && (own || !weights || weights[entity] > 0)) {
        if (rows[row + STAMP] <= acked[entity] && !(moving && hasSlope(history, row))) continue;
        if (status[entity] !== SHOWN) this.setStatus(entity, SHOWN, publication);
        this.generation[entity] = state.generation[entity];
        this.ownsAny ||= own;
        agenda.add(entity, Op.motion);
      } else if (status[entity] !== ABSENT) {
        if (status[entity] === SHOWN) {
          const lives = state.alive[entity] !== 0 && state.generation[entity] === this.generation[entity];
          this.setStatus(entity, lives ? Op.outOfView : Op.destroyed, publication);
        }
        agenda.add(entity, status[entity]);
      }
    }
    this.top = top;
    while (this.top > 0 && status[this.top] === ABSENT) this.top--;
  }

  private setStatus(entity: number, status: number, publication: number): void {
    this.status[entity] = status;
    this.statusSince[entity] = publication;
    this.acked[entity] = 0;
  }

  private mostHeaderBits(): number {
    const { everyone, owners } = this.source;
    const baselineBits = this.everyoneBaseline
      ? golombBits(everyone.now.tick - this.everyoneBaseline.tick, AGE_ORDER)
      : 0;
    const orderBits = everyone.coder.orderBits + (this.ownsAny ? owners.coder.orderBits : 0);
    return 4 + golombBits(this.top, COUNT_ORDER) + GAP_ORDER_BITS + baselineBits + orderBits;
  }

  private mentionBits(): number {
    const { op, count } = this.source.agenda;
    let bits = count * LEAST_LAG_BITS;
    for (let entry = 0; entry < count; entry++) bits += op[entry] === Op.motion ? DEFERRED_BITS : op[entry] + 1;
    return bits;
  }

  private raisePriorities(weights: Float32Array | undefined): void {
    const { agenda, state } = this.source;
    for (let entry = 0; entry < agenda.count; entry++) {
      const entity = agenda.entity[entry];
      this.priority[entity] += state.owner[entity] === this.owner ? OWN_PRIORITY : weights?.[entity] || 1;
      agenda.priority[entry] = this.priority[entity];
    }
  }

  private deferUnchosen(): void {
    const { op, lag, chosen, count } = this.source.agenda;
    for (let entry = 0; entry < count; entry++) {
      if (op[entry] !== Op.motion || chosen[entry]) continue;
      op[entry] = Op.deferred;
      lag[entry] = 0;
    }
  }

  private writeAgenda(writer: BitWriter, complete: boolean, sent: SentEntities): void {
    const { agenda, state, everyone, owners } = this.source;
    const { publication, tick } = everyone.now;
    sent.entityCount = 0;
    writer.writeFlag(complete);
    writer.writeGolomb(agenda.count, COUNT_ORDER);
    if (agenda.count === 0) return;

    const order = gapOrder(agenda.count, agenda.top);
    writer.write(order, GAP_ORDER_BITS);
    writer.writeFlag(this.everyoneBaseline !== undefined);
    if (this.everyoneBaseline) writer.writeGolomb(tick - this.everyoneBaseline.tick, AGE_ORDER);
    const lagged = agenda.anyLags();
    writer.writeFlag(lagged);
    everyone.coder.writeOrders(writer);
    writer.writeFlag(this.ownsAny);
    if (this.ownsAny) owners.coder.writeOrders(writer);

    for (let entry = 0, previous = 0; entry < agenda.count; entry++) {
      const entity = agenda.entity[entry];
      const op = agenda.op[entry];
      writer.writeGolomb(entity - previous - 1, order);
      previous = entity;
      if (lagged) writer.writeGolomb(agenda.lag[entry]);
      if (op === Op.motion) {
        (state.owner[entity] === this.owner ? owners : everyone).writeRecord(writer, agenda.record[entry]);
      } else {
        writer.writeUnary(op);
        if (op === Op.deferred) continue;
      }
      this.priority[entity] = 0;
      this.sent[entity] = publication;
      sent.entities[sent.entityCount++] = entity;
    }
  }
}

function sameShape(now: Published, then: Published, entity: number): boolean {
  const row = entity * now.stride;
  return (
    entity <= then.top &&
    then.rows[row + MASK] === now.rows[row + MASK] &&
    then.rows[row + LIFE] === now.rows[row + LIFE]
  );
}

function hasSlope({ format, now: { rows } }: RowHistory, row: number): boolean {
  for (const field of format.movingFields)
    if (rows[row + MASK] & field.bit && rows[row + field.offset + 1] !== 0) return true;
  return false;
}

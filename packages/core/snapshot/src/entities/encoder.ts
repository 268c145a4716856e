// Writes one client's entities into its packets, in ascending order. If a packet is `complete`, whatever it does not
// mention is as the client has it.
import { appendBits, golombBits, writeUnary } from '#core/wire';
import type { BitWriter } from '#core/wire';
import { GAP_ORDER_BITS, gapOrder } from './update-list.js';
import type { UpdateSizer } from './update-list.js';
import { EVERYONE, OWNER, STAMP } from './format.js';
import { recordBits } from './history.js';
import type { Published } from './history.js';
import type { EntityPublisher, SharedSection } from './publisher.js';
import { Op, UNCHANGED_ORDER } from './records.js';
import { SendLog } from './send-log.js';
import { SlotArrays } from './slot-arrays.js';
import { EntityView } from './view.js';

export const AGE_ORDER = 3;
export const COUNT_ORDER = 3;

/** Above any priority that an entity of someone else's can gather. */
const OWN_PRIORITY = 2 ** 30;
/** A stale row of an entity that everyone predicts would make it jump back. */
const PREDICTED_PRIORITY_FACTOR = 256;
/** A client can guess where an entity that it has is going, but not that there is a new one. By the copies that it is owed. */
const ARRIVAL_PRIORITY_FACTORS = [1, 64, 256];
/** Listing what did not fit keeps the rest of the world current, and is worth up to this share of the space. */
const MAX_LISTING_SHARE = 0.5;

/** What a packet carried, kept until it is acknowledged or lost. */
export interface SentEntities {
  publication: number;
  /** Its number in the `SendLog`. */
  packet: number;
  /** Those that it updated or removed. A shared section lists none: if its client falls behind, they are sent again. */
  entities: Uint16Array;
  entityCount: number;
  /** The lowest priority that won a place in it, or 0 if everything did. */
  priority: number;
}

export class EntityEncoder implements UpdateSizer {
  readonly view: EntityView;
  /** No entity is a spectator's own. */
  private readonly owner: number;
  private readonly log: SendLog;
  /** By entity. They matter only while not everything fits. */
  private readonly priority: Float32Array;
  /** The highest entity that has ever had one. */
  private priorityTop = 0;
  private crowded = false;
  /** The last publication at which the player owned anything that is sent. */
  private lastOwned = 0;
  /** By kind of row: its table in the packet's baseline. */
  private readonly baselines: (Published | undefined)[] = [];

  constructor(
    private readonly publisher: EntityPublisher,
    private readonly player: number,
  ) {
    this.owner = player === 0 ? -1 : player;
    const arrays = new SlotArrays(publisher.state.alive.length);
    this.log = new SendLog(arrays);
    this.view = new EntityView(publisher, this.owner, this.log, arrays);
    this.priority = arrays.take(Float32Array);
  }

  /** The oldest publication that a later packet could build on. A row that was left out may need any. */
  get oldestWanted(): number {
    return this.log.inStep ? this.log.baseline : 0;
  }

  /** For a new connection. The client still has its newest rows, so only those that have changed are sent. */
  forgetBaselines(): void {
    this.log.forgetConnection();
    this.view.share(false);
  }

  /**
   * `weights` is each entity's priority, with 0 for out of view; without it, all are in view and alike. Returns whether
   * the packet is complete.
   */
  write(
    writer: BitWriter,
    endBit: number,
    hardEndBit: number,
    weights: Float32Array | undefined,
    sent: SentEntities,
  ): boolean {
    const { updates, everyone, histories } = this.publisher;
    const { publication } = everyone.now;
    sent.packet = this.log.beginPacket(publication);
    for (let kind = 0; kind < histories.length; kind++) this.baselines[kind] = histories[kind].at(this.log.baseline);
    sent.priority = 0;

    const section = weights ? undefined : this.sharedSection();
    this.view.share(section !== undefined);
    sent.entityCount = 0;
    if (section?.publication === publication && writer.bitLength + section.bits.bitLength <= endBit) {
      appendBits(writer, section.bits, 0, section.bits.bitLength);
      return true;
    }

    for (let kind = 0; kind < histories.length; kind++) histories[kind].prepare(this.baselines[kind]);
    this.view.gather(updates, weights, false);
    const fits = updates.count === 0 || updates.fits(this, endBit - writer.bitLength - this.mostHeaderBits());
    const complete = fits || this.trim(writer.bitLength, endBit, hardEndBit, weights, sent);
    this.crowded = !fits;
    if (!section || !fits) {
      this.noteSent(sent);
      this.writeUpdates(writer, complete);
      return complete;
    }

    section.publication = publication;
    section.bits.truncate();
    this.writeUpdates(section.bits, true);
    appendBits(writer, section.bits, 0, section.bits.bitLength);
    return true;
  }

  onAck({ packet, publication, entities, entityCount, priority }: SentEntities, received: boolean): void {
    if (received) {
      const stride = this.view.isSharing ? this.publisher.baselineStride : 1;
      if (!this.log.acknowledge(packet, publication, stride)) return;
      if (this.log.inStep) return this.view.confirm(publication);
      this.view.share(false);
      this.view.acknowledge(entities, entityCount, publication);
    } else if (priority > 0) {
      // The lost updates would otherwise have to build up their priority all over again.
      for (let index = 0; index < entityCount; index++) {
        if (this.log.lastSent[entities[index]] === publication) this.priority[entities[index]] += priority;
      }
    }
  }

  price(entry: number): number {
    const { updates, histories } = this.publisher;
    const entity = updates.entity[entry];
    const history = histories[updates.kind[entry]];
    const usual = this.baselines[updates.kind[entry]];
    const acked = this.view.ackedAt(entity);

    // The packet's baseline serves if the row had not changed by then since the client last acknowledged it.
    let baseline = history.now;
    let lag = 0;
    if (usual && acked > 0 && entity <= usual.top && usual.rows[entity * usual.stride + STAMP] <= acked) {
      baseline = usual;
    } else if (usual && acked >= this.log.firstBaseline) {
      const older = history.at(acked);
      if (older?.hasShapeOf(history.now, entity)) {
        history.prepareCache((baseline = older));
        lag = usual.tick - older.tick;
      }
    }
    const record = baseline.records[entity] || history.encode(entity, baseline);
    updates.record[entry] = record;
    updates.lag[entry] = lag;
    return (lag === 0 ? 1 : golombBits(lag, 0)) + recordBits(record);
  }

  /**
   * Clients need the same bits if they have the same baseline, have been sent everything from there on, and have had
   * nothing of their own in that time. Where teams have secrets, only spectators do.
   */
  private sharedSection(): SharedSection | undefined {
    const { publisher } = this;
    const { baseline, inStep } = this.log;
    if (publisher.owners.rowCounts[this.player] > 0) this.lastOwned = this.log.lastWritten;
    const ownedNothing = this.player === 0 || (publisher.teamKind < 0 && this.lastOwned < baseline);
    return this.baselines[EVERYONE] && inStep && ownedNothing ? publisher.sectionFor(baseline) : undefined;
  }

  /** Cuts the update list down to what fits. Returns whether the packet is still complete. */
  private trim(
    startBit: number,
    endBit: number,
    hardEndBit: number,
    weights: Float32Array | undefined,
    sent: SentEntities,
  ): boolean {
    const { updates, state, predictedMask } = this.publisher;
    const { priority } = this;
    this.view.share(false);
    this.view.dropRepeats(updates);
    const listingBits = updates.listingBits();
    const complete = listingBits <= (endBit - startBit - this.mostHeaderBits()) * MAX_LISTING_SHARE;
    if (!complete) this.view.gather(updates, weights, true);
    if (!this.crowded) priority.fill(0, 0, this.priorityTop + 1);
    this.priorityTop = Math.max(this.priorityTop, updates.top);
    this.log.fallBehind();

    for (let entry = 0; entry < updates.count; entry++) {
      const entity = updates.entity[entry];
      let weight = (weights && weights[entity]) || 1;
      if (state.mask[entity] & predictedMask) weight *= PREDICTED_PRIORITY_FACTOR;
      weight *= ARRIVAL_PRIORITY_FACTORS[this.view.copiesOwed(entity)];
      updates.priority[entry] = priority[entity] += updates.kind[entry] === OWNER ? OWN_PRIORITY : weight;
    }
    const spentBits = startBit + this.mostHeaderBits() + (complete ? listingBits : 0);
    sent.priority = updates.choose(this, endBit - spentBits, hardEndBit - spentBits, complete);
    for (let entry = 0; entry < updates.count; entry++) {
      if (updates.op[entry] !== Op.deferred) priority[updates.entity[entry]] = 0;
    }
    return complete;
  }

  private noteSent(sent: SentEntities): void {
    const { entity: entities, op, count } = this.publisher.updates;
    const { inStep } = this.log;
    if (sent.entities.length < count) sent.entities = new Uint16Array(count + (count >> 1));
    const into = sent.entities;
    let kept = 0;
    for (let entry = 0; entry < count; entry++) {
      into[kept] = entities[entry];
      kept += op[entry] === Op.deferred || op[entry] === Op.unchanged ? 0 : 1;
      if (!inStep && op[entry] === Op.motion)
        this.log.noteRecord(entities[entry], this.view.owedSince(entities[entry]));
    }
    sent.entityCount = kept;
  }

  private mostHeaderBits(): number {
    const { updates, everyone, histories } = this.publisher;
    const baseline = this.baselines[EVERYONE];
    let bits = 3 + golombBits(updates.count, COUNT_ORDER) + GAP_ORDER_BITS + everyone.coderFor(0).orderBits;
    if (baseline) bits += golombBits(everyone.now.tick - baseline.tick, AGE_ORDER);
    for (let kind = OWNER; kind < histories.length; kind++) {
      bits += 1 + ((this.view.kinds >> kind) & 1 ? histories[kind].coderFor(this.player).orderBits : 0);
    }
    return bits;
  }

  private writeUpdates(writer: BitWriter, complete: boolean): void {
    const { updates, everyone, histories } = this.publisher;
    const { count, entity: entities, op, kind: kinds, lag, record } = updates;
    writer.writeFlag(complete);
    writer.writeGolomb(count, COUNT_ORDER);
    if (count === 0) return;

    const order = gapOrder(count, updates.top);
    const lagged = updates.anyLags();
    const baseline = this.baselines[EVERYONE];
    writer.write(order, GAP_ORDER_BITS);
    writer.writeFlag(baseline !== undefined);
    if (baseline) writer.writeGolomb(everyone.now.tick - baseline.tick, AGE_ORDER);
    writer.writeFlag(lagged);
    everyone.coderFor(0).writeOrders(writer);
    for (let kind = OWNER; kind < histories.length; kind++) {
      const used = ((this.view.kinds >> kind) & 1) === 1;
      writer.writeFlag(used);
      if (used) histories[kind].coderFor(this.player).writeOrders(writer);
    }

    for (let entry = 0, previous = 0; entry < count; entry++) {
      const entity = entities[entry];
      writer.writeGolomb(entity - previous - 1, order);
      previous = entity;
      if (lagged) writer.writeGolomb(lag[entry], 0);
      if (op[entry] === Op.motion) histories[kinds[entry]].writeRecord(writer, record[entry]);
      else writeUnary(writer, op[entry]);
      if (op[entry] === Op.unchanged) writer.writeGolomb(record[entry], UNCHANGED_ORDER);
    }
  }
}

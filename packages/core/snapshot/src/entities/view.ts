// One client's entities, as the room knows them: which it has been shown, and which state of each it has acknowledged.
import { readSet, writeSet } from '#core/wire';
import type { BitReader, BitWriter } from '#core/wire';
import type { EntityUpdateList } from './update-list.js';
import { EVERYONE, LIFE, MASK, OWNER, ownerOf, STAMP } from './format.js';
import type { RowHistory } from './history.js';
import type { EntityPublisher } from './publisher.js';
import { Op } from './records.js';
import { WHOLE_COPIES } from './send-log.js';
import type { SendLog } from './send-log.js';
import { ABSENT, SHOWN, ShownEntities } from './shown.js';
import type { SlotArrays } from './slot-arrays.js';

export class EntityView {
  /** The kinds of row in the last update list, each as a bit. */
  kinds = 0;
  private readonly own: ShownEntities;
  /** `own`, or the publisher's `shownToAll` while the client shares its packets' entities with others. */
  private shown: ShownEntities;
  /** The client has all that it was to have at this publication. While it is in step, an ack only raises this. */
  private confirmed = 0;
  /** By entity: the newest publication that carried it and was acknowledged while the client was behind. */
  private readonly acked: Int32Array;
  /** Until this publication is confirmed, a slot may need something although its rows have not changed. */
  private checkAllUntil = 1;

  /** `owner` is the player, or -1 for a spectator. */
  constructor(
    private readonly published: EntityPublisher,
    private readonly owner: number,
    private readonly log: SendLog,
    arrays: SlotArrays,
  ) {
    this.shown = this.own = new ShownEntities(published.state, arrays);
    this.acked = arrays.take(Int32Array);
  }

  get isSharing(): boolean {
    return this.shown !== this.own;
  }

  /** A client that is in step, and is shown every public row and no other, needs no bookkeeping of its own. */
  share(isSharing: boolean): void {
    if (this.isSharing && !isSharing) this.own.copyFrom(this.shown);
    this.shown = isSharing ? this.published.shownToAll : this.own;
  }

  /** Whether that entity was in view at the last packet. */
  sees(entity: number, generation: number): boolean {
    return this.shown.status[entity] === SHOWN && this.shown.generation[entity] === generation;
  }

  /** The newest publication at which the client is known to have had the slot as it is shown now; 0 for none. */
  ackedAt(entity: number): number {
    const acked = this.isSharing ? this.confirmed : Math.max(this.acked[entity], this.confirmed);
    return acked >= this.shown.since[entity] ? acked : 0;
  }

  /** When the entity was shown, if the client has acknowledged nothing of it since; otherwise Infinity. */
  owedSince(entity: number): number {
    return this.ackedAt(entity) === 0 ? this.shown.since[entity] : Infinity;
  }

  /** How many copies are still to be sent of an entity that has come into view during play. */
  copiesOwed(entity: number): number {
    const since = this.shown.since[entity];
    return this.ackedAt(entity) === 0 && since > this.log.firstBaseline
      ? WHOLE_COPIES - this.log.copiesSince(entity, since)
      : 0;
  }

  /**
   * Lists the rows that the client may lack, and the removals; with `moving`, also the rows that it cannot advance by itself.
   * `weights` is 0 for each entity that is out of view.
   */
  gather(updates: EntityUpdateList, weights: Float32Array | undefined, moving: boolean): void {
    const { published, shown, owner } = this;
    const { everyone, owners, histories } = published;
    const { entity: entities, op, kind: kindByEntry } = updates;
    const { stride, publication } = everyone.now;
    // If the view changes between two packets of one publication, an ack of the first must not count for the change.
    const since = this.log.isRepeat ? publication + 1 : publication;
    const checksAll = weights !== undefined || moving || this.confirmed < this.checkAllUntil;
    const highest = Math.max(shown.top, everyone.now.top, owners.now.top);
    const candidates = published.changes.listSince(checksAll ? -1 : this.confirmed, highest, entities);
    let count = 0;
    let kinds = 0;

    for (let index = 0; index < candidates; index++) {
      const entity = entities[index];
      const row = entity * stride;
      const kind = published.kindOf(entity, owner);
      const history = histories[kind];
      const { rows, top } = history.now;
      let entryOp: number = Op.motion;
      if ((kind === OWNER || !weights || weights[entity] > 0) && entity <= top && rows[row + MASK] !== 0) {
        shown.show(entity, since);
        const acked = this.ackedAt(entity);
        if (rows[row + STAMP] <= acked && !(moving && hasSlope(history, row))) continue;
        // A row that a prediction may start from must not wait a round trip after two losses.
        const unchangedTicks = kind === EVERYONE && acked === 0 ? this.ticksOnItsWay(entity, rows[row + STAMP]) : 0;
        if (unchangedTicks === 0) {
          kinds |= 1 << kind;
        } else {
          // Where not even a list of what changed fits, the space is better spent on what the client lacks.
          if (moving) continue;
          entryOp = Op.unchanged;
          updates.record[count] = unchangedTicks;
        }
      } else {
        if (this.isAbsent(entity)) continue;
        // After a move, what the client had counts as acknowledged in this very publication.
        this.acked[entity] = 0;
        shown.hide(entity, since);
        entryOp = shown.status[entity];
      }
      entities[count] = entity;
      kindByEntry[count] = kind;
      op[count++] = entryOp;
    }
    updates.begin(count);
    this.kinds = kinds;
    while (!this.isSharing && shown.top > 0 && this.isAbsent(shown.top)) shown.top--;
  }

  /** For a full packet: rows that `gather` would repeat for a prediction's sake are then on their way like any other. */
  dropRepeats(updates: EntityUpdateList): void {
    const { entity: entities, op, kind, count } = updates;
    for (let entry = 0; entry < count; entry++) {
      const entity = entities[entry];
      if (kind[entry] === EVERYONE || op[entry] !== Op.motion || this.ackedAt(entity) > 0) continue;
      const { rows, stride } = this.published.histories[kind[entry]].now;
      const unchangedTicks = this.ticksOnItsWay(entity, rows[entity * stride + STAMP]);
      if (unchangedTicks > 0) updates.markUnchanged(entry, unchangedTicks);
    }
  }

  /**
   * The entities of a new teammate, or of a former one, are sent again whole, as another kind of row. So is whatever that
   * player owned in a table that may yet be a baseline, since it may return to them.
   */
  followTeams(players: readonly number[]): void {
    const { owners, teamKind } = this.published;
    if (teamKind < 0) return;
    const { status, since } = this.shown;
    const { publication } = owners.now;
    this.checkAllUntil = publication;
    for (let past = publication, table; (table = owners.at(past)); past--) {
      for (let entity = 1; entity <= table.top; entity++) {
        if (status[entity] !== SHOWN || since[entity] > past || !table.has(entity)) continue;
        if (players.includes(ownerOf(table.rows[entity * table.stride + LIFE]))) since[entity] = publication;
      }
    }
  }

  /** The client has every row and every removal up to that publication. */
  confirm(publication: number): void {
    this.confirmed = publication;
  }

  /** The client has the packet of that publication, which updated or removed these entities. */
  acknowledge(entities: Uint16Array, count: number, publication: number): void {
    for (let index = 0; index < count; index++) this.acked[entities[index]] = publication;
  }

  /** The slots in which the client is shown something. */
  writeShown(writer: BitWriter): void {
    const { status, top } = this.shown;
    writeSet(writer, top + 1, (entity) => status[entity] === SHOWN);
  }

  /** For a move: the slots in which the client may have something, those that are up to date, and those whose entity is gone. */
  save(writer: BitWriter): void {
    this.share(false);
    const { state, histories } = this.published;
    const { status, generation, top } = this.shown;
    writeSet(writer, top + 1, (entity) => !this.isAbsent(entity));
    writeSet(writer, top + 1, (entity) => {
      const { now } = histories[this.published.kindOf(entity, this.owner)];
      return (
        status[entity] === SHOWN && now.has(entity) && now.rows[entity * now.stride + STAMP] <= this.ackedAt(entity)
      );
    });
    writeSet(writer, top + 1, (entity) => !this.isAbsent(entity) && generation[entity] !== state.generation[entity]);
  }

  /** Call it just after the first publication. */
  restore(reader: BitReader): void {
    const end = this.acked.length;
    for (const entity of readSet(reader, end)) this.shown.show(entity, 0);
    for (const entity of readSet(reader, end)) this.acked[entity] = this.published.everyone.now.publication;
    for (const entity of readSet(reader, end)) this.shown.generation[entity]--;
  }

  /** For how long a row that the client has not acknowledged has been as it is; 0 if it is to be sent again. */
  private ticksOnItsWay(entity: number, stamp: number): number {
    const { everyone } = this.published;
    const since = Math.max(stamp, this.shown.since[entity]);
    const table = this.log.isOnItsWay(entity, since) ? everyone.at(since) : undefined;
    return table ? everyone.now.tick - table.tick : 0;
  }

  /** Whether the client is known to have nothing in that slot. */
  private isAbsent(entity: number): boolean {
    const status = this.shown.status[entity];
    return status === ABSENT || (status !== SHOWN && this.ackedAt(entity) > 0);
  }
}

function hasSlope({ format, now: { rows } }: RowHistory, row: number): boolean {
  for (const field of format.movingFields)
    if (rows[row + MASK] & field.bit && rows[row + field.offset + 1] !== 0) return true;
  return false;
}

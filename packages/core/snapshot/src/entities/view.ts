// One client's entities, as the room knows them: which it has been shown, and which state of each it has acknowledged.
import { readSet, writeSet } from '#core/wire';
import type { BitReader, BitWriter } from '#core/wire';
import type { EntityUpdateList } from './update-list.js';
import { TeamWatch } from '../team-watch.js';
import { EVERYONE, MASK, OWNER, STAMP } from './format.js';
import type { RowHistory } from './history.js';
import type { EntityPublisher } from './publisher.js';
import { Op } from './records.js';
import { WHOLE_COPIES } from './send-log.js';
import type { SendLog } from './send-log.js';

// What a slot is to this client. While a removal is unacknowledged, the status is its `Op`.
const ABSENT = 0;
const SHOWN = 1;

export class EntityView {
  /** Every slot above this one is unknown to the client. */
  top = 0;
  /** The kinds of row in the last update list, each as a bit. */
  kinds = 0;
  private readonly teams: TeamWatch | undefined;
  /** The client has all that it was to have at this publication. While it is in step, an ack only raises this. */
  private confirmed = 0;
  /** By entity: the newest publication that carried its row and was acknowledged, if that is known one by one. */
  private readonly acked: Int32Array;
  private readonly status: Uint8Array;
  /** When the status last changed: acks of earlier packets say nothing of the present. */
  private readonly statusSince: Int32Array;
  private readonly generation: Uint16Array;
  /** Until this publication is confirmed, a slot may need something although its rows have not changed. */
  private resetAt = 1;

  /** `owner` is the player, or -1 for a spectator. */
  constructor(
    private readonly published: EntityPublisher,
    private readonly owner: number,
    private readonly log: SendLog,
  ) {
    const slotCount = published.state.alive.length;
    this.teams = published.teamKind < 0 ? undefined : new TeamWatch(published.state, owner);
    this.acked = new Int32Array(slotCount);
    this.status = new Uint8Array(slotCount);
    this.statusSince = new Int32Array(slotCount);
    this.generation = new Uint16Array(slotCount);
  }

  /** Whether that entity was in view at the last packet. */
  sees(entity: number, generation: number): boolean {
    return this.status[entity] === SHOWN && this.generation[entity] === generation;
  }

  /** The newest publication whose row of that entity the client is known to have; 0 for none. */
  ackedAt(entity: number): number {
    return Math.max(this.acked[entity], this.statusSince[entity] <= this.confirmed ? this.confirmed : 0);
  }

  /** How many copies are still to be sent of an entity that has come into view during play. */
  copiesOwed(entity: number): number {
    const since = this.statusSince[entity];
    return this.ackedAt(entity) === 0 && since > this.log.firstBaseline
      ? WHOLE_COPIES - this.log.copiesSince(entity, since)
      : 0;
  }

  /**
   * Lists the rows that the client may lack, and the removals; with `moving`, also the rows that it cannot advance by itself.
   * `weights` is 0 for each entity that is out of view.
   */
  gather(updates: EntityUpdateList, weights: Float32Array | undefined, moving: boolean): void {
    this.followTeams();
    const { published } = this;
    const { state, everyone, owners, histories } = published;
    const { status, generation, owner } = this;
    const { entity: entities, op, kind: kindByEntry } = updates;
    const generationOf = state.generation;
    const { stride } = everyone.now;
    this.top = Math.max(this.top, everyone.now.top, owners.now.top);
    const suspectsAll = weights !== undefined || moving || this.confirmed < this.resetAt;
    const suspects = published.changes.listSince(suspectsAll ? -1 : this.confirmed, this.top, entities);
    let count = 0;
    let kinds = 0;

    for (let suspect = 0; suspect < suspects; suspect++) {
      const entity = entities[suspect];
      const row = entity * stride;
      const kind = published.kindOf(entity, owner);
      const history = histories[kind];
      const { rows, top } = history.now;
      const inView = (kind === OWNER || !weights || weights[entity] > 0) && entity <= top && rows[row + MASK] !== 0;
      if (!inView && this.isAbsent(entity)) continue;
      let entryOp: number = Op.motion;
      if (inView) {
        if (status[entity] !== SHOWN || generation[entity] !== generationOf[entity]) this.show(entity);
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
        if (status[entity] === SHOWN) this.hide(entity);
        entryOp = status[entity];
      }
      entities[count] = entity;
      kindByEntry[count] = kind;
      op[count++] = entryOp;
    }
    updates.begin(count);
    this.kinds = kinds;
    while (this.top > 0 && this.isAbsent(this.top)) this.top--;
  }

  /** Lists the entities of the last update list that have come or gone in this publication. */
  listTurnover({ entity: entities, count }: EntityUpdateList, into: number[]): void {
    const { publication } = this.published.everyone.now;
    into.length = 0;
    for (let entry = 0; entry < count; entry++) {
      if (this.statusSince[entities[entry]] === publication) into.push(entities[entry]);
    }
  }

  /** In place of `gather`, for a client that is sent what was gathered for another in the same position. */
  follow(turnover: readonly number[]): void {
    const { everyone } = this.published;
    for (const entity of turnover) {
      if (everyone.now.has(entity)) this.show(entity);
      else this.hide(entity);
    }
    this.top = Math.max(this.top, everyone.now.top);
  }

  /** The client has every row and every removal up to that publication. */
  confirm(publication: number): void {
    this.confirmed = publication;
  }

  /** The client has the packet of that publication, which updated or removed these entities. */
  acknowledge(entities: Uint16Array, count: number, publication: number): void {
    const { status, statusSince, acked } = this;
    for (let index = 0; index < count; index++) {
      const entity = entities[index];
      if (publication < statusSince[entity]) continue;
      if (status[entity] === SHOWN) acked[entity] = publication;
      else status[entity] = ABSENT;
    }
  }

  /** The slots in which the client is shown something. */
  writeShown(writer: BitWriter): void {
    writeSet(writer, this.top + 1, (entity) => this.status[entity] === SHOWN);
  }

  /** For a move: the slots in which the client may have something, those that are up to date, and those whose entity is gone. */
  save(writer: BitWriter): void {
    this.followTeams();
    const { state, histories } = this.published;
    const { status, generation } = this;
    const end = this.top + 1;
    writeSet(writer, end, (entity) => !this.isAbsent(entity));
    writeSet(writer, end, (entity) => {
      const { now } = histories[this.published.kindOf(entity, this.owner)];
      return (
        status[entity] === SHOWN && now.has(entity) && now.rows[entity * now.stride + STAMP] <= this.ackedAt(entity)
      );
    });
    writeSet(writer, end, (entity) => !this.isAbsent(entity) && generation[entity] !== state.generation[entity]);
  }

  /** Call it just after the first publication. */
  restore(reader: BitReader): void {
    const { state, everyone } = this.published;
    const end = this.status.length;
    for (const entity of readSet(reader, end)) {
      this.status[entity] = SHOWN;
      this.generation[entity] = state.generation[entity];
      this.top = entity;
    }
    for (const entity of readSet(reader, end)) this.acked[entity] = everyone.now.publication;
    for (const entity of readSet(reader, end)) this.generation[entity]--;
  }

  /** For how long a row that the client has not acknowledged has been as it is; 0 if it is to be sent again. */
  private ticksOnItsWay(entity: number, stamp: number): number {
    const { everyone } = this.published;
    const since = Math.max(stamp, this.statusSince[entity]);
    const table = this.log.isOnItsWay(entity, since) ? everyone.at(since) : undefined;
    return table ? everyone.now.tick - table.tick : 0;
  }

  /** The entities of a new teammate, or of a former one, are sent again whole, as another kind of row. */
  private followTeams(): void {
    const players = this.teams?.takeChanges();
    if (!players?.length) return;
    const { owner, highWater } = this.published.state;
    this.resetAt = this.published.everyone.now.publication;
    for (let entity = 1; entity <= highWater; entity++) {
      if (players.includes(owner[entity]) && this.status[entity] === SHOWN) this.setStatus(entity, SHOWN);
    }
  }

  /** Whether the client is known to have nothing in that slot. */
  private isAbsent(entity: number): boolean {
    const status = this.status[entity];
    return status === ABSENT || (status !== SHOWN && this.statusSince[entity] <= this.confirmed);
  }

  private show(entity: number): void {
    this.setStatus(entity, SHOWN);
    this.generation[entity] = this.published.state.generation[entity];
  }

  private hide(entity: number): void {
    const { alive, generation } = this.published.state;
    this.setStatus(
      entity,
      alive[entity] && generation[entity] === this.generation[entity] ? Op.outOfView : Op.destroyed,
    );
  }

  private setStatus(entity: number, status: number): void {
    this.status[entity] = status;
    this.statusSince[entity] = this.published.everyone.now.publication;
    this.acked[entity] = 0;
  }
}

function hasSlope({ format, now: { rows } }: RowHistory, row: number): boolean {
  for (const field of format.movingFields)
    if (rows[row + MASK] & field.bit && rows[row + field.offset + 1] !== 0) return true;
  return false;
}

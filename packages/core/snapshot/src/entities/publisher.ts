import type { WorldState } from '#core/sim';
import { BitWriter } from '#core/wire';
import type { BitReader } from '#core/wire';
import { ChangeLog } from './change-log.js';
import { EntityUpdateList } from './update-list.js';
import { EVERYONE, LIFE, OWNER, ownerOf, RowFormat, rowKindsOf } from './format.js';
import { RowHistory } from './history.js';
import { ShownEntities } from './shown.js';
import { SlotArrays } from './slot-arrays.js';

/**
 * A section is encoded once for each baseline in use. Among many clients, fewer baselines save far more time than the
 * slightly older ones cost in bytes.
 */
const MANY_SHARERS = { clients: 16, baselineStride: 2 };

/** The entity section of a packet, kept for other clients who need the very same. */
export interface SharedSection {
  /** It serves in this publication only. */
  publication: number;
  readonly bits: BitWriter;
}

/** A room's entities as they are sent, and the scratch space that all its encoders use in turn. */
export class EntityPublisher {
  /** By kind of row. */
  readonly histories: readonly RowHistory[];
  readonly everyone: RowHistory;
  readonly owners: RowHistory;
  /** The place of that kind among `histories`, or -1 if the game has no use for it. */
  readonly teamKind: number;
  readonly changes: ChangeLog;
  /** The entities that have a public row: what every client that shares sections has been shown. */
  readonly shownToAll: ShownEntities;
  /** The `predictedByAll` components that everyone is sent. */
  readonly predictedMask: number;
  readonly updates: EntityUpdateList;
  private readonly sections: SharedSection[] = [];
  /** How many packets asked for a shared section in this publication, and in the one before. */
  private sharers = 0;
  private lastSharers = 0;

  constructor(
    readonly state: WorldState,
    private readonly depth: number,
  ) {
    const { layout } = state;
    const arrays = new SlotArrays(state.alive.length);
    this.changes = new ChangeLog(state, arrays);
    this.shownToAll = new ShownEntities(state, arrays);
    const kinds = rowKindsOf(layout);
    this.histories = kinds.map(
      (kind) => new RowHistory(state, new RowFormat(layout, kind), depth, this.changes, arrays),
    );
    [this.everyone, this.owners] = this.histories;
    this.teamKind = kinds.indexOf('team');
    this.predictedMask = layout.predictedByAllMask & this.everyone.format.visibleMask;
    this.updates = new EntityUpdateList(arrays);
  }

  publish(publication: number, oldestWanted: number): void {
    const { changes, everyone, shownToAll } = this;
    changes.beginPublication(publication);
    for (const history of this.histories) history.publish(publication, oldestWanted);
    for (let index = 0; index < changes.reshapedCount; index++) {
      const entity = changes.reshaped[index];
      if (everyone.now.has(entity)) shownToAll.show(entity, publication);
      else shownToAll.hide(entity, publication);
    }
    this.lastSharers = this.sharers;
    this.sharers = 0;
  }

  /** The baselines of clients that share sections are the publications whose number is a multiple of this. */
  get baselineStride(): number {
    return this.lastSharers >= MANY_SHARERS.clients ? MANY_SHARERS.baselineStride : 1;
  }

  /** Which of an entity's rows that player is sent. `viewer` is -1 for a spectator. */
  kindOf(entity: number, viewer: number): number {
    const { state } = this;
    if (state.owner[entity] === viewer) return OWNER;
    if (this.teamKind >= 0 && state.areTeammates(state.owner[entity], viewer)) return this.teamKind;
    return (state.mask[entity] & this.predictedMask) === 0 ? EVERYONE : this.histories.length - 1;
  }

  /** Whether the last publication had a row of another's entity that this player may be sent. */
  hasRowFor(entity: number, player: number): boolean {
    if (this.everyone.now.has(entity)) return true;
    const table = this.teamKind < 0 ? undefined : this.histories[this.teamKind].now;
    return (
      table?.has(entity) === true && this.state.areTeammates(ownerOf(table.rows[entity * table.stride + LIFE]), player)
    );
  }

  saveLines(writer: BitWriter): void {
    for (const history of this.histories) history.saveLines(writer);
  }

  restoreLines(reader: BitReader): void {
    for (const history of this.histories) history.restoreLines(reader);
  }

  /** For the clients whose baseline is that publication, which must still be in the history. */
  sectionFor(baseline: number): SharedSection {
    this.sharers++;
    return (this.sections[(this.everyone.now.publication - baseline) % this.depth] ??= {
      publication: 0,
      bits: new BitWriter(),
    });
  }
}

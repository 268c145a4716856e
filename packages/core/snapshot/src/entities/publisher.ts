import type { WorldState } from '#core/sim';
import { BitWriter } from '#core/wire';
import type { BitReader } from '#core/wire';
import { EntityUpdateList } from './update-list.js';
import { EVERYONE, LIFE, OWNER, ownerOf, RowFormat, rowKindsOf } from './format.js';
import { RowHistory } from './history.js';

/** The entity section of a packet, kept for other clients who need the very same. */
export class SharedSection {
  /** It serves in this publication only. */
  publication = 0;
  readonly bits = new BitWriter();
  entities = new Uint16Array(0);
  ops = new Uint8Array(0);
  count = 0;

  keep({ entity, op, count }: EntityUpdateList, publication: number): void {
    if (this.entities.length < count)
      [this.entities, this.ops] = [new Uint16Array(2 * count), new Uint8Array(2 * count)];
    for (let entry = 0; entry < count; entry++) {
      this.entities[entry] = entity[entry];
      this.ops[entry] = op[entry];
    }
    this.count = count;
    this.publication = publication;
  }
}

/** A room's entities as they are sent, and the scratch space that all its encoders use in turn. */
export class EntityPublisher {
  /** By kind of row. */
  readonly histories: readonly RowHistory[];
  readonly everyone: RowHistory;
  readonly owners: RowHistory;
  /** The place of that kind among `histories`, or -1 if the game has no use for it. */
  readonly teamKind: number;
  /** By entity: the last publication in which any of its rows changed or emptied. */
  readonly changed: Int32Array;
  /** The `predictedByAll` components that everyone is sent. */
  readonly predictedMask: number;
  readonly updates: EntityUpdateList;
  /** By player: the last publication in which they owned anything that is sent. */
  readonly lastOwned: Int32Array;
  private readonly sections: SharedSection[] = [];

  constructor(
    readonly state: WorldState,
    private readonly depth: number,
  ) {
    const { layout } = state;
    this.changed = new Int32Array(layout.maxEntities + 1);
    const kinds = rowKindsOf(layout);
    this.histories = kinds.map((kind) => new RowHistory(state, new RowFormat(layout, kind), depth, this.changed));
    [this.everyone, this.owners] = this.histories;
    this.teamKind = kinds.indexOf('team');
    this.predictedMask = layout.predictedByAllMask & this.everyone.format.visibleMask;
    this.updates = new EntityUpdateList(layout.maxEntities + 1);
    this.lastOwned = new Int32Array(layout.maxPlayers + 1);
  }

  publish(publication: number, oldestWanted: number): void {
    const { state, owners } = this;
    for (const history of this.histories) history.publish(publication, oldestWanted);
    for (let entity = 1; entity <= owners.now.top; entity++) {
      if (owners.now.has(entity)) this.lastOwned[state.owner[entity]] = publication;
    }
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
    return (this.sections[(this.everyone.now.publication - baseline) % this.depth] ??= new SharedSection());
  }
}

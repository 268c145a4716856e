import type { WorldState } from '#core/sim';
import { BitWriter } from '#core/wire';
import { EntityUpdateList } from './update-list.js';
import { RowFormat } from './format.js';
import { RowHistory } from './history.js';
import type { PublishedEntities } from './view.js';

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
export class EntityPublisher implements PublishedEntities {
  readonly everyone: RowHistory;
  readonly owners: RowHistory;
  readonly changed: Int32Array;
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
    this.everyone = new RowHistory(new RowFormat(layout, 'everyone'), depth, this.changed);
    this.owners = new RowHistory(new RowFormat(layout, 'owner'), depth, this.changed);
    this.updates = new EntityUpdateList(layout.maxEntities + 1);
    this.lastOwned = new Int32Array(layout.maxPlayers + 1);
  }

  publish(publication: number, oldestWanted: number): void {
    const { state, owners } = this;
    this.everyone.publish(state, publication, oldestWanted);
    owners.publish(state, publication, oldestWanted);
    for (let entity = 1; entity <= owners.now.top; entity++) {
      if (owners.now.has(entity)) this.lastOwned[state.owner[entity]] = publication;
    }
  }

  /** For the clients whose baseline is that publication, which must still be in the history. */
  sectionFor(baseline: number): SharedSection {
    return (this.sections[(this.everyone.now.publication - baseline) % this.depth] ??= new SharedSection());
  }
}

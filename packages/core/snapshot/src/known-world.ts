import { WorldState } from '#core/sim';
import type { CellReplica } from './cells/replica.js';
import type { Picture, SyncContext } from './contract.js';
import { BIRTH, codeAt, generationOf, LIFE, MASK, ownerOf, STAMP, teleportsOf } from './entities/format.js';
import type { EntityReplica } from './entities/replica.js';

/** The newest snapshot as a world. It is filled in only when someone asks. */
export class KnownWorld implements Picture {
  readonly state: WorldState;
  /** By entity. */
  readonly keys: Int32Array;
  private snapshots = -1;
  private cellsVersion = -1;

  constructor(
    private readonly context: SyncContext,
    private readonly entities: EntityReplica,
    private readonly cells: CellReplica,
  ) {
    this.state = new WorldState(context.layout);
    this.keys = new Int32Array(context.layout.maxEntities + 1);
  }

  get tick(): number {
    return this.state.tick;
  }

  /** Needs no `refresh`. */
  get newestTick(): number {
    return this.entities.newest.tick;
  }

  key(entity: number): number {
    return this.keys[entity];
  }

  sinceTick(entity: number): number {
    return this.entities.sinceTick(entity);
  }

  refresh(): this {
    const { state, context } = this;
    state.presence.set(context.presence);
    state.roles.set(context.roles);
    if (this.snapshots === context.stats.snapshots) return this;
    this.snapshots = context.stats.snapshots;
    if (this.cellsVersion !== this.cells.version) this.cells.copyTo(state);
    this.cellsVersion = this.cells.version;

    const { rows, stride, top, tick } = this.entities.newest;
    state.clear();
    state.tick = tick;
    for (let entity = 1, row = stride; entity <= top; entity++, row += stride) {
      if (rows[row + MASK] === 0) continue;
      const life = rows[row + LIFE];
      state.place(entity, rows[row + MASK], ownerOf(life));
      state.generation[entity] = generationOf(life);
      state.teleports[entity] = teleportsOf(life);
      this.keys[entity] = rows[row + BIRTH];
      for (const field of this.entities.formatOf(life).fieldsOf(rows[row + MASK])) {
        state.codes[field.column.index][entity] = codeAt(field, rows, row, rows[row + STAMP]);
      }
    }
    state.expandColumns();
    return this;
  }
}

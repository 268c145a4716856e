import type { WorldState } from '#core/sim';
import { Op } from './records.js';
import type { SlotArrays } from './slot-arrays.js';

// What a slot is to a client. Once its entity is removed, the status is the removal's `Op`.
export const ABSENT = 0;
export const SHOWN = 1;

/** Which entities a client has been shown, and since when. Clients that share sections share one of these too. */
export class ShownEntities {
  readonly status: Uint8Array;
  /** The publication in which the status last changed: acks of earlier packets say nothing of the present. */
  readonly since: Int32Array;
  readonly generation: Uint16Array;
  /** Every slot above this one is unknown to the client. */
  top = 0;

  constructor(
    private readonly state: WorldState,
    arrays: SlotArrays,
  ) {
    this.status = arrays.take(Uint8Array);
    this.since = arrays.take(Int32Array);
    this.generation = arrays.take(Uint16Array);
  }

  /** Does nothing if that very entity is shown already. */
  show(entity: number, publication: number): void {
    const generation = this.state.generation[entity];
    if (this.status[entity] === SHOWN && this.generation[entity] === generation) return;
    this.status[entity] = SHOWN;
    this.since[entity] = publication;
    this.generation[entity] = generation;
    this.top = Math.max(this.top, entity);
  }

  /** Does nothing unless the slot is shown. */
  hide(entity: number, publication: number): void {
    const { alive, generation } = this.state;
    if (this.status[entity] !== SHOWN) return;
    this.status[entity] = alive[entity] && generation[entity] === this.generation[entity] ? Op.outOfView : Op.destroyed;
    this.since[entity] = publication;
  }

  copyFrom({ status, since, generation, top }: ShownEntities): void {
    this.top = Math.max(this.top, top);
    this.status.set(status.subarray(0, this.top + 1));
    this.since.set(since.subarray(0, this.top + 1));
    this.generation.set(generation.subarray(0, this.top + 1));
  }
}

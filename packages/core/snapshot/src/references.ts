// Entity numbers and seats are reused, and what a client sends may arrive at any later time. So each reference travels
// with a witness: for an entity, a tick on which the client saw it in that slot; for a player, their member id.
import type { ReferenceKind, WorldState } from '#core/sim';

export const MAX_WITNESS = 2 ** 31 - 1;

/** An entity or a player as a client knows them. */
export interface Reference {
  readonly kind: ReferenceKind;
  /** The room's number; 0 for none. */
  readonly code: number;
  readonly witness: number;
  /** The client has seen this very entity since that tick. 0 for a player. */
  readonly sinceTick: number;
}

export type ReferenceResolver = (code: number, kind: ReferenceKind) => Reference;

/** The reference once a restore has undone the ticks after `forkTick`: what was first seen later may never be. */
export function undoReferenceAfter(reference: Reference, forkTick: number): Reference {
  if (reference.kind === 'playerRef' || reference.witness <= forkTick) return reference;
  return { ...reference, code: reference.sinceTick <= forkTick ? reference.code : 0, witness: forkTick };
}

/** The room's end: it turns a reference into none if its number now stands for something else. */
export class ReferenceChecker {
  /** By player: the member who has the seat, or 0. */
  readonly memberIds: number[];

  constructor(private readonly state: WorldState) {
    this.memberIds = Array.from(state.presence, () => 0);
  }

  /** The simulation clears a reference to an empty slot by itself. A client that knew of no member named only a seat. */
  check(kind: ReferenceKind, code: number, witness: number): number {
    const holds =
      kind === 'entityRef' ? this.state.bornTick[code] <= witness : witness === 0 || this.memberIds[code] === witness;
    return holds ? code : 0;
  }
}

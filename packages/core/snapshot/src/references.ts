// Entity numbers and seats are reused, and what a client sends may arrive at any later time. So each reference travels
// with a witness: for an entity, a tick on which the client saw it in that slot; for a player, their member id.
import type { ReferenceKind, WorldState } from '#core/sim';
import { BIRTH, STAMP } from './entities/format.js';
import type { EntityReplica } from './entities/replica.js';
import type { Interpolator } from './interpolator.js';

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

/** To the entity that `scene` drew under that number, or else to the one in the newest snapshot. */
export function referenceToEntity(entity: number, entities: EntityReplica, scene: Interpolator | undefined): Reference {
  const { newest } = entities;
  const kind = 'entityRef';
  const wordOf = (slot: number, word: number): number =>
    newest.has(slot) ? newest.rows[slot * newest.stride + word] : 0;
  if (!scene?.state.alive[entity]) {
    const code = newest.has(entity) ? entity : 0;
    return { kind, code, witness: wordOf(entity, STAMP), sinceTick: entities.sinceTick(entity) };
  }
  const code = scene.roomSlots[entity];
  const witness = scene.seenTicks[entity];
  const isStillThere = wordOf(code, BIRTH) === scene.key(entity);
  return { kind, code, witness, sinceTick: isStillThere ? Math.min(witness, entities.sinceTick(code)) : witness };
}

/** The reference once a restore has undone the ticks after `forkTick`: what was first seen later may no longer exist. */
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

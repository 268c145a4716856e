import { LockstepClient } from '#core/lockstep';
import type { Layout } from '#core/sim';
import { SnapshotClient } from '#core/snapshot';
import type { ClientSync, SyncContext } from '#core/snapshot';

export type SyncClass = new (context: SyncContext) => ClientSync;

/** A session is given this, and does not choose it, so that a browser can download just the one that its game needs. */
export const syncClassOf = ({ lockstep }: Layout): SyncClass => (lockstep ? LockstepClient : SnapshotClient);

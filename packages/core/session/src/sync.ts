import { LockstepClient } from '#core/lockstep';
import type { Layout } from '#core/sim';
import { SnapshotClient } from '#core/snapshot';
import type { ClientSync, SyncContext } from '#core/snapshot';

export type SyncClass = new (context: SyncContext) => ClientSync;

/** Kept out of `Session`, so that a browser's bundle can load only the class that its game needs. */
export const syncClassOf = ({ lockstep }: Layout): SyncClass => (lockstep ? LockstepClient : SnapshotClient);

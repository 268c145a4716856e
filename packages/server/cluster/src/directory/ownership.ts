// Who may write a room. The highest (epoch, host) owns it, and its end is final.
import type { RoomRecord } from './records.js';

type Owner = Pick<RoomRecord, 'epoch' | 'host'>;

const compareOwners = (a: Owner, b: Owner): number =>
  a.epoch - b.epoch || Number(a.host > b.host) - Number(a.host < b.host);

export const sameOwner = (a: Owner, b: Owner): boolean => compareOwners(a, b) === 0;

/** Whether `record` is a later state of its room than `known`. */
export function supersedes(record: RoomRecord, known: RoomRecord): boolean {
  const ends = Number(!!record.end) - Number(!!known.end);
  return (ends || compareOwners(record, known) || record.revision - known.revision) > 0;
}

/** A claim carries the record as it was read, with a new owner. So it must not undo a change that was stored since. */
export function mayClaim(claim: RoomRecord, stored: RoomRecord): boolean {
  if (stored.end || claim.epoch <= stored.epoch) return false;
  // A create that goes on to a second host has read nothing, and may have a room that nobody has joined.
  return claim.revision >= stored.revision || (claim.revision === 0 && stored.lastMemberId === 0);
}

/** Whoever ended a room may only say so again. An end that `wasStored` may have been told, so nothing outranks it. */
export function mayWrite(record: RoomRecord, stored: RoomRecord, wasStored = false): boolean {
  if (stored.end) return !!record.end && sameOwner(record, stored);
  return wasStored || compareOwners(record, stored) >= 0;
}

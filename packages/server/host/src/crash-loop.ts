// A match that kills its process must not walk through the cluster, nor take the matches beside it to their end. So each
// time that a match is restored without having run for a while, it is tried in less company, and at last alone.
import { ApiError } from '#core/api';
import type { RoomRecord } from '#server/cluster';
import { COMPANY_BY_RESTORE } from './limits.js';
import type { Ending } from './room.js';

const companyAllowed = (restoresInARow: number): number => COMPANY_BY_RESTORE[restoresInARow - 1] ?? Infinity;

/** A room whose start is held runs no ticks, so it was not the cause. */
export const nextRestoreCount = ({ restoresInARow, state, gate }: RoomRecord): number =>
  state === 'waiting' && gate?.waitsFor === 'creator' ? 0 : restoresInARow + 1;

/** How a room ends that must not be restored again. */
export function endOfCrashLoop(record: RoomRecord): Ending | undefined {
  if (nextRestoreCount(record) <= COMPANY_BY_RESTORE.length) return undefined;
  return {
    reason: record.state === 'waiting' ? 'lost' : 'crashed',
    error: `Its process or its thread died soon after each of ${COMPANY_BY_RESTORE.length} restores in a row`,
  };
}

/** Refuses a restore with this count beside matches that have those. The client asks again. */
export function requireCompany(restoresInARow: number, others: readonly number[]): void {
  const limits = [restoresInARow, ...others].map(companyAllowed).filter((limit) => limit < Infinity);
  if (companyAllowed(restoresInARow) === Infinity || limits.length - 1 <= Math.min(...limits)) return;
  throw new ApiError('no_capacity', 'Other matches are being restored first. Try again in a moment.');
}

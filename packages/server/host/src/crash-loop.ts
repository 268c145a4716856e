// A match that kills its process must not go on to kill one host after another, nor end the matches beside it. So each
// time that a match is restored without having run for a while, fewer other suspects may share its host, and at last none.
import { ApiError } from '#core/api';
import type { RoomRecord } from '#server/cluster';
import { SUSPECTS_BY_RESTORE } from './limits.js';
import type { Ending } from './room.js';

const suspectsAllowed = (restoresInARow: number): number => SUSPECTS_BY_RESTORE[restoresInARow - 1] ?? Infinity;

/** A room whose start is held runs no ticks, so it was not the cause. */
export const nextRestoreCount = ({ restoresInARow, state, gate }: RoomRecord): number =>
  state === 'waiting' && gate?.waitsFor === 'creator' ? 0 : restoresInARow + 1;

/** How a room ends that must not be restored again. */
export function endOfCrashLoop(record: RoomRecord): Ending | undefined {
  if (nextRestoreCount(record) <= SUSPECTS_BY_RESTORE.length) return undefined;
  return {
    reason: record.state === 'waiting' ? 'lost' : 'crashed',
    error: `Its process or its thread died soon after each of ${SUSPECTS_BY_RESTORE.length} restores in a row`,
  };
}

/** Refuses a restore that would put too many suspects on this host. `others` has their counts. The client asks again. */
export function requireFewSuspects(restoresInARow: number, others: readonly number[]): void {
  const limits = [restoresInARow, ...others].map(suspectsAllowed).filter((limit) => limit < Infinity);
  if (suspectsAllowed(restoresInARow) === Infinity || limits.length - 1 <= Math.min(...limits)) return;
  throw new ApiError('no_capacity', 'Other matches are being restored first. Try again in a moment.');
}

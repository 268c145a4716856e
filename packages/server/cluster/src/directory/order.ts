import type { RoomRecord } from './records.js';

const TIME_DIGITS = 14;

/** Text that sorts as the time does. */
export const timeKey = (ms: number): string => String(Math.max(0, Math.floor(ms))).padStart(TIME_DIGITS, '0');

/** A room's place in a list. It serves as the cursor too, which stays good when that room has gone. */
export const listKey = (ms: number, id: string): string => `${timeKey(ms)}-${id}`;

export const positionOf = (record: RoomRecord): string => listKey(record.end?.atMs ?? record.createdAtMs, record.id);

// The server gives running totals; charts need the rates between one reading and the next.
import type { Admin, AdminHost, AdminRoom } from 'roomkeep/client';

const PAGE_SIZE = 200;
/** Every reading asks each room for its figures. A larger cluster is for Prometheus to watch. */
export const MAX_ROOMS = 1000;
export const READINGS_KEPT = 90;

export interface RoomRates {
  readonly ticksPerSecond: number;
  /** Milliseconds of each second that are spent in ticks. */
  readonly busyMs: number;
  readonly sentPerSecond: number;
  readonly receivedPerSecond: number;
}

export interface Reading {
  readonly atMs: number;
  readonly directoryUp: boolean;
  readonly hosts: readonly AdminHost[];
  readonly rooms: readonly AdminRoom[];
}

export async function takeReading(admin: Admin): Promise<Reading> {
  const { hosts, directoryUp } = await admin.status();
  const rooms: AdminRoom[] = [];
  let cursor: string | undefined;
  do {
    const page = await admin.rooms({ limit: PAGE_SIZE, cursor });
    rooms.push(...page.rooms);
    cursor = page.next ?? undefined;
  } while (cursor && rooms.length < MAX_ROOMS);
  return { atMs: performance.now(), directoryUp, hosts, rooms };
}

/** By room id. A room that is new, or whose totals began again after a move or a restore, has none. */
export function ratesBetween(before: Reading, after: Reading): Map<string, RoomRates> {
  const seconds = (after.atMs - before.atMs) / 1000;
  const earlier = new Map(before.rooms.map((room) => [room.id, room]));
  const rates = new Map<string, RoomRates>();
  for (const { id, host, stats } of after.rooms) {
    const was = earlier.get(id);
    if (!stats || !was?.stats || was.host !== host || stats.ticks < was.stats.ticks) continue;
    rates.set(id, {
      ticksPerSecond: (stats.ticks - was.stats.ticks) / seconds,
      busyMs: ((stats.tickSeconds - was.stats.tickSeconds) * 1000) / seconds,
      sentPerSecond: (stats.sentBytes - was.stats.sentBytes) / seconds,
      receivedPerSecond: (stats.receivedBytes - was.stats.receivedBytes) / seconds,
    });
  }
  return rates;
}

export function sumOf(all: readonly RoomRates[]): RoomRates {
  const sum = (figure: keyof RoomRates) => all.reduce((total, rates) => total + rates[figure], 0);
  return {
    ticksPerSecond: sum('ticksPerSecond'),
    busyMs: sum('busyMs'),
    sentPerSecond: sum('sentPerSecond'),
    receivedPerSecond: sum('receivedPerSecond'),
  };
}

export const meanTickMs = ({ busyMs, ticksPerSecond }: RoomRates): number =>
  ticksPerSecond ? busyMs / ticksPerSecond : 0;

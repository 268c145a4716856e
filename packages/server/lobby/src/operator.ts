// What the holder of the admin token can do.
import { ApiError, MAX_PAGE_SIZE, type AdminDeliveries, type AdminHosts, type AdminRoom } from '#core/api';
import { OPERATOR, type RoomVerb } from '#core/seats';
import { NotOwnerError, type HostEntry, type RoomRecord } from '#server/cluster';
import type { LobbyManager } from './manager.js';
import { isRefusal } from './refusals.js';
import { toBackEndRoom } from './views.js';

export function listHosts({ pool }: LobbyManager): AdminHosts {
  const open = pool.openHosts();
  const live = pool.hosts().filter((host) => host.live);
  const hosts = live.map((host) => {
    const { id, url, draining, rooms, maxRooms, headroom } = host;
    return { id, address: url, draining, rooms, maxRooms, headroom, drainObstacle: drainObstacle(host, open) };
  });
  return { hosts, directoryUp: pool.isCurrent };
}

export async function describeRoom({ pool }: LobbyManager, record: RoomRecord): Promise<AdminRoom> {
  const { id: roomId, end, asleepUntilMs } = record;
  const host = !end && !asleepUntilMs && pool.isLive(record.host) ? await pool.service(record.host) : undefined;
  const stats = await host?.stats({ roomId }).catch(() => undefined);
  return { ...toBackEndRoom(record), asleep: !!asleepUntilMs && !end, error: end?.error, stats };
}

export async function ask({ locator, log }: LobbyManager, roomId: string, verb: RoomVerb): Promise<RoomRecord> {
  const { room } = await locator.send(await locator.find(roomId), { ...verb, by: OPERATOR });
  log.info({ room: roomId, ...verb }, `An operator asked for a ${verb.type}`);
  return room;
}

/** A world is woken first, so that it ends with a result. One that cannot be woken ends without. */
export async function closeRoom(lobby: LobbyManager, roomId: string): Promise<RoomRecord> {
  const { directory, index, log, pool } = lobby;
  try {
    return await ask(lobby, roomId, { type: 'close' });
  } catch (error) {
    const cannotWake = isRefusal(error, 'unavailable', 'no_capacity', 'internal');
    if (!cannotWake || !(await directory.room(roomId))?.asleepUntilMs) throw error;
    await pool
      .place({}, (host) => host.closeAsleep({ roomId }))
      .catch((refusal: unknown) => {
        // It was woken or ended meanwhile.
        if (!(refusal instanceof NotOwnerError)) throw refusal;
      });
    const record = await directory.room(roomId);
    if (!record?.end) throw error;
    log.info({ room: roomId }, 'An operator closed a room that could not be woken');
    return index.note(record);
  }
}

export async function drainHost({ log, pool }: LobbyManager, hostId: string): Promise<void> {
  const host = await pool.service(hostId);
  if (!host) throw new ApiError('not_found', `There is no host "${hostId}".`);
  await host.drain({});
  log.info({ host: hostId }, 'An operator asked for a drain');
}

export async function listDeliveries({ directory }: LobbyManager): Promise<AdminDeliveries> {
  const [usage, soonest] = await Promise.all([directory.store.usage(), directory.undeliveredResults(MAX_PAGE_SIZE)]);
  const deliveries = soonest.map(({ record: { id, settings, end }, dueMs }) => {
    return { room: id, game: settings.game, endedAt: end!.atMs, nextAttemptAt: dueMs };
  });
  return { total: usage.undelivered, deliveries };
}

export async function retryDeliveries({ directory }: LobbyManager, roomId?: string): Promise<{ retried: number }> {
  if (roomId === undefined) return { retried: await directory.retryResults() };
  if (await directory.scheduleResult(roomId)) return { retried: 1 };
  throw new ApiError('not_found', `No result of a room "${roomId}" waits to be delivered.`);
}

function drainObstacle({ id, rooms, games }: HostEntry, open: readonly HostEntry[]): string | undefined {
  if (rooms === 0) return undefined;
  const others = open.filter((other) => other.id !== id);
  if (others.length === 0) return 'No other host takes rooms.';
  const space = others.reduce((sum, other) => sum + (other.headroom > 0 ? other.maxRooms - other.rooms : 0), 0);
  if (space === 0) return 'No other host has space.';
  if (space < rooms) return `The other hosts have space for only ${space} of its ${rooms} rooms.`;
  const lacking = games.find((game) => !others.some((other) => other.games.some((theirs) => theirs.id === game.id)));
  return lacking && `No other host has the game ${lacking.id}.`;
}

import {
  ApiError,
  MAX_PAGE_SIZE,
  type AdminDeliveries,
  type AdminHost,
  type AdminHosts,
  type AdminRoom,
  type AdminRooms,
  type AdminRoomQuery,
} from '#core/api';
import { OPERATOR, type RoomVerb } from '#core/seats';
import { NotOwnerError, type HostEntry, type RoomRecord } from '#server/cluster';
import type { LobbyContext } from './context.js';
import type { Listing } from './listing.js';
import { isRefusal } from './refusals.js';
import { toBackEndRoom } from './views.js';

/** What the holder of the admin token can do. */
export class Operator {
  constructor(
    private readonly lobby: LobbyContext,
    private readonly listing: Listing,
  ) {}

  hosts(): AdminHosts {
    const { pool } = this.lobby;
    const open = pool.openHosts();
    const live = pool.hosts().filter((host) => host.live);
    return { hosts: live.map((host) => describeHost(host, open)), directoryUp: pool.isCurrent };
  }

  async rooms(query: AdminRoomQuery): Promise<AdminRooms> {
    const { rooms, next } = this.listing.everyRoom(query);
    return { rooms: await Promise.all(rooms.map((record) => this.describe(record))), next };
  }

  async room(roomId: string): Promise<AdminRoom> {
    return this.describe(await this.lobby.locator.current(roomId, 'operator'));
  }

  async ask(roomId: string, verb: RoomVerb): Promise<AdminRoom> {
    const { locator, log } = this.lobby;
    const { room } = await locator.send(await locator.find(roomId), { ...verb, by: OPERATOR });
    log.info({ room: roomId, ...verb }, `An operator asked for a ${verb.type}`);
    return this.describe(room);
  }

  /** A world is woken first, so that it ends with a result. One that cannot be woken ends without. */
  async close(roomId: string): Promise<AdminRoom> {
    const { directory, index, log, pool } = this.lobby;
    try {
      return await this.ask(roomId, { type: 'close' });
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
      return this.describe(index.note(record));
    }
  }

  async drain(hostId: string): Promise<void> {
    const host = await this.lobby.pool.service(hostId);
    if (!host) throw new ApiError('not_found', `There is no host "${hostId}".`);
    await host.drain({});
    this.lobby.log.info({ host: hostId }, 'An operator asked for a drain');
  }

  async deliveries(): Promise<AdminDeliveries> {
    const { directory } = this.lobby;
    const [{ undelivered }, soonest] = await Promise.all([
      directory.usage(),
      directory.undeliveredResults(MAX_PAGE_SIZE),
    ]);
    const deliveries = soonest.map(({ record: { id, settings, end }, dueMs }) => {
      return { room: id, game: settings.game, endedAt: end!.atMs, nextAttemptAt: dueMs };
    });
    return { total: undelivered, deliveries };
  }

  async retryDeliveries(roomId: string | undefined): Promise<{ retried: number }> {
    const { directory } = this.lobby;
    if (roomId === undefined) return { retried: await directory.retryResults() };
    if (await directory.scheduleResult(roomId)) return { retried: 1 };
    throw new ApiError('not_found', `No result of a room "${roomId}" waits to be delivered.`);
  }

  private async describe(record: RoomRecord): Promise<AdminRoom> {
    const host =
      !record.end && !record.asleepUntilMs && this.lobby.pool.isLive(record.host)
        ? await this.lobby.pool.service(record.host)
        : undefined;
    const stats = await host?.stats({ roomId: record.id }).catch(() => undefined);
    return { ...toBackEndRoom(record), asleep: !!record.asleepUntilMs && !record.end, error: record.end?.error, stats };
  }
}

function describeHost(host: HostEntry, open: readonly HostEntry[]): AdminHost {
  const { id, url, draining, rooms, maxRooms, headroom } = host;
  return { id, address: url, draining, rooms, maxRooms, headroom, drainObstacle: drainObstacle(host, open) };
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

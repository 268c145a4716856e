import { ApiError, type AdminHost, type AdminRoom, type AdminRooms, type RoomQuery } from '#core/api';
import { OPERATOR, type RoomVerb } from '#core/seats';
import type { HostEntry, RoomRecord } from '#server/cluster';
import type { LobbyContext } from './context.js';
import type { Listing } from './listing.js';
import { toBackEndRoom } from './views.js';

/** What the holder of the admin token can do. */
export class Operator {
  constructor(
    private readonly lobby: LobbyContext,
    private readonly listing: Listing,
  ) {}

  hosts(): AdminHost[] {
    return this.lobby.pool
      .hosts()
      .filter((host) => host.live)
      .map(describeHost);
  }

  async rooms(query: RoomQuery): Promise<AdminRooms> {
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

  async drain(hostId: string): Promise<void> {
    const host = await this.lobby.pool.service(hostId);
    if (!host) throw new ApiError('not_found', `There is no host "${hostId}".`);
    await host.drain({});
    this.lobby.log.info({ host: hostId }, 'An operator asked for a drain');
  }

  private async describe(record: RoomRecord): Promise<AdminRoom> {
    const host =
      !record.end && this.lobby.pool.isLive(record.host) ? await this.lobby.pool.service(record.host) : undefined;
    const stats = await host?.stats({ roomId: record.id }).catch(() => undefined);
    return { ...toBackEndRoom(record), error: record.end?.error, stats };
  }
}

function describeHost({ id, url, draining, rooms, maxRooms, headroom }: HostEntry): AdminHost {
  return { id, address: url, draining, rooms, maxRooms, headroom };
}

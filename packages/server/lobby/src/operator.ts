import type { Logger } from 'pino';
import { ApiError, type AdminHost, type AdminRoom, type AdminRooms, type RoomQuery } from '#core/api';
import type { HostEntry, HostPool, RoomRecord } from '#server/cluster';
import type { Listing } from './listing.js';
import type { Locator } from './locator.js';
import type { RoomIndex } from './room-index.js';
import { toRoom } from './views.js';

/** What the holder of the admin token can do. */
export class Operator {
  constructor(
    private readonly pool: HostPool,
    private readonly index: RoomIndex,
    private readonly listing: Listing,
    private readonly locator: Locator,
    private readonly log: Logger,
  ) {}

  hosts(): AdminHost[] {
    return this.pool
      .hosts()
      .filter((host) => host.live)
      .map(describeHost);
  }

  async rooms(query: RoomQuery): Promise<AdminRooms> {
    const { rooms, next } = this.listing.everyRoom(query);
    return { rooms: await Promise.all(rooms.map((record) => this.describe(record))), next };
  }

  async room(roomId: string): Promise<AdminRoom> {
    return this.describe(await this.locator.refresh(await this.locator.find(roomId)));
  }

  async kick(roomId: string, seatId: number): Promise<void> {
    await this.locator.callOwner(await this.locator.find(roomId), (host) =>
      host.kick({ roomId, by: 'operator', seatId }),
    );
    this.log.info({ room: roomId, member: seatId }, 'An operator removed a member');
  }

  async close(roomId: string): Promise<AdminRoom> {
    const record = await this.locator.find(roomId);
    const ended = await this.locator.callOwner(record, (host) => host.close({ roomId, by: 'operator' }));
    this.log.info({ room: roomId }, 'An operator closed a room');
    return this.describe(this.index.note(ended));
  }

  async drain(hostId: string): Promise<void> {
    const host = await this.pool.service(hostId);
    if (!host) throw new ApiError('not_found', `There is no host "${hostId}".`);
    await host.drain({});
    this.log.info({ host: hostId }, 'An operator asked for a drain');
  }

  private async describe(record: RoomRecord): Promise<AdminRoom> {
    const host = !record.end && this.pool.isLive(record.host) ? await this.pool.service(record.host) : undefined;
    const stats = await host?.stats({ roomId: record.id }).catch(() => undefined);
    return { ...toRoom(record), error: record.end?.error, stats };
  }
}

function describeHost({ id, url, draining, rooms, maxRooms, headroom }: HostEntry): AdminHost {
  return { id, address: url, draining, rooms, maxRooms, headroom };
}

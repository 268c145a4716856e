import { ApiError } from '#core/api';
import {
  DirectoryError,
  HostUnreachableError,
  NotOwnerError,
  restoreNeeds,
  type Directory,
  type HostPool,
  type HostService,
  type RoomRecord,
} from '#server/cluster';
import { isCreatorKey, sameSecret, seatOf, wasKicked, roomEnded } from '#server/host';
import { hostAway, isRefusal, roomNotFound } from './refusals.js';
import type { RoomIndex } from './room-index.js';

/** What a request shows, to open a private room. */
export interface Access {
  readonly code?: string;
  /** A seat's token or the creator's key. */
  readonly secret?: string;
}

const opens = (record: RoomRecord, { code, secret }: Access) =>
  !record.settings.private ||
  (code !== undefined && sameSecret(code, record.code)) ||
  (secret !== undefined && (seatOf(record, secret) !== undefined || isCreatorKey(record, secret)));

/** Finds rooms, and follows them from host to host. */
export class Locator {
  constructor(
    private readonly directory: Directory,
    private readonly pool: HostPool,
    private readonly index: RoomIndex,
  ) {}

  /** As last heard of. */
  async find(id: string): Promise<RoomRecord> {
    return this.index.get(id) ?? this.found(await this.directory.room(id));
  }

  async findByCode(code: string): Promise<RoomRecord> {
    return this.found(await this.directory.roomByCode(code));
  }

  /** As `find`, but a private room exists only for those who can open it. */
  async open(id: string, access: Access): Promise<RoomRecord> {
    const known = await this.find(id);
    if (opens(known, access)) return known;
    if (!access.secret) throw roomNotFound();
    // The seat may be one that another lobby gave out a moment ago.
    const fresh = await this.refresh(known);
    if (opens(fresh, access)) return fresh;
    throw wasKicked(fresh, access.secret) ? new ApiError('kicked', 'You were removed from this room.') : roomNotFound();
  }

  /** As its host has it now, or else the latest that can be had. */
  async refresh(record: RoomRecord): Promise<RoomRecord> {
    if (record.end || !this.pool.isLive(record.host)) return record;
    try {
      return this.index.note(await this.callOwner(record, (host) => host.room({ roomId: record.id })));
    } catch (error) {
      if (!isRefusal(error, 'unavailable', 'room_ended') && !(error instanceof DirectoryError)) throw error;
      return this.index.get(record.id) ?? record;
    }
  }

  /** Makes a call at the room's host. `orphaned` answers instead if the room lives on and its host does not. */
  async callOwner<T>(
    record: RoomRecord,
    call: (host: HostService) => Promise<T>,
    orphaned: (record: RoomRecord) => Promise<T> = () => Promise.reject(hostAway()),
  ): Promise<T> {
    if (record.end) throw roomEnded();
    try {
      const host = await this.pool.service(record.host);
      if (host) return await call(host);
    } catch (error) {
      if (!(error instanceof NotOwnerError || error instanceof HostUnreachableError)) throw error;
    }
    const fresh = await this.reread(record.id);
    return fresh.end || fresh.host !== record.host ? this.callOwner(fresh, call, orphaned) : orphaned(fresh);
  }

  /** As `atOwner`, but a room whose host is gone is first restored on another, at the wish of this token's seat. */
  callOwnerOrRestore<T>(record: RoomRecord, token: string, call: (host: HostService) => Promise<T>): Promise<T> {
    return this.callOwner(record, call, async (orphan) => {
      try {
        return await this.pool.place(restoreNeeds(orphan), async (heir) => {
          await heir.restore({ roomId: orphan.id, token });
          return call(heir);
        });
      } catch (error) {
        if (!(error instanceof NotOwnerError)) throw error;
        return this.callOwner(await this.reread(orphan.id), call);
      }
    });
  }

  private async reread(id: string): Promise<RoomRecord> {
    return this.found(await this.directory.room(id));
  }

  private async found(record: RoomRecord | undefined): Promise<RoomRecord> {
    if (record) return this.index.note(record);
    if (await this.directory.isSettled()) throw roomNotFound();
    throw new ApiError('unavailable', 'The list of rooms is being rebuilt. Try again in a moment.');
  }
}

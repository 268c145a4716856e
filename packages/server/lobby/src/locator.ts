import { ApiError, roomNotFound } from '#core/api';
import { isWorld, kicked, memberWith, roomEnded, type RoomCommand } from '#core/seats';
import {
  DirectoryError,
  hashSecret,
  HostUnreachableError,
  NotOwnerError,
  restoreNeeds,
  sameSecret,
} from '#server/cluster';
import type { CommandAnswer, Directory, HostPool, HostService, RoomRecord } from '#server/cluster';
import { hostAway, isRefusal } from './refusals.js';
import type { RoomIndex } from './room-index.js';

/** What a request shows, to open a private room. */
export interface RoomAccess {
  readonly code?: string;
  /** A seat's token or the creator's key. */
  readonly secret?: string;
}

function opens(record: RoomRecord, { code, secret }: RoomAccess): boolean {
  if (!record.settings.private || (code !== undefined && sameSecret(code, record.code))) return true;
  if (secret === undefined) return false;
  const hash = hashSecret(secret);
  const hasPlayed = !!record.end && record.departed.some(({ tokenHash }) => tokenHash === hash);
  return hash === record.creatorKeyHash || !!memberWith(record, hash) || hasPlayed;
}

/** Finds rooms, and follows them from host to host. */
export class Locator {
  /** By room. All its players ask at once, and each would otherwise set another host to work. */
  private readonly restores = new Map<string, Promise<void>>();

  constructor(
    private readonly directory: Directory,
    private readonly pool: HostPool,
    private readonly index: RoomIndex,
  ) {}

  /** The room as this lobby last saw it. */
  async find(id: string): Promise<RoomRecord> {
    return this.index.get(id) ?? this.reread(id);
  }

  async findByCode(code: string): Promise<RoomRecord> {
    const record = await this.found(await this.directory.roomByCode(code));
    // Its code follows from its key, which is no secret.
    if (record.settings.key !== undefined) throw roomNotFound();
    return record;
  }

  /** As `find`, but a private room exists only for those who can open it. */
  async open(id: string, access: RoomAccess | 'operator'): Promise<RoomRecord> {
    const known = await this.find(id);
    if (access === 'operator' || opens(known, access)) return known;
    if (!access.secret) throw roomNotFound();
    // The seat may be one that another lobby gave out a moment ago.
    const fresh = await this.refresh(known);
    if (opens(fresh, access)) return fresh;
    const hash = hashSecret(access.secret);
    throw fresh.kicked.some(({ tokenHash }) => tokenHash === hash) ? kicked() : roomNotFound();
  }

  /** As `open`, and as its host has it now. */
  async current(id: string, access: RoomAccess | 'operator'): Promise<RoomRecord> {
    return this.refresh(await this.open(id, access));
  }

  async ended(id: string, access: RoomAccess | 'operator'): Promise<RoomRecord> {
    const record = await this.current(id, access);
    if (!record.end) throw new ApiError('room_not_ended', 'This match has not ended yet.');
    return record;
  }

  /**
   * Gives a command to the room's host. A room whose host is gone is restored if it is a world, or the command is a
   * member's. `isWanted` is asked last, since the caller may give up during a restore.
   */
  async send(record: RoomRecord, command: RoomCommand, isWanted = () => true): Promise<CommandAnswer> {
    const roomId = record.id;
    const answer = await this.callOwnerOrRestore(
      record,
      (host) => (isWanted() ? host.command({ roomId, command }) : Promise.reject(hostAway())),
      (orphan) => isWorld(orphan) || ('by' in command && !!memberWith(orphan, command.by)),
    );
    this.index.note(answer.room);
    return answer;
  }

  /** As `callOwner`, but a room that sleeps is first woken, and one whose host is gone is restored on another. */
  callOwnerOrRestore<T>(
    record: RoomRecord,
    call: (host: HostService) => Promise<T>,
    mayRestore: (orphan: RoomRecord) => boolean = () => true,
  ): Promise<T> {
    return this.callOwner(record, call, async (orphan) => {
      if (!orphan.asleepUntilMs && !mayRestore(orphan)) throw hostAway();
      if (!this.restores.has(orphan.id)) this.restores.set(orphan.id, this.restore(orphan));
      await this.restores.get(orphan.id);
      return this.callOwner(await this.reread(orphan.id), call);
    });
  }

  /** Makes a call at the room's host. `orphaned` answers instead if the room lives on and no host runs it. */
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
    const hasMoved = fresh.host !== record.host || fresh.epoch > record.epoch;
    return fresh.end || hasMoved ? this.callOwner(fresh, call, orphaned) : orphaned(fresh);
  }

  /** Resolves once some host has the room. */
  private async restore(orphan: RoomRecord): Promise<void> {
    try {
      await this.pool.place(restoreNeeds(orphan), (host) => host.restore({ roomId: orphan.id }));
    } catch (error) {
      if (!(error instanceof NotOwnerError)) throw error;
    } finally {
      this.restores.delete(orphan.id);
    }
  }

  /** As its host has it now, or else the latest that can be had. */
  private async refresh(record: RoomRecord): Promise<RoomRecord> {
    if (record.end || !this.pool.canReach(record)) return record;
    try {
      return this.index.note(await this.callOwner(record, (host) => host.room({ roomId: record.id })));
    } catch (error) {
      if (!isRefusal(error, 'unavailable', 'room_ended') && !(error instanceof DirectoryError)) throw error;
      return this.index.get(record.id) ?? record;
    }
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

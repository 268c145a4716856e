import { randomInt } from 'node:crypto';
import type { Grant, HostPool, JoinRequest, RoomRecord, RoomSettings } from '#server/cluster';
import type { Catalog } from './catalog.js';
import type { CreateAttempt, HookRunner, Player } from './hooks.js';
import { AT_ONCE_WHEN_BUSY, TICK_RATE_OF_ONE_ROOM } from './limits.js';
import type { Locator } from './locator.js';
import type { Claim, Quotas } from './quotas.js';
import type { RoomIndex } from './room-index.js';
import { toRoom } from './views.js';

export interface Caller extends Player {
  /** As the limits count it. */
  readonly address: string;
  /** Whether the connection has closed, so that no answer can reach them. */
  isGone(): boolean;
  /** Rejects if the address has created too many rooms lately. */
  countCreate(): Promise<void>;
}

/** No vowels, so no words, and none of 0, O, 1, I and L, which are misread. */
const ALPHABET = '23456789BCDFGHJKMNPQRSTVWXZ';
/** With a thousand private rooms open, an address that guesses as fast as it may finds one in about three years. */
const CODE_LENGTH = 8;
const ID_LENGTH = 14;

const randomText = (length: number) => Array.from({ length }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');

/** Every room is made here and every seat given here, whichever request it was for: hooks and quotas hold for all. */
export class Seating {
  /** Seats being asked for, by room. */
  private readonly pending = new Map<string, number>();

  constructor(
    private readonly catalog: Catalog,
    private readonly pool: HostPool,
    private readonly index: RoomIndex,
    private readonly locator: Locator,
    private readonly hookRunner: HookRunner,
    private readonly quotas: Quotas,
  ) {}

  /** The start waits a while for `expectedPlayers` to connect. */
  async create(
    settings: RoomSettings,
    cause: CreateAttempt['cause'],
    { address, identity, countCreate }: Caller,
    expectedPlayers?: number,
  ): Promise<{ room: RoomRecord; creatorKey: string }> {
    const { game, name, options } = settings;
    await countCreate();
    await this.hookRunner.checkCreate({ cause, identity, game, name, private: settings.private, options });

    const { tickRate } = this.catalog.get(game).layout;
    const weight = Math.min(Math.ceil(tickRate / TICK_RATE_OF_ONE_ROOM), AT_ONCE_WHEN_BUSY.rooms);
    const claim = this.quotas.take('rooms', address, weight);
    const id = randomText(ID_LENGTH).toLowerCase();
    const code = randomText(CODE_LENGTH);
    try {
      const created = await this.pool.place({ game }, (host, epoch) =>
        host.create({ id, code, epoch, settings, expectedPlayers }),
      );
      this.index.note(created.room);
      claim.stillHeld = () => this.running(id) !== undefined;
      return created;
    } catch (error) {
      claim.release();
      throw error;
    }
  }

  pendingSeats(roomId: string): number {
    return this.pending.get(roomId) ?? 0;
  }

  async seat(record: RoomRecord, request: Omit<JoinRequest, 'roomId'>, caller: Caller): Promise<Grant[]> {
    const { party, spectator = false } = request;
    const roomId = record.id;
    const room = toRoom(record);
    await Promise.all(
      party.map(({ name, identity }) => this.hookRunner.checkJoin({ room, name, identity, spectator })),
    );

    const claims: Claim[] = [];
    const seats = spectator ? 0 : party.length;
    this.addPending(roomId, seats);
    try {
      while (claims.length < party.length) claims.push(this.quotas.take('seats', caller.address));
      const grants = await this.locator.callOwner(record, (host) => host.join({ ...request, roomId }));
      this.index.note(grants[0].room);
      grants.forEach(({ seatId }, place) => {
        claims[place].stillHeld = () => this.running(roomId)?.seats.some(({ id }) => id === seatId) ?? false;
      });
      if (caller.isGone()) await Promise.allSettled(grants.map((grant) => this.giveBack(grant)));
      return grants;
    } catch (error) {
      for (const claim of claims) claim.release();
      throw error;
    } finally {
      this.addPending(roomId, -seats);
    }
  }

  private giveBack({ room, token }: Grant): Promise<void> {
    return this.locator.callOwner(room, (host) => host.leave({ roomId: room.id, token }));
  }

  private addPending(roomId: string, seats: number): void {
    const total = this.pendingSeats(roomId) + seats;
    if (total === 0) this.pending.delete(roomId);
    else this.pending.set(roomId, total);
  }

  private running(id: string): RoomRecord | undefined {
    const record = this.index.get(id);
    return record && !record.end && this.pool.isLive(record.host) ? record : undefined;
  }
}

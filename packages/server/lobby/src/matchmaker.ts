import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError } from '#core/api';
import type { Grant, HostPool, Joiner, RoomRecord, RoomSettings, SeatRecord } from '#server/cluster';
import { MATCHMAKING_POLL_MS, MATCHMAKING_TIMEOUT_MS, MAX_QUICK_JOIN_DENIALS } from './limits.js';
import type { Listing } from './listing.js';
import { isRefusal } from './refusals.js';
import type { RoomCreationLock } from './creation-lock.js';
import type { RoomIndex } from './room-index.js';
import type { Caller, Seating } from './seating.js';
import { freeSeats } from './views.js';

/** Refusals that another room might not give. */
const OF_ONE_ROOM = ['room_full', 'not_joinable', 'room_ended', 'room_not_found', 'kicked', 'already_seated'] as const;

/** Seats those who named no room. */
export class Matchmaker {
  constructor(
    private readonly pool: HostPool,
    private readonly index: RoomIndex,
    private readonly listing: Listing,
    private readonly creationLock: RoomCreationLock,
    private readonly seating: Seating,
  ) {}

  /** In the fullest open room that has the values of `settings` for the `required` options, or else in a new one. */
  quickJoin(settings: RoomSettings, required: string[], party: Joiner[], caller: Caller): Promise<Grant[]> {
    const { game, options } = settings;
    const refusedRooms = new Set<string>();
    const silentHosts = new Set<string>();
    let denials = 0;

    const suits = (record: RoomRecord) =>
      record.settings.game === game &&
      required.every((name) => record.settings.options[name] === options[name]) &&
      this.listing.isListed(record) &&
      record.settings.passwordHash === undefined &&
      // Where a game hides things, a spectator could tell a player what they see.
      (settings.allowSpectators || !record.settings.allowSpectators) &&
      !record.startHeld &&
      freeSeats(record) >= party.length &&
      !refusedRooms.has(record.id) &&
      !silentHosts.has(record.host);
    const meeting = {
      key: `quick-join:${game}:${JSON.stringify(options)}`,
      suits,
      create: async () => (await this.seating.create(settings, 'quick-join', caller)).room,
    };

    return keepTrying(caller, async () => {
      const record = this.fullest(suits, party.length) ?? (await this.creationLock.meet(meeting));
      if (!record || !suits(record) || this.unspokenFor(record) < party.length) return undefined;
      try {
        return await this.seating.seat(record, { party }, caller);
      } catch (error) {
        // If a hook refuses an empty room, it would refuse a new one too.
        const deniedHere =
          isRefusal(error, 'forbidden') && record.seats.length > 0 && ++denials < MAX_QUICK_JOIN_DENIALS;
        if (isRefusal(error, 'unavailable')) silentHosts.add(record.host);
        else if (!deniedHere && !isRefusal(error, ...OF_ONE_ROOM)) throw error;
        refusedRooms.add(record.id);
        return undefined;
      }
    });
  }

  /** In the one room that follows this ended one. Its match waits for those who played to the end. */
  playAgain(ended: RoomRecord, seat: SeatRecord, caller: Caller): Promise<Grant[]> {
    const { name, identity, creator, player } = seat;
    const group = ended.seats.filter((other) => other.player !== 0 && other.status === 'connected');
    const meeting = {
      key: `play-again:${ended.id}`,
      suits: (record: RoomRecord) => !record.end && this.pool.isLive(record.host),
      create: async () =>
        (await this.seating.create(ended.settings, 'play-again', { ...caller, identity }, group.length)).room,
    };
    const request = { party: [{ name, identity, creator }], spectator: player === 0, invited: true };

    return keepTrying(caller, async () => {
      const record = await this.creationLock.meet(meeting);
      return record && this.seating.seat(record, request, caller);
    });
  }

  private fullest(suits: (record: RoomRecord) => boolean, seats: number): RoomRecord | undefined {
    let best: RoomRecord | undefined;
    let bestFree = Infinity;
    for (const record of this.index.all()) {
      const free = suits(record) ? this.unspokenFor(record) : 0;
      if (free >= seats && free <= bestFree) [best, bestFree] = [record, free];
    }
    return best;
  }

  private unspokenFor(record: RoomRecord): number {
    return freeSeats(record) - this.seating.pendingSeats(record.id);
  }
}

async function keepTrying(caller: Caller, attempt: () => Promise<Grant[] | undefined>): Promise<Grant[]> {
  const deadline = performance.now() + MATCHMAKING_TIMEOUT_MS;
  while (performance.now() < deadline && !caller.isGone()) {
    const grants = await attempt();
    if (grants) return grants;
    await sleep(MATCHMAKING_POLL_MS);
  }
  throw new ApiError('unavailable', 'No seat could be found in time. Try again.');
}

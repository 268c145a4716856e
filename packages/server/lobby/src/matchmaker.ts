import { ApiError, type QuickJoinRequest } from '#core/api';
import { freeSeats, memberWith, isConnected, isPlayer, peopleIn, type Joiner } from '#core/seats';
import { hashSecret, KeyedMutex, sleep, type CommandAnswer, type RoomRecord, type RoomSettings } from '#server/cluster';
import type { Caller, LobbyContext } from './context.js';
import { RoomCreationLock } from './creation-lock.js';
import type { KeyedRooms } from './keyed-rooms.js';
import { MATCHMAKING_POLL_MS, MATCHMAKING_TIMEOUT_MS, MAX_QUICK_JOIN_DENIALS, MAX_ROOMS_EXAMINED } from './limits.js';
import type { Listing } from './listing.js';
import { isRefusal, seatExpired } from './refusals.js';
import { ListName } from './room-lists.js';
import type { Grant, RoomPlan, Seating } from './seating.js';

/** Refusals that another room might not give. */
const OF_ONE_ROOM = ['room_full', 'not_joinable', 'room_ended', 'room_not_found', 'kicked', 'already_seated'] as const;

type Wanted = Pick<QuickJoinRequest, 'game' | 'options' | 'key'>;

/** Seats those who named no room. */
export class Matchmaker {
  private readonly creationLock: RoomCreationLock;
  /** By identity, so that the second of two overlapping quick joins finds the seat that the first took. */
  private readonly quickJoins = new KeyedMutex();

  constructor(
    private readonly lobby: LobbyContext,
    private readonly listing: Listing,
    private readonly seating: Seating,
    private readonly keyedRooms: KeyedRooms,
  ) {
    this.creationLock = new RoomCreationLock(lobby);
  }

  /**
   * In the room with the key, if there is a key. Otherwise in the room where the caller is already, or the fullest open
   * one that has these options, or else a new one.
   */
  quickJoin(request: Wanted, party: Joiner[], caller: Caller): Promise<CommandAnswer> {
    const seat = () => this.findSeats(request, party, caller);
    return caller.identity === undefined ? seat() : this.quickJoins.run(caller.identity, seat);
  }

  private async findSeats(request: Wanted, party: Joiner[], caller: Caller): Promise<CommandAnswer> {
    const { game } = request;
    const { maxPlayers } = this.lobby.catalog.get(game).layout;
    if (party.length > maxPlayers) throw new ApiError('bad_request', `party: this game has only ${maxPlayers} seats`);
    const identities = party.flatMap((applicant) => applicant.identity ?? []);
    if (new Set(identities).size < identities.length)
      throw new ApiError('bad_request', 'party: a player is in it twice');

    const settings = { ...(await this.lobby.catalog.settings({ game, options: request.options })), fillWithBots: true };
    if (request.key !== undefined) return this.joinByKey(request.key, settings, party, caller);
    const { options } = settings;
    const seatsHeld = (record: RoomRecord) =>
      peopleIn(record).filter((member) => identities.includes(member.identity!)).length;
    const refusedRooms = new Set<string>();
    const silentHosts = new Set<string>();
    let denials = 0;

    const suits = (record: RoomRecord) =>
      record.settings.game === game &&
      Object.keys(options).every((option) => record.settings.options[option] === options[option]) &&
      this.listing.isListed(record) &&
      record.settings.passwordHash === undefined &&
      // Where a game hides things, a spectator could tell a player what they see.
      (settings.allowSpectators || !record.settings.allowSpectators) &&
      !record.gate &&
      freeSeats(record) + seatsHeld(record) >= party.length &&
      !refusedRooms.has(record.id) &&
      !silentHosts.has(record.host);
    const wanted = {
      key: `quick-join:${game}:${JSON.stringify(options)}`,
      suits,
      create: () => this.seating.open({ settings }, 'quick-join', caller),
    };

    return this.keepTrying(caller, async () => {
      const own = identities
        .flatMap((identity) => this.lobby.index.lists.oldestFirst(ListName.seated(identity)))
        .findLast(suits);
      const record =
        own ?? this.fullest(settings, suits, party.length) ?? (await this.creationLock.findOrCreate(wanted));
      if (!record || !suits(record) || (!own && this.unclaimedSeats(record) < party.length)) return undefined;
      try {
        return await this.seating.seat(record, { party }, caller);
      } catch (error) {
        // If a hook refuses an empty room, it would refuse a new one too.
        const deniedHere =
          isRefusal(error, 'forbidden') && record.members.length > 0 && ++denials < MAX_QUICK_JOIN_DENIALS;
        if (isRefusal(error, 'unavailable')) silentHosts.add(record.host);
        else if (!deniedHere && !isRefusal(error, ...OF_ONE_ROOM)) throw error;
        refusedRooms.add(record.id);
        return undefined;
      }
    });
  }

  /** In the one room that follows this ended one. `caller` must have signed in afresh. */
  async playAgain(roomId: string, token: string, caller: Caller): Promise<Grant> {
    const { locator, pool } = this.lobby;
    const ended = await locator.ended(roomId, { secret: token });
    const member = memberWith(ended, hashSecret(token));
    if (!member) throw seatExpired();
    if (member.identity !== undefined && member.identity !== caller.identity) {
      throw new ApiError('unauthorized', 'Sign in as the player who had this seat.');
    }
    const { name, guest, creator: hasKey } = member;
    const { key } = ended.settings;
    if (key !== undefined && !ended.settings.reservedOnly) {
      const settings = await this.lobby.catalog.settingsAgain(ended);
      const applicant = { name, identity: caller.identity, guest };
      return (await this.seating.grant([applicant], (party) => this.joinByKey(key, settings, party, caller)))[0];
    }
    if (key !== undefined || this.needsGivenArrivals(ended))
      throw new ApiError('not_joinable', "Only the game's back end can make this room again.");
    const wanted = {
      key: `play-again:${ended.code}`,
      suits: (record: RoomRecord) => !record.end && pool.canReach(record),
      create: async () => this.seating.open(await this.rematchOf(ended), 'play-again', caller),
    };

    const [grant] = await this.seating.grant([{ name, identity: caller.identity, guest, hasKey }], ([joiner]) =>
      this.keepTrying(caller, async () => {
        const record = await this.creationLock.findOrCreate(wanted);
        const party = [{ ...joiner, invitation: record?.follows === ended.id ? member.id : undefined }];
        return record && this.seating.seat(record, { party, spectator: !isPlayer(member), reserved: true }, caller);
      }),
    );
    return grant;
  }

  /** Whether a back end made the room, and is its only source of arrivals. A rematch would give everyone the defaults. */
  private needsGivenArrivals({ settings, follows }: RoomRecord): boolean {
    const { catalog, hooks } = this.lobby;
    const isBackEnds = !!settings.reservedOnly && !settings.queue && follows === undefined;
    return isBackEnds && !hooks.loadPlayer && catalog.get(settings.game).layout.arrival.fields.length > 0;
  }

  private joinByKey(key: string, settings: RoomSettings, party: Joiner[], caller: Caller): Promise<CommandAnswer> {
    return this.keepTrying(caller, async () => {
      const record = await this.keyedRooms.findOrCreate(key, { settings }, 'quick-join', caller);
      try {
        return await this.seating.seat(record, { party }, caller);
      } catch (error) {
        // The key then goes to a new room.
        if (!isRefusal(error, 'room_ended')) throw error;
        return undefined;
      }
    });
  }

  /** A room with the same link, key and bans, which keeps seats for those who played to the end. */
  private async rematchOf(ended: RoomRecord): Promise<RoomPlan> {
    // The group may have played again already. If that room's host is gone, it still has the code.
    const latest = (await this.lobby.directory.roomByCode(ended.code)) ?? ended;
    const last = latest.end ? latest : ended;
    const { creatorKeyHash, creator, kicked } = last;
    // A rematch is among friends, so it is not rated.
    const settings = { ...(await this.lobby.catalog.settingsAgain(last)), queue: undefined };
    const group = peopleIn(last).filter((member) => isConnected(member) || member.creator);
    // A back end that held the first room's start does not know of this one.
    const isHeld = settings.holdStart && creator !== undefined;
    return {
      ...(latest.end && { code: last.code }),
      follows: last.id,
      settings,
      creatorKeyHash,
      creator,
      kicked,
      bots: settings.fillWithBots ? undefined : last.members.filter(({ bot }) => bot).length,
      invitations: group.map(({ id, team, creator }) => ({ id, team, creator })),
      gate: isHeld ? { waitsFor: 'creator' } : { waitsFor: 'group', sinceMs: 0 },
    };
  }

  /** Of those that are equally full, the oldest. */
  private fullest(
    settings: RoomSettings,
    suits: (record: RoomRecord) => boolean,
    seats: number,
  ): RoomRecord | undefined {
    const { maxPlayers } = this.lobby.catalog.get(settings.game).layout;
    let examined = 0;
    for (let free = seats; free <= maxPlayers; free++) {
      for (const record of this.lobby.index.lists.oldestFirst(ListName.quickJoin(settings, free))) {
        if (suits(record) && this.unclaimedSeats(record) >= seats) return record;
        if (++examined === MAX_ROOMS_EXAMINED) return undefined;
      }
    }
    return undefined;
  }

  private unclaimedSeats(record: RoomRecord): number {
    return freeSeats(record) - this.seating.pendingSeats(record.id);
  }

  private async keepTrying(caller: Caller, attempt: () => Promise<CommandAnswer | undefined>): Promise<CommandAnswer> {
    const { clock } = this.lobby;
    const deadlineMs = clock.nowMs() + MATCHMAKING_TIMEOUT_MS;
    while (clock.nowMs() < deadlineMs && !caller.isGone()) {
      const answer = await attempt();
      if (answer) return answer;
      await sleep(clock, MATCHMAKING_POLL_MS);
    }
    throw new ApiError('unavailable', 'No seat could be found in time. Try again.');
  }
}

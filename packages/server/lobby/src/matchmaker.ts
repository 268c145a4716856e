import { ApiError, type QuickJoinRequest, type Seat } from '#core/api';
import { freeSeats, memberWith, isConnected, isPlayer, peopleIn, type Joiner } from '#core/seats';
import { hashSecret, KeyedMutex, type CommandAnswer, type RoomRecord, type RoomSettings } from '#server/cluster';
import { keepTrying } from './creation-lock.js';
import { roomWithKey } from './keyed-rooms.js';
import { MAX_QUICK_JOIN_DENIALS, MAX_ROOMS_EXAMINED } from './limits.js';
import type { LobbyManager } from './manager.js';
import { ignoring, isRefusal, seatExpired } from './refusals.js';
import { ListName } from './room-lists.js';
import type { Caller, RoomPlan } from './seating.js';

/** Refusals that another room might not give. */
const OF_ONE_ROOM = ['room_full', 'not_joinable', 'room_ended', 'room_not_found', 'kicked', 'already_seated'] as const;

type Wanted = Pick<QuickJoinRequest, 'game' | 'options' | 'key'>;

/** Seats those who named no room. */
export class Matchmaker {
  /** By identity, so that the second of two overlapping quick joins finds the seat that the first took. */
  private readonly quickJoins = new KeyedMutex();

  constructor(private readonly lobby: LobbyManager) {}

  /**
   * In the room with the key, if there is a key. Otherwise in the room where the caller is already, or the fullest open
   * one that has these options, or else a new one.
   */
  quickJoin(request: Wanted, party: Joiner[], caller: Caller): Promise<CommandAnswer> {
    const seat = () => this.findSeats(request, party, caller);
    return caller.identity === undefined ? seat() : this.quickJoins.run(caller.identity, seat);
  }

  private async findSeats(request: Wanted, party: Joiner[], caller: Caller): Promise<CommandAnswer> {
    const { catalog, clock, creationLock, index, listing, seating } = this.lobby;
    const { game } = request;
    const { maxPlayers } = catalog.get(game).layout;
    if (party.length > maxPlayers) throw new ApiError('bad_request', `party: this game has only ${maxPlayers} seats`);
    const identities = party.flatMap((joiner) => joiner.identity ?? []);
    if (new Set(identities).size < identities.length)
      throw new ApiError('bad_request', 'party: a player is in it twice');

    const settings = { ...(await catalog.settings({ game, options: request.options })), fillWithBots: true };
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
      listing.isListed(record) &&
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
      create: () => seating.open({ cause: 'quick-join', settings }, caller),
    };

    return keepTrying(clock, caller, async () => {
      const own = identities.flatMap((identity) => index.lists.oldestFirst(ListName.seated(identity))).findLast(suits);
      const record = own ?? this.fullest(settings, suits, party.length) ?? (await creationLock.findOrCreate(wanted));
      if (!record || !suits(record) || (!own && this.unclaimedSeats(record) < party.length)) return undefined;
      let screened;
      try {
        screened = await seating.screen(record, { party });
        return await seating.admit(record, screened, caller);
      } catch (error) {
        // If a hook refuses an empty room, it would refuse a new one too.
        const deniedHere =
          isRefusal(error, 'forbidden') && record.members.length > 0 && ++denials < MAX_QUICK_JOIN_DENIALS;
        // A back end that is slow would be as slow for any room.
        if (screened && isRefusal(error, 'unavailable')) silentHosts.add(record.host);
        else if (!deniedHere && !isRefusal(error, ...OF_ONE_ROOM)) throw error;
        refusedRooms.add(record.id);
        return undefined;
      }
    });
  }

  /** In the one room that follows this ended one. `caller` must have signed in afresh. */
  async playAgain(roomId: string, token: string, caller: Caller): Promise<Seat> {
    const { catalog, clock, creationLock, locator, pool, seating } = this.lobby;
    const ended = await locator.ended(roomId, { secret: token });
    const member = memberWith(ended, hashSecret(token));
    if (!member) throw seatExpired();
    if (member.identity !== undefined && member.identity !== caller.identity) {
      throw new ApiError('unauthorized', 'Sign in as the player who had this seat.');
    }
    const joiner = { name: member.name, identity: caller.identity, guest: member.guest };
    const { key } = ended.settings;
    if (key !== undefined && !ended.settings.reservedOnly) {
      const settings = await catalog.settingsAgain(ended);
      return (await seating.grant([joiner], caller, (party) => this.joinByKey(key, settings, party, caller)))[0];
    }
    if (key !== undefined || this.needsGivenArrivals(ended))
      throw new ApiError('not_joinable', "Only the game's back end can make this room again.");
    const wanted = {
      key: `play-again:${ended.code}`,
      suits: (record: RoomRecord) => !record.end && pool.canReach(record),
      create: async () => seating.open(await this.rematchOf(ended), caller),
    };

    const [seat] = await seating.grant([{ ...joiner, hasKey: member.creator }], caller, ([one]) =>
      keepTrying(clock, caller, async () => {
        const record = await creationLock.findOrCreate(wanted);
        const party = [{ ...one, invitation: record?.follows === ended.id ? member.id : undefined }];
        return record && seating.seat(record, { party, spectator: !isPlayer(member), reserved: true }, caller);
      }),
    );
    return seat;
  }

  /** Whether a back end made the room, and is its only source of arrivals. A rematch would give everyone the defaults. */
  private needsGivenArrivals({ settings, follows }: RoomRecord): boolean {
    const { catalog, hooks } = this.lobby;
    const isBackEnds = !!settings.reservedOnly && !settings.queue && follows === undefined;
    return isBackEnds && !hooks.loadPlayer && catalog.get(settings.game).layout.arrival.fields.length > 0;
  }

  private joinByKey(key: string, settings: RoomSettings, party: Joiner[], caller: Caller): Promise<CommandAnswer> {
    return keepTrying(this.lobby.clock, caller, async () => {
      const record = await roomWithKey(this.lobby, key, { cause: 'quick-join', settings }, caller);
      // If it has ended, the key goes to a new room.
      return record && this.lobby.seating.seat(record, { party }, caller).catch(ignoring('room_ended'));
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
      cause: 'play-again',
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
    return freeSeats(record) - this.lobby.seating.pendingSeats(record.id);
  }
}

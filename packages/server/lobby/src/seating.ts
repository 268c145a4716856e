import { ApiError, type CreatedRoom, type CreateRequest, type JoinRequest } from '#core/api';
import { memberWith, OPERATOR, peopleIn, roomEnded, type JoinCommand, type Joiner, type RoomVerb } from '#core/seats';
import { hashSecret, newSecret } from '#server/cluster';
import type { CommandAnswer, NewRoom, RoomRecord } from '#server/cluster';
import type { Caller, LobbyContext } from './context.js';
import type { CreateAttempt } from './hooks.js';
import { AT_ONCE_WHEN_BUSY, TICK_RATE_OF_ONE_ROOM } from './limits.js';
import { requirePassword } from './passwords.js';
import type { Claim } from './quotas.js';
import { isRefusal } from './refusals.js';
import { toBackEndRoom, toRoom } from './views.js';

/** A seat, as its holder is told of it. */
export interface Grant extends Omit<CommandAnswer, 'tickets'> {
  readonly token: string;
  readonly ticket: string;
}

/** Somebody to be seated, before a token is drawn for them. */
export type Applicant = Omit<Joiner, 'tokenHash'>;

export type RoomPlan = Pick<NewRoom, 'settings'> & Partial<NewRoom> & { readonly bots?: number };

/** No vowels, so no words, and none of 0, O, 1, I and L, which are misread. */
const ALPHABET = '23456789BCDFGHJKMNPQRSTVWXZ';
/** With a thousand private rooms open, an address that guesses as fast as it may finds one in about three years. */
const CODE_LENGTH = 8;
const ID_LENGTH = 14;

/** Every room is made here and every seat given here, whichever request it was for: hooks and quotas hold for all. */
export class Seating {
  /** Seats being asked for, by room. */
  private readonly pending = new Map<string, number>();

  constructor(private readonly lobby: LobbyContext) {}

  async create(request: CreateRequest, caller: Caller): Promise<CreatedRoom> {
    const { catalog, locator, randomBytes } = this.lobby;
    const settings = await catalog.settings(request);
    const { bots = 0 } = request;
    const { layout } = catalog.get(request.game);
    if (bots > 0 && !layout.bots) throw new ApiError('bad_request', 'bots: this game has none');
    if (bots >= layout.maxPlayers)
      throw new ApiError('bad_request', `bots: at most ${layout.maxPlayers - 1}, to leave a seat`);
    const creatorKey = newSecret(randomBytes);
    const gate = settings.holdStart ? ({ waitsFor: 'creator' } as const) : undefined;
    const room = await this.open({ settings, gate, creatorKeyHash: hashSecret(creatorKey), bots }, 'create', caller);
    if (caller.isGone()) await locator.send(room, { type: 'close', by: OPERATOR });
    return { room: toRoom(room), code: room.code, creatorKey };
  }

  async join(roomId: string, request: JoinRequest, caller: Caller): Promise<Grant> {
    const { name, password, code, creatorKey, spectator } = request;
    const record = await this.lobby.locator.open(roomId, { code, secret: creatorKey });
    if (record.end) throw roomEnded();
    const hasKey = creatorKey !== undefined && hashSecret(creatorKey) === record.creatorKeyHash;
    if (!hasKey) await requirePassword(record.settings.passwordHash, password);
    const { identity, guest } = caller;
    const applicant = { name, identity, guest, hasKey };
    const [grant] = await this.grant([applicant], (party) => this.seat(record, { party, spectator }, caller));
    return grant;
  }

  async rejoin(roomId: string, token: string, caller: Caller): Promise<Grant> {
    // A ticket that nobody waits for would void the one that the client has asked for since.
    const { tickets, ...answer } = await this.ask(roomId, token, { type: 'rejoin' }, () => !caller.isGone());
    return { ...answer, token, ticket: tickets[0] };
  }

  /** `secret` is a seat's token or the creator's key. */
  async ask(roomId: string, secret: string, verb: RoomVerb, isWanted?: () => boolean): Promise<CommandAnswer> {
    const { locator } = this.lobby;
    return locator.send(await locator.open(roomId, { secret }), { ...verb, by: hashSecret(secret) }, isWanted);
  }

  async addBot(roomId: string, secret: string, team: number | undefined, { address }: Caller): Promise<void> {
    const claim = this.lobby.quotas.take('seats', address);
    try {
      const botId = (await this.ask(roomId, secret, { type: 'addBot', team })).room.lastMemberId;
      claim.stillHeld = () => !!this.inUse(roomId)?.members.some(({ id }) => id === botId);
    } catch (error) {
      claim.release();
      throw error;
    }
  }

  /** Makes a room. One without a key has no creator. Its bots count as seats of the caller's address. */
  async open(
    { bots, ...wanted }: RoomPlan,
    cause: CreateAttempt['cause'],
    { address, identity, countCreate }: Caller,
  ): Promise<RoomRecord> {
    const { catalog, hookRunner, index, locator, pool, quotas } = this.lobby;
    const { game, name, options, key, private: isPrivate } = wanted.settings;
    await countCreate();
    if (address !== undefined)
      await hookRunner.checkCreate({ cause, identity, game, name, key, private: isPrivate, options });

    const { layout } = catalog.get(game);
    const weight = Math.min(Math.ceil(layout.tickRate / TICK_RATE_OF_ONE_ROOM), AT_ONCE_WHEN_BUSY.rooms);
    const claims = [quotas.take('rooms', address, weight)];
    const fillTo = wanted.settings.fillWithBots ? (layout.bots?.fillTo ?? 0) : 0;
    const botsIn = (room: RoomRecord) =>
      Math.max(room.members.filter(({ bot }) => bot).length, fillTo - peopleIn(room).length);
    const id = this.randomText(ID_LENGTH).toLowerCase();
    const room = { id, code: this.randomText(CODE_LENGTH), creatorKeyHash: '', ...wanted };
    try {
      while (claims.length <= (bots || fillTo - 1)) claims.push(quotas.take('seats', address));
      let record = await pool.place({ game }, (host, epoch) => host.create({ ...room, epoch }));
      index.note(record);
      if (bots) ({ room: record } = await locator.send(record, { type: 'join', party: [], bots }));
      // The first claim is the room's own, and each further one a bot's.
      claims.forEach((claim, count) => {
        claim.stillHeld = () => {
          const latest = this.inUse(id);
          return !!latest && botsIn(latest) >= count;
        };
      });
      return record;
    } catch (error) {
      for (const claim of claims) claim.release();
      throw error;
    }
  }

  pendingSeats(roomId: string): number {
    return this.pending.get(roomId) ?? 0;
  }

  /** Draws a token for each applicant, and has them seated. The grants are in the same order. */
  async grant(applicants: readonly Applicant[], seat: (party: Joiner[]) => Promise<CommandAnswer>): Promise<Grant[]> {
    const tokens = applicants.map(() => newSecret(this.lobby.randomBytes));
    const { tickets, ...answer } = await seat(
      applicants.map((one, place) => ({ ...one, tokenHash: hashSecret(tokens[place]) })),
    );
    return tokens.map((token, place) => ({ ...answer, token, ticket: tickets[place] }));
  }

  async seat(record: RoomRecord, join: Omit<JoinCommand, 'type'>, caller: Caller): Promise<CommandAnswer> {
    const party = await this.screen(record, join.party, join.spectator);
    // The studio's hook has let them in.
    const isInvited = record.settings.key !== undefined && !!this.lobby.hooks.allowJoin;
    return this.admit(record, { ...join, party, reserved: join.reserved ?? isInvited }, caller);
  }

  /** Asks the studio's hooks about each, and resolves to them with their arrivals. */
  screen(record: RoomRecord, party: readonly Joiner[], spectator = false): Promise<Joiner[]> {
    const { arrivals, hookRunner } = this.lobby;
    const room = toBackEndRoom(record);
    return Promise.all(
      party.map(async (joiner) => {
        await hookRunner.checkJoin({ room, key: room.key, name: joiner.name, identity: joiner.identity, spectator });
        return spectator ? joiner : arrivals.load(record, joiner);
      }),
    );
  }

  /** Seats those who have been screened. */
  async admit(record: RoomRecord, join: Omit<JoinCommand, 'type'>, caller: Caller): Promise<CommandAnswer> {
    const { locator, quotas } = this.lobby;
    const { party, spectator } = join;
    const giveBack = () =>
      Promise.allSettled(
        party.map(({ tokenHash: by }) => locator.send(this.inUse(record.id) ?? record, { type: 'leave', by })),
      );
    const claims: Claim[] = [];
    const seats = spectator ? 0 : party.length;
    this.addPending(record.id, seats);
    try {
      while (claims.length < party.length) claims.push(quotas.take('seats', caller.address));
      const answer = await locator.send(record, { ...join, type: 'join' });
      party.forEach(({ tokenHash }, place) => {
        claims[place].stillHeld = () => {
          const room = this.inUse(record.id);
          return !!room && !!memberWith(room, tokenHash);
        };
      });
      if (caller.isGone()) await giveBack();
      return answer;
    } catch (error) {
      for (const claim of claims) claim.release();
      // A host that did not answer in time may still seat them.
      if (isRefusal(error, 'unavailable')) void giveBack();
      throw error;
    } finally {
      this.addPending(record.id, -seats);
    }
  }

  private randomText(length: number): string {
    const words = new Uint32Array(Uint8Array.from(this.lobby.randomBytes(4 * length)).buffer);
    return Array.from(words, (word) => ALPHABET[word % ALPHABET.length]).join('');
  }

  private addPending(roomId: string, seats: number): void {
    const total = this.pendingSeats(roomId) + seats;
    if (total === 0) this.pending.delete(roomId);
    else this.pending.set(roomId, total);
  }

  private inUse(id: string): RoomRecord | undefined {
    const record = this.lobby.index.get(id);
    return record && !record.end && this.lobby.pool.canReach(record) ? record : undefined;
  }
}

import { ApiError, type CreatedRoom, type CreateRequest, type JoinRequest, type Seat } from '#core/api';
import { memberWith, OPERATOR, peopleIn, roomEnded } from '#core/seats';
import type { JoinCommand, Joiner, Person, RoomVerb } from '#core/seats';
import {
  DirectoryError,
  hashSecret,
  newSecret,
  type CommandAnswer,
  type NewRoom,
  type RoomRecord,
} from '#server/cluster';
import { requireLatestVisit, withArrival } from './arrivals.js';
import type { CreateAttempt } from './hooks.js';
import { AT_ONCE_WHEN_BUSY, TICK_RATE_OF_ONE_ROOM } from './limits.js';
import type { LobbyManager } from './manager.js';
import { requirePassword } from './passwords.js';
import { isRefusal } from './refusals.js';
import { toBackEndRoom, toRoom, toSeat } from './views.js';

/** Whoever sent a request. */
export interface Caller extends Person {
  /** As the limits count it. Undefined for the studio's back end, to which no limit or hook applies. */
  readonly address?: string;
  /** The name by which they reached this lobby, if players can use it. */
  readonly hostname?: string;
  /** Whether the connection has closed, so that no answer can reach them. */
  isGone(): boolean;
  /** Rejects if the address has created too many rooms lately. */
  countCreate?(): Promise<void>;
}

/** A room to be made. One with no creator's key has no creator. `epoch` is that of an earlier attempt at it. */
export interface RoomPlan extends Partial<NewRoom> {
  readonly settings: NewRoom['settings'];
  readonly cause: CreateAttempt['cause'];
  readonly bots?: number;
}

type Join = Omit<JoinCommand, 'type'>;

/** Something in a room that counts against an address. */
interface RoomClaim {
  readonly quota: 'rooms' | 'seats';
  readonly weight?: number;
  isIn(room: RoomRecord): boolean;
}

/** No vowels, so no words, and none of 0, O, 1, I and L, which are misread. */
const ALPHABET = '23456789BCDFGHJKMNPQRSTVWXZ';
/** With a thousand private rooms open, an address that guesses as fast as it may finds one in about three years. */
const CODE_LENGTH = 8;
const ID_LENGTH = 14;

/** Every room is made here and every seat given here, whichever request it was for: hooks and quotas hold for all. */
export class Seating {
  /** Seats being asked for, by room. */
  private readonly pending = new Map<string, number>();

  constructor(private readonly lobby: LobbyManager) {}

  async create(request: CreateRequest, caller: Caller): Promise<CreatedRoom> {
    const { catalog, locator, randomBytes } = this.lobby;
    const settings = await catalog.settings(request);
    const { bots = 0 } = request;
    const { layout } = catalog.get(request.game);
    if (bots > 0 && !layout.bots) throw new ApiError('bad_request', 'bots: this game has none');
    if (bots >= layout.maxPlayers)
      throw new ApiError('bad_request', `bots: at most ${layout.maxPlayers - 1}, to leave a seat`);
    const creatorKey = newSecret(randomBytes);
    const creatorKeyHash = hashSecret(creatorKey);
    const gate = settings.holdStart ? ({ waitsFor: 'creator' } as const) : undefined;
    const room = await this.open({ cause: 'create', settings, gate, creatorKeyHash, bots }, caller);
    if (caller.isGone()) await locator.send(room, { type: 'close', by: OPERATOR });
    return { room: toRoom(room), code: room.code, creatorKey };
  }

  async join(roomId: string, request: JoinRequest, caller: Caller): Promise<Seat> {
    const { name, password, code, creatorKey, spectator } = request;
    const record = await this.lobby.locator.open(roomId, { code, secret: creatorKey });
    if (record.end) throw roomEnded();
    const hasKey = creatorKey !== undefined && hashSecret(creatorKey) === record.creatorKeyHash;
    if (!hasKey) await requirePassword(record.settings.passwordHash, password);
    const { identity, guest } = caller;
    const joiner = { name, identity, guest, hasKey };
    const [seat] = await this.grant([joiner], caller, (party) => this.seat(record, { party, spectator }, caller));
    return seat;
  }

  async rejoin(roomId: string, token: string, caller: Caller): Promise<Seat> {
    // A ticket that nobody waits for would void the one that the client has asked for since.
    const answer = await this.ask(roomId, token, { type: 'rejoin' }, () => !caller.isGone());
    return this.seatsIn(answer, [token], caller)[0];
  }

  /** `secret` is a seat's token or the creator's key. */
  async ask(roomId: string, secret: string, verb: RoomVerb, isWanted?: () => boolean): Promise<CommandAnswer> {
    const { locator } = this.lobby;
    return locator.send(await locator.open(roomId, { secret }), { ...verb, by: hashSecret(secret) }, isWanted);
  }

  async addBot(roomId: string, secret: string, team: number | undefined, caller: Caller): Promise<void> {
    let botId: number | undefined;
    const claim: RoomClaim = { quota: 'seats', isIn: ({ members }) => members.some(({ id }) => id === botId) };
    await this.claiming(roomId, [claim], caller, async () => {
      botId = (await this.ask(roomId, secret, { type: 'addBot', team })).room.lastMemberId;
    });
  }

  /** Makes a room. Its bots count as seats of the caller's address. */
  async open({ cause, bots, epoch = 0, ...wanted }: RoomPlan, caller: Caller): Promise<RoomRecord> {
    const { catalog, hookRunner, index, locator, pool } = this.lobby;
    const { game, name, options, key, private: isPrivate } = wanted.settings;
    await caller.countCreate?.();
    if (caller.address !== undefined)
      await hookRunner.checkCreate({ cause, identity: caller.identity, game, name, key, private: isPrivate, options });

    const { layout } = catalog.get(game);
    const weight = Math.min(Math.ceil(layout.tickRate / TICK_RATE_OF_ONE_ROOM), AT_ONCE_WHEN_BUSY.rooms);
    const fillTo = wanted.settings.fillWithBots ? (layout.bots?.fillTo ?? 0) : 0;
    const botsIn = (room: RoomRecord) =>
      Math.max(room.members.filter(({ bot }) => bot).length, fillTo - peopleIn(room).length);
    const claims: RoomClaim[] = [{ quota: 'rooms', weight, isIn: () => true }];
    for (let count = 1; count <= (bots || fillTo - 1); count++)
      claims.push({ quota: 'seats', isIn: (room) => botsIn(room) >= count });

    const id = this.randomText(ID_LENGTH).toLowerCase();
    const room = { id, code: this.randomText(CODE_LENGTH), creatorKeyHash: '', ...wanted };
    return this.claiming(room.id, claims, caller, async () => {
      const record = await pool.place({ game }, (host, attempt) => host.create({ ...room, epoch: epoch + attempt }));
      index.note(record);
      return bots ? (await locator.send(record, { type: 'join', party: [], bots })).room : record;
    });
  }

  pendingSeats(roomId: string): number {
    return this.pending.get(roomId) ?? 0;
  }

  /** Draws a token for each person, and has them seated. The seats are in the same order. */
  async grant(
    people: readonly Omit<Joiner, 'tokenHash'>[],
    caller: Caller,
    seat: (party: Joiner[]) => Promise<CommandAnswer>,
  ): Promise<Seat[]> {
    const tokens = people.map(() => newSecret(this.lobby.randomBytes));
    const answer = await seat(people.map((one, place) => ({ ...one, tokenHash: hashSecret(tokens[place]) })));
    return this.seatsIn(answer, tokens, caller);
  }

  async seat(record: RoomRecord, wanted: Join, caller: Caller): Promise<CommandAnswer> {
    // Whoever the studio's hook accepts counts as invited.
    const isInvited = record.settings.key !== undefined && !!this.lobby.hooks.allowJoin;
    return this.admit(record, await this.screen(record, { reserved: isInvited, ...wanted }), caller);
  }

  /** Asks the studio's hooks about each of the party, and resolves to the join with their arrivals. */
  async screen(record: RoomRecord, join: Join): Promise<Join> {
    const { spectator = false, reserved } = join;
    const room = toBackEndRoom(record);
    const party = join.party.map(async (joiner) => {
      const { name, identity } = joiner;
      await this.lobby.hookRunner.checkJoin({ room, key: room.key, name, identity, spectator });
      return spectator ? joiner : withArrival(this.lobby, record, joiner, reserved);
    });
    return { ...join, party: await Promise.all(party) };
  }

  /** Seats those who have been screened. */
  async admit(record: RoomRecord, join: Join, caller: Caller): Promise<CommandAnswer> {
    const { locator } = this.lobby;
    const { party, spectator } = join;
    const giveBack = () =>
      Promise.allSettled(
        party.map(({ tokenHash: by }) => locator.send(this.inUse(record.id) ?? record, { type: 'leave', by })),
      );
    const claims = party.map(({ tokenHash }): RoomClaim => ({
      quota: 'seats',
      isIn: (room) => !!memberWith(room, tokenHash),
    }));
    const seats = spectator ? 0 : party.length;
    this.addPending(record.id, seats);
    try {
      const answer = await this.claiming(record.id, claims, caller, () =>
        locator.send(record, { ...join, type: 'join' }),
      );
      await Promise.all(party.map((joiner) => requireLatestVisit(this.lobby, record, joiner)));
      if (caller.isGone()) await giveBack();
      return answer;
    } catch (error) {
      // They may be seated all the same, as by a host that did not answer in time.
      if (isRefusal(error, 'unavailable', 'seat_expired') || error instanceof DirectoryError) void giveBack();
      throw error;
    } finally {
      this.addPending(record.id, -seats);
    }
  }

  /** A host in this process is reached by whatever name the caller used for the lobby. */
  private seatsIn({ room, tickets, publicHost }: CommandAnswer, tokens: string[], { hostname }: Caller): Seat[] {
    const udpHost = publicHost ?? (room.host === this.lobby.localHostId ? hostname : undefined);
    return tokens.map((token, place) => toSeat(room, token, tickets[place], udpHost));
  }

  /** Each claim holds while the work goes on, and then for as long as what it stands for is in the room. */
  private async claiming<T>(roomId: string, claims: RoomClaim[], caller: Caller, work: () => Promise<T>): Promise<T> {
    let outcome: 'working' | 'done' | 'failed' = 'working';
    try {
      for (const { quota, weight, isIn } of claims) {
        this.lobby.quotas.take(quota, caller.address, weight, () => {
          const room = outcome === 'done' && this.inUse(roomId);
          return room ? isIn(room) : outcome === 'working';
        });
      }
      const result = await work();
      outcome = 'done';
      return result;
    } catch (error) {
      outcome = 'failed';
      throw error;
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

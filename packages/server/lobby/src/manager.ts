import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { Counter, Gauge, type Registry } from 'prom-client';
import type { WebSocket } from 'ws';
import { ApiError } from '#core/api';
import type { CreatedRoom, CreateRequest, JoinRequest, QuickJoinRequest, Room, RoomStats } from '#core/api';
import type { BuildStore, BuiltGame } from '#server/builds';
import type { Directory, Grant, HostPool, Joiner, RoomRecord } from '#server/cluster';
import { openReplay, seatOf } from '#server/host';
import { Catalog } from './catalog.js';
import { HookRunner, type LobbyHooks } from './hooks.js';
import { REPLAY_POLL_MS, REPLAY_STORED_WITHIN_MS } from './limits.js';
import { Listing } from './listing.js';
import { LiveList } from './live-list.js';
import { Locator, type Access } from './locator.js';
import { Matchmaker } from './matchmaker.js';
import { Operator } from './operator.js';
import type { Quotas } from './quotas.js';
import { hostAway, seatExpired } from './refusals.js';
import { RoomCreationLock } from './creation-lock.js';
import { RoomIndex } from './room-index.js';
import { Seating, type Caller } from './seating.js';
import { toRoom } from './views.js';

export interface LobbyOptions {
  readonly directory: Directory;
  readonly pool: HostPool;
  readonly games: ReadonlyMap<string, BuiltGame>;
  readonly builds: BuildStore;
  readonly hooks: LobbyHooks;
  readonly quotas: Quotas;
  readonly registry: Registry;
  readonly log: Logger;
}

/** What players can do, apart from how HTTP says it. It owns no room, so any lobby can answer for any of them. */
export class LobbyManager {
  readonly catalog: Catalog;
  readonly listing: Listing;
  readonly liveList: LiveList;
  readonly locator: Locator;
  readonly hookRunner: HookRunner;
  readonly operator: Operator;
  readonly quotas: Quotas;

  private readonly directory: Directory;
  private readonly index: RoomIndex;
  private readonly seating: Seating;
  private readonly matchmaker: Matchmaker;

  constructor({ directory, pool, games, builds, hooks, quotas, registry, log }: LobbyOptions) {
    const droppedWatchers = new Counter({
      name: 'roomkeep_lobby_watchers_dropped_total',
      help: 'Clients that stopped reading the live list',
      registers: [registry],
    });
    const index = (this.index = new RoomIndex(directory, log));
    const listing = (this.listing = new Listing(index, pool, directory));
    const liveList = (this.liveList = new LiveList(listing, () => droppedWatchers.inc()));
    const locator = (this.locator = new Locator(directory, pool, index));
    this.directory = directory;
    this.quotas = quotas;
    this.catalog = new Catalog(games, builds, pool);
    this.hookRunner = new HookRunner(hooks);
    this.operator = new Operator(pool, index, listing, locator, log);
    this.seating = new Seating(this.catalog, pool, index, locator, this.hookRunner, quotas);
    this.matchmaker = new Matchmaker(pool, index, listing, new RoomCreationLock(directory, locator), this.seating);

    index.onChange = () => liveList.changed();
    pool.onChange(() => liveList.changed());
    new Gauge({
      name: 'roomkeep_lobby_watchers',
      help: 'Clients that follow the live list',
      registers: [registry],
      collect() {
        this.set(liveList.watchers);
      },
    });
  }

  start(): Promise<void> {
    return this.index.start();
  }

  stop(): void {
    this.index.stop();
    this.liveList.stop();
  }

  async create(request: CreateRequest, caller: Caller): Promise<CreatedRoom> {
    const { room, creatorKey } = await this.seating.create(await this.catalog.settings(request), 'create', caller);
    if (caller.isGone()) await this.locator.callOwner(room, (host) => host.close({ roomId: room.id, by: 'operator' }));
    return { room: toRoom(room), code: room.code, creatorKey };
  }

  async room(roomId: string, access: Access): Promise<Room> {
    return toRoom(await this.current(roomId, access));
  }

  async stats(roomId: string, access: Access): Promise<RoomStats> {
    return this.locator.callOwner(await this.locator.open(roomId, access), (host) => host.stats({ roomId }));
  }

  async replay(roomId: string, access: Access): Promise<Readable> {
    const record = await this.ended(roomId, access);
    const { replayBytes, atMs } = record.end!;
    const storedByMs = Math.min(atMs, Date.now()) + REPLAY_STORED_WITHIN_MS;
    for (;;) {
      const replay = await openReplay(this.directory, record);
      if (replay) return replay;
      if (!replayBytes || Date.now() > storedByMs)
        throw new ApiError('replay_not_found', 'No replay of this match is kept.');
      await sleep(REPLAY_POLL_MS);
    }
  }

  async join(roomId: string, request: JoinRequest, caller: Caller): Promise<Grant> {
    const { name, password, code, creatorKey, spectator } = request;
    const record = await this.locator.open(roomId, { code, secret: creatorKey });
    const party = [{ name, identity: caller.identity, creatorKey }];
    const [grant] = await this.seating.seat(record, { party, password: password || undefined, spectator }, caller);
    return grant;
  }

  async quickJoin({ game, name, options }: QuickJoinRequest, caller: Caller, companions: Joiner[]): Promise<Grant[]> {
    const party = [{ name, identity: caller.identity }, ...companions];
    const { maxPlayers } = this.catalog.get(game).layout;
    if (party.length > maxPlayers) throw new ApiError('bad_request', `party: this game has only ${maxPlayers} seats`);
    const identities = party.flatMap(({ identity }) => identity ?? []);
    if (new Set(identities).size < identities.length)
      throw new ApiError('bad_request', 'party: a player is in it twice');
    const settings = await this.catalog.settings({ game, options });
    return this.matchmaker.quickJoin(settings, Object.keys(options ?? {}), party, caller);
  }

  async playAgain(roomId: string, token: string, caller: Caller): Promise<Grant> {
    const record = await this.ended(roomId, { secret: token });
    const seat = seatOf(record, token);
    if (!seat) throw seatExpired();
    const settings = await this.catalog.settingsAgain(record);
    const [grant] = await this.matchmaker.playAgain({ ...record, settings }, seat, caller);
    return grant;
  }

  async rejoin(roomId: string, token: string, caller: Caller): Promise<Grant> {
    const record = await this.locator.open(roomId, { secret: token });
    const grant = await this.locator.callOwnerOrRestore(record, token, (host) => {
      // A restore can outlast the client's patience, and this ticket would then void the one that it has asked for since.
      if (caller.isGone()) throw hostAway();
      return host.rejoin({ roomId, token });
    });
    this.index.note(grant.room);
    return grant;
  }

  async attachRelay(roomId: string, token: string, socket: WebSocket): Promise<void> {
    await this.locator.callOwner(await this.locator.find(roomId), (host) =>
      host.attachRelay({ roomId, token }, socket),
    );
  }

  async leave(roomId: string, token: string): Promise<void> {
    const record = await this.locator.open(roomId, { secret: token });
    await this.locator.callOwner(record, (host) => host.leave({ roomId, token }));
  }

  async releaseStart(roomId: string, secret: string): Promise<void> {
    const record = await this.locator.open(roomId, { secret });
    await this.locator.callOwner(record, (host) => host.releaseStart({ roomId, by: { secret } }));
  }

  async kick(roomId: string, secret: string, seatId: number): Promise<void> {
    const record = await this.locator.open(roomId, { secret });
    await this.locator.callOwner(record, (host) => host.kick({ roomId, by: { secret }, seatId }));
  }

  private async current(roomId: string, access: Access): Promise<RoomRecord> {
    return this.locator.refresh(await this.locator.open(roomId, access));
  }

  private async ended(roomId: string, access: Access): Promise<RoomRecord> {
    const record = await this.current(roomId, access);
    if (!record.end) throw new ApiError('room_not_ended', 'This match has not ended yet.');
    return record;
  }
}

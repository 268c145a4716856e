import type {
  CreatedRoom,
  CreateRequest,
  GameDetail,
  GameInfo,
  JoinRequest,
  Leaderboard,
  PageFilter,
  PartyCode,
  PartySeats,
  QuickJoinRequest,
  Room,
  RoomFilter,
  RoomPage,
  PublicRoomStats,
  Seat,
  Transport,
} from '#core/api';
import type { LinkOptions } from '#core/session';
import { type Game, layoutOf, prepareGame, type Schema } from '#core/sim';
import { PAGE, ROOM, SEAT } from './answers.js';
import { enter, type Connection } from './connection.js';
import { Http, LobbyError, type Call, type LobbyOptions } from './http.js';
import { storedGuestId } from './guest.js';
import type { Platform } from './platform.js';
import { waitForSeat, type WaitOptions } from './queue.js';
import { refusalToEnter } from './refusals.js';
import { unlessAborted } from './waiting.js';
import { watchRooms } from './watch.js';

/** A leave is sent again while its room is being restored. */
const LEAVE_ATTEMPTS = 8;
const LEAVE_RETRY_MS = 500;
/** A join waits this long for a leave that is still on its way. */
const LEAVE_WAIT_MS = 2000;

export interface Abortable {
  /** Gives up: the call rejects with the signal's reason, and frees any seat that it took. */
  signal?: AbortSignal;
}

export interface EnterOptions<S extends Schema = Schema> extends Abortable {
  /** The game's rules: they give the connection its types, and prediction. */
  game?: Game<S>;
  /** The build that `game` was taken from. If the room runs another, the connection begins with a `build` event. */
  build?: string;
  /** Default 'auto': UDP in Node and WebRTC in a browser, wherever they work, and otherwise WebSocket. */
  transport?: 'auto' | Transport;
  link?: LinkOptions;
}
export type JoinOptions<S extends Schema = Schema> = EnterOptions<S> & JoinRequest;
export type QuickJoinOptions<S extends Schema = Schema> = QueueOptions<S> & Pick<QuickJoinRequest, 'options' | 'key'>;
export type QueueOptions<S extends Schema = Schema> = EnterOptions<S> & QueueRequest;

interface QueueRequest extends WaitOptions {
  name: string;
  /** Each of the party gives the same. */
  party?: PartyCode;
  guest?: string;
}

/** The part of a seat to keep across a page reload. */
export interface StoredSeat {
  room: { id: string };
  token: string;
}

/** What opens a private room: its invitation code, or a seat's token. */
export interface Access {
  code?: string;
  token?: string;
}

/** A call that fails rejects with a `LobbyError`. */
export interface Lobby {
  games(): Promise<GameInfo[]>;
  /** With its schema and catalogue. Default: the build that new rooms get. */
  game(id: string, build?: string): Promise<GameDetail>;
  /** The address of the module that holds a build's rules and view, for `import()`. */
  moduleUrl(of: { game: string; build: string }): string;
  assetUrl(game: string, path: string): string;

  /** Public rooms that have not ended, newest first. */
  list(filter?: RoomFilter): Promise<RoomPage>;
  /**
   * Gives that page now and whenever it changes, until the returned function is called. After a break it tells
   * `onError` and connects again by itself.
   */
  watch(filter: RoomFilter, onPage: (page: RoomPage) => void, onError?: (error: LobbyError) => void): () => void;
  room(roomId: string, access?: Access): Promise<Room>;
  /** The room with this invitation code, in any letter case and spacing. */
  find(code: string): Promise<Room>;
  stats(roomId: string, access?: Access): Promise<PublicRoomStats>;
  /** Public rooms that have ended, newest first. */
  results(filter?: PageFilter): Promise<RoomPage>;
  /** A queue's players, best first. */
  ratings(game: string, queue: string, page?: Omit<PageFilter, 'game'>): Promise<Leaderboard>;
  replay(roomId: string, access?: Access): Promise<{ room: Room; bytes: Uint8Array; moduleUrl: string }>;

  create(room: CreateRequest & Abortable): Promise<CreatedRoom>;

  /** These four resolve once the room has accepted the connection. */
  join<S extends Schema = Schema>(roomId: string, options: JoinOptions<S>): Promise<Connection<S>>;
  quickJoin<S extends Schema = Schema>(game: string, options: QuickJoinOptions<S>): Promise<Connection<S>>;
  rejoin<S extends Schema = Schema>(seat: StoredSeat, options?: EnterOptions<S>): Promise<Connection<S>>;
  enter<S extends Schema = Schema>(seat: Seat, options?: EnterOptions<S>): Promise<Connection<S>>;
  /** Resolves once the match has started. If another player does not turn up, it goes on waiting in the same place. */
  queue<S extends Schema = Schema>(game: string, queue: string, options: QueueOptions<S>): Promise<Connection<S>>;

  /** These give a seat to `enter`, for those who load its build first or hand it to someone else. */
  reserve(roomId: string, request: JoinRequest & Abortable): Promise<Seat>;
  quickReserve(request: QuickJoinRequest & WaitOptions): Promise<PartySeats>;
  /** If the seat's room closes before its start, call it again with the seat's token as `entry`. */
  queueReserve(game: string, queue: string, request: QueueRequest): Promise<Seat>;
  renew(seat: StoredSeat, options?: Abortable): Promise<Seat>;
  /** After the end. Everyone who asks gets a seat in one new room with the same settings. */
  playAgain(seat: StoredSeat, options?: Abortable): Promise<Seat>;

  /** Gives up a seat that has no connection. */
  leave(seat: StoredSeat): Promise<void>;
  /** Before the start. With `memberId`, the creator moves somebody else. */
  setTeam(seat: StoredSeat | CreatedRoom, team: number, memberId?: number): Promise<void>;
  /** In a room that holds its start, a short countdown begins once everyone is ready. */
  setReady(seat: StoredSeat, ready: boolean): Promise<void>;
  /** These take the creator's seat, or what `create` returned. `kick` removes a bot too. */
  addBot(creator: StoredSeat | CreatedRoom, options?: { team?: number }): Promise<void>;
  start(creator: StoredSeat | CreatedRoom): Promise<void>;
  kick(creator: StoredSeat | CreatedRoom, memberId: number): Promise<void>;
}

export function createLobby(platform: Platform, url: string, options: LobbyOptions = {}): Lobby {
  const http = new Http(platform, url, options);
  const part = encodeURIComponent;
  const at = (roomId: string, action = '') => `api/rooms/${part(roomId)}${action}`;
  const opening = ({ code, token }: Access = {}) => ({ query: { code }, bearer: token });
  const act = <T>(holder: StoredSeat | CreatedRoom, action: string, call?: Call, sample?: object) =>
    http.post<T>(
      at(holder.room.id, action),
      { ...call, bearer: 'token' in holder ? holder.token : holder.creatorKey },
      sample,
    );

  const asGuest = <T extends { guest?: string }>(request: T) => ({
    ...request,
    guest: request.guest ?? options.guest ?? storedGuestId(),
  });
  // Joins wait for this. One that overtook a leave would load the player before the old room's last reports.
  let lastLeave = Promise.resolve();
  // An aborted request could still be granted unseen, so it runs to its end and its seats are given back.
  const takeSeat = <T extends PartySeats>(signal: AbortSignal | undefined, ask: () => Promise<T>) =>
    unlessAborted(
      signal,
      () => lastLeave.then(ask),
      (seat) => Promise.all([seat, ...(seat.party ?? [])].map(cancel)),
    );
  const cancel = (seat: StoredSeat) => giveUp(seat, '/cancel');

  const lobby: Lobby = {
    games: async () => (await http.get<{ games: GameInfo[] }>('api/games', {}, { games: [] })).games,
    game: (id, build) => http.get(`api/games/${part(id)}`, { query: { build } }),
    moduleUrl: ({ game, build }) => http.url(`games/${part(game)}/builds/${part(build)}.js`),
    assetUrl: (game, path) => http.url(`games/${part(game)}/assets/${path.split('/').map(part).join('/')}`),

    list: (filter) => http.get('api/rooms', { query: filter }, PAGE),
    watch: (filter, onPage, onError) => watchRooms(http, filter, onPage, onError),
    room: (roomId, access) => http.get(at(roomId), opening(access), ROOM),
    find: (code) => http.get(`api/codes/${part(code)}`, {}, ROOM),
    stats: (roomId, access) => http.get(at(roomId, '/stats'), opening(access)),
    results: (filter) => http.get('api/results', { query: filter }, PAGE),
    ratings: (game, queue, page) =>
      http.get(`api/games/${part(game)}/queues/${part(queue)}/ratings`, { query: page }, { players: [] }),
    async replay(roomId, access) {
      const room = await lobby.room(roomId, access);
      return {
        room,
        bytes: await http.bytes(at(roomId, '/replay'), opening(access)),
        moduleUrl: lobby.moduleUrl(room),
      };
    },

    create: ({ signal, ...room }) =>
      unlessAborted(
        signal,
        () => http.postAsPlayer('api/rooms', room, { room: ROOM, creatorKey: '' }, signal),
        () => {},
      ),
    reserve: (roomId, { signal, ...request }) =>
      takeSeat(signal, () => http.postAsPlayer(at(roomId, '/join'), asGuest(request), SEAT)),
    quickReserve({ signal, onStatus, entry, party, ...request }) {
      if (party && 'code' in party)
        return waitForSeat(platform, http, asGuest({ ...request, party }), { signal, onStatus, entry });
      return takeSeat(signal, () => http.postAsPlayer('api/quick-join', asGuest({ ...request, party }), SEAT));
    },
    queueReserve: (game, queue, { name, party, guest, ...how }) =>
      waitForSeat(platform, http, asGuest({ game, queue, name, party, guest }), how),
    renew: (seat, { signal } = {}) =>
      unlessAborted(
        signal,
        () => act(seat, '/rejoin', { signal }, SEAT),
        () => {},
      ),
    playAgain: (seat, { signal } = {}) =>
      takeSeat(signal, async () => act(seat, '/again', { body: { auth: await http.signIn() } }, SEAT)),
    leave(seat) {
      const left = giveUp(seat, '/leave');
      lastLeave = new Promise((resolve) => {
        void left.finally(platform.after(LEAVE_WAIT_MS, resolve)).then(resolve, () => resolve());
      });
      return left;
    },
    setTeam: (seat, team, memberId) => act(seat, '/team', { body: { team, memberId } }),
    setReady: (seat, ready) => act(seat, '/ready', { body: { ready } }),
    addBot: (creator, { team } = {}) => act(creator, '/bots', { body: { team } }),
    start: (creator) => act(creator, '/start'),
    kick: (creator, memberId) => act(creator, '/kick', { body: { memberId } }),

    async join(roomId, { name, password, code, creatorKey, spectator, guest, ...how }) {
      const { signal } = how;
      return enterNew(await lobby.reserve(roomId, { name, password, code, creatorKey, spectator, guest, signal }), how);
    },
    async quickJoin(game, { name, options, key, party, guest, onStatus, entry, ...how }) {
      const { signal } = how;
      return enterNew(
        await lobby.quickReserve({ game, name, options, key, party, guest, onStatus, entry, signal }),
        how,
      );
    },
    async queue(game, queue, how) {
      for (let { entry } = how; ;) {
        const seat = await lobby.queueReserve(game, queue, { ...how, entry });
        try {
          return await enterNew(seat, how, true);
        } catch (error) {
          if (!(error instanceof LobbyError && error.code === 'room_ended')) throw error;
          entry = seat.token;
        }
      }
    },
    rejoin: async (seat, how) => lobby.enter(await lobby.renew(seat, how), how),
    enter: (seat, how = {}) => enterSeat(seat, how),
  };

  async function enterSeat<S extends Schema>(
    seat: Seat,
    how: EnterOptions<S>,
    awaitStart = false,
  ): Promise<Connection<S>> {
    const { game, build, transport, link, signal } = how;
    if (game?.rules.prepare) await prepareGame(game);
    return enter<S>(platform, {
      ...{ seat, game, build, transport, link, signal, awaitStart },
      schema: game?.schema ?? ((await schemaOf(seat.room)) as S),
      relayUrl: ({ room }: Seat) => http.url(at(room.id, '/relay')).replace(/^http/, 'ws'),
      exchangeOffer: async (seat, sdp) => (await act<{ sdp: string }>(seat, '/webrtc', { body: { sdp } }, {})).sdp,
      rejoin: (seat, timeoutMs) => act(seat, '/rejoin', { timeoutMs }, SEAT),
      leave: lobby.leave,
      room: (seat: Seat) => lobby.room(seat.room.id, seat),
    });
  }

  /** The hash checks all of it that a connection uses. */
  async function schemaOf({ game, build }: Room): Promise<Schema> {
    const { schema, layout } = await lobby.game(game, build);
    try {
      if (layoutOf(schema).hash === layout.hash) return schema;
    } catch {
      // It is no schema that this client knows.
    }
    throw refusalToEnter('incompatible', '');
  }

  /** The caller never saw this seat, so if it cannot be entered nobody else can free it. */
  async function enterNew<S extends Schema>(
    seat: Seat,
    how: EnterOptions<S>,
    awaitStart?: boolean,
  ): Promise<Connection<S>> {
    try {
      return await enterSeat(seat, how, awaitStart);
    } catch (error) {
      await Promise.allSettled([cancel(seat)]);
      throw error;
    }
  }

  async function giveUp(seat: StoredSeat, action: '/leave' | '/cancel'): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await act(seat, action, { keepalive: true });
      } catch (error) {
        if (attempt === LEAVE_ATTEMPTS || !(error instanceof LobbyError) || error.status !== 503) throw error;
        await new Promise<void>((resolve) => platform.after(LEAVE_RETRY_MS, resolve));
      }
    }
  }

  return lobby;
}

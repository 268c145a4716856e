import type { FastifyRequest } from 'fastify';
import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { Code, CreatedRoom, CreateRequest, PageQuery, PublicRoomStats, Room, RoomPage, RoomQuery } from '#core/api';
import type { RecordPage, RoomRecord } from '#server/cluster';
import type { RoomAccess } from '../locator.js';
import { addressKey } from '../rates.js';
import { hostAway } from '../refusals.js';
import { openReplay } from '../replays.js';
import { toRoom } from '../views.js';
import { bearerOf, optionalSecurity, playerOf, routeAdder, sendReplay, type RouteContext } from './context.js';

const opened = {
  security: optionalSecurity,
  querystring: z.object({ code: Code.optional().describe("Opens a private room, as a seat's token does") }),
};
type Opening = FastifyRequest<{ Params: { id: string }; Querystring: { code?: string } }>;

const ASLEEP = { tick: 0, ticks: 0, tickSeconds: 0, entities: 0, players: 0, sentBytes: 0, receivedBytes: 0 };

const toPage = ({ rooms, next }: RecordPage): RoomPage => ({ rooms: rooms.map((record) => toRoom(record)), next });

export const roomRoutes: FastifyPluginAsyncZod<RouteContext> = async (app, context) => {
  const { lobby, rates } = context;
  const { locator } = lobby;
  const route = routeAdder(app);

  async function stats(roomId: string, access: RoomAccess): Promise<PublicRoomStats> {
    const unowned = ({ asleepUntilMs }: RoomRecord) =>
      asleepUntilMs ? Promise.resolve(ASLEEP) : Promise.reject(hostAway());
    const record = await locator.open(roomId, access);
    const all: PublicRoomStats = await locator.callOwner(record, (host) => host.stats({ roomId }), unowned);
    if (lobby.games.get(record.settings.game)?.hidesState === false) return all;
    const { tick, ticks, tickSeconds, players, transports, fallbacks } = all;
    return { tick, ticks, tickSeconds, players, transports, fallbacks };
  }

  function opening<T>(request: Opening, read: (roomId: string, access: RoomAccess) => Promise<T>): Promise<T> {
    const { code } = request.query;
    const attempt = () => read(request.params.id, { code, secret: bearerOf(request) });
    return code ? rates.guess('guesses', request, attempt) : attempt();
  }

  route(
    'GET /api/rooms',
    { summary: 'Public rooms that have not ended, newest first', querystring: RoomQuery, answer: RoomPage },
    ({ query }) => toPage(lobby.listing.publicRooms(query)),
  );

  app.get(
    '/api/rooms/watch',
    {
      exposeHeadRoute: false,
      schema: {
        operationId: 'watchRooms',
        summary: 'The same page, as server-sent events of {ids, changed, next}',
        querystring: RoomQuery,
      },
    },
    (request, reply) => {
      if (request.socket.destroyed) return void reply.hijack();
      reply.raw.once('close', lobby.quotas.take('watchers', addressKey(request.ip)));
      lobby.liveList.add(request.query, () => {
        reply.hijack().headers({ 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' });
        for (const [name, value] of Object.entries(reply.getHeaders())) reply.raw.setHeader(name, value!);
        return reply.raw;
      });
    },
  );

  route(
    'POST /api/rooms',
    {
      operationId: 'createRoom',
      summary: 'Create a room',
      security: optionalSecurity,
      body: CreateRequest,
      answer: CreatedRoom,
      status: 201,
    },
    async (request) => {
      const player = await playerOf(request, context);
      if (request.body.password) await rates.count('passwords', request);
      return lobby.seating.create(request.body, player);
    },
  );

  route('GET /api/rooms/:id', { ...opened, summary: 'A room, ended or not', answer: Room }, (request) =>
    opening(request, async (id, access) => toRoom(await locator.current(id, access), access.secret)),
  );

  route('GET /api/rooms/:id/stats', { ...opened, summary: "A room's figures", answer: PublicRoomStats }, (request) =>
    opening(request, stats),
  );

  route(
    'GET /api/rooms/:id/replay',
    { ...opened, summary: 'The replay file, once the match has ended', answer: 'file' },
    async (request, reply) => {
      await rates.count('replays', request);
      return sendReplay(
        reply,
        request.params.id,
        await opening(request, (id, access) => openReplay(lobby, id, access)),
      );
    },
  );

  route(
    'GET /api/codes/:code',
    { summary: 'The room with this invitation code, in any letter case and spacing', answer: Room },
    async (request) => toRoom(await rates.guess('guesses', request, () => locator.findByCode(request.params.code))),
  );

  route(
    'GET /api/results',
    { summary: 'Public rooms that have ended, newest first', querystring: PageQuery, answer: RoomPage },
    async (request) => {
      await rates.count('results', request);
      return toPage(await lobby.listing.results(request.query));
    },
  );
};

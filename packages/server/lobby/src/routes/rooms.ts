import type { FastifyRequest } from 'fastify';
import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import {
  Code,
  CreatedRoom,
  CreateRequest,
  PageQuery,
  PublicRoomStats,
  Room,
  RoomPage,
  RoomQuery,
  type RoomStats,
} from '#core/api';
import type { RecordPage, RoomRecord } from '#server/cluster';
import type { RoomAccess } from '../locator.js';
import { addressKey } from '../rates.js';
import { hostAway } from '../refusals.js';
import { toRoom } from '../views.js';
import { bearerOf, optionalSecurity, params, playerOf, refusals, sendReplay, type RouteContext } from './context.js';

const querystring = z.object({ code: Code.optional().describe("Opens a private room, as a seat's token does") });
type Opening = FastifyRequest<{ Params: { id: string }; Querystring: { code?: string } }>;

const ASLEEP: RoomStats = {
  tick: 0,
  ticks: 0,
  tickSeconds: 0,
  entities: 0,
  players: 0,
  sentBytes: 0,
  receivedBytes: 0,
};

const toPage = ({ rooms, next }: RecordPage): RoomPage => ({ rooms: rooms.map((record) => toRoom(record)), next });

export const roomRoutes: FastifyPluginAsyncZod<RouteContext> = async (app, { lobby, rates }) => {
  const { locator } = lobby;

  async function stats(roomId: string, access: RoomAccess): Promise<PublicRoomStats> {
    const unowned = ({ asleepUntilMs }: RoomRecord) =>
      asleepUntilMs ? Promise.resolve(ASLEEP) : Promise.reject(hostAway());
    const record = await locator.open(roomId, access);
    const all = await locator.callOwner(record, (host) => host.stats({ roomId }), unowned);
    if (lobby.games.get(record.settings.game)?.hidesState === false) return all;
    const { tick, ticks, tickSeconds, players, transports, fallbacks } = all;
    return { tick, ticks, tickSeconds, players, transports, fallbacks };
  }

  function opening<T>(request: Opening, read: (roomId: string, access: RoomAccess) => Promise<T>): Promise<T> {
    const { code } = request.query;
    const attempt = () => read(request.params.id, { code, secret: bearerOf(request) });
    return code ? rates.guess('guesses', request, attempt) : attempt();
  }

  app.get(
    '/api/rooms',
    {
      schema: {
        summary: 'Public rooms that have not ended, newest first',
        querystring: RoomQuery,
        response: { 200: RoomPage, ...refusals },
      },
    },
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
      reply.raw.once('close', lobby.quotas.take('watchers', addressKey(request.ip)).release);
      lobby.liveList.add(request.query, () => {
        reply.hijack().headers({ 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' });
        for (const [name, value] of Object.entries(reply.getHeaders())) reply.raw.setHeader(name, value!);
        return reply.raw;
      });
    },
  );

  app.post(
    '/api/rooms',
    {
      schema: {
        operationId: 'createRoom',
        summary: 'Create a room',
        security: optionalSecurity,
        body: CreateRequest,
        response: { 201: CreatedRoom, ...refusals },
      },
    },
    async (request, reply) => {
      const player = await playerOf(request, { lobby, rates });
      if (request.body.password) await rates.count('passwords', request);
      return reply.code(201).send(await lobby.seating.create(request.body, player));
    },
  );

  app.get(
    '/api/rooms/:id',
    {
      schema: {
        summary: 'A room, ended or not',
        security: optionalSecurity,
        params,
        querystring,
        response: { 200: Room, ...refusals },
      },
    },
    (request) => opening(request, async (id, access) => toRoom(await locator.current(id, access), access.secret)),
  );

  app.get(
    '/api/rooms/:id/stats',
    {
      schema: {
        summary: "A room's figures",
        security: optionalSecurity,
        params,
        querystring,
        response: { 200: PublicRoomStats, ...refusals },
      },
    },
    (request) => opening(request, stats),
  );

  app.get(
    '/api/rooms/:id/replay',
    {
      schema: { summary: 'The replay file, once the match has ended', security: optionalSecurity, params, querystring },
    },
    async (request, reply) => {
      await rates.count('replays', request);
      const replay = await opening(request, (id, access) => lobby.replays.forPlayer(id, access));
      return sendReplay(reply, request.params.id, replay);
    },
  );

  app.get(
    '/api/codes/:code',
    {
      schema: {
        summary: 'The room with this invitation code, in any letter case and spacing',
        params: z.object({ code: Code }),
        response: { 200: Room, ...refusals },
      },
    },
    async (request) => toRoom(await rates.guess('guesses', request, () => locator.findByCode(request.params.code))),
  );

  app.get(
    '/api/results',
    {
      schema: {
        summary: 'Public rooms that have ended, newest first',
        querystring: PageQuery,
        response: { 200: RoomPage, ...refusals },
      },
    },
    async (request) => {
      await rates.count('results', request);
      return toPage(await lobby.listing.results(request.query));
    },
  );
};

import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import {
  AdminDeliveries,
  Retried,
  RetryRequest,
  AdminHosts,
  AdminRoom,
  AdminRooms,
  ApiError,
  KickRequest,
  AdminRoomQuery,
  SendRequest,
  StudioRoom,
  StudioRoomRequest,
} from '#core/api';
import { MAX_WORLD_FILE_BYTES } from '../limits.js';
import { toBackEndRoom, toSeat } from '../views.js';
import { exportWorld, importWorld, WorldFile } from '../world-files.js';
import { NoContent, params, refusals, requireBearer, security, sendReplay, type RouteContext } from './context.js';

export const adminRoutes: FastifyPluginAsyncZod<RouteContext> = async (app, { lobby, rates, isAdminToken }) => {
  const { operator, replays, studioRooms } = lobby;
  const admin = { tags: ['admin'], security };
  const room = { 200: AdminRoom, ...refusals };
  const done = { 204: NoContent, ...refusals };

  app.addHook('onRequest', async (request) => {
    const token = requireBearer(request);
    await rates.guess('admin_guesses', request, () => {
      if (!isAdminToken(token)) throw new ApiError('unauthorized', 'That is not the admin token.');
    });
  });

  app.get(
    '/api/admin/hosts',
    { schema: { ...admin, summary: 'The hosts whose lease holds', response: { 200: AdminHosts, ...refusals } } },
    () => operator.hosts(),
  );

  app.post(
    '/api/admin/hosts/:id/drain',
    {
      schema: {
        ...admin,
        operationId: 'drainHost',
        summary: "Start to move a host's rooms away",
        params,
        response: done,
      },
    },
    async ({ params }, reply) => {
      await operator.drain(params.id);
      return reply.code(204).send();
    },
  );

  app.get(
    '/api/admin/deliveries',
    {
      schema: {
        ...admin,
        summary: 'Results that wait to be delivered',
        response: { 200: AdminDeliveries, ...refusals },
      },
    },
    () => operator.deliveries(),
  );

  app.post(
    '/api/admin/deliveries/retry',
    {
      schema: {
        ...admin,
        operationId: 'retryDeliveries',
        summary: 'Try one result again now, or all',
        body: RetryRequest,
        response: { 200: Retried, ...refusals },
      },
    },
    ({ body }) => operator.retryDeliveries(body.room),
  );

  app.get(
    '/api/admin/rooms',
    {
      schema: {
        ...admin,
        summary: 'The rooms that run, with their figures, or those that sleep',
        querystring: AdminRoomQuery,
        response: { 200: AdminRooms, ...refusals },
      },
    },
    ({ query }) => operator.rooms(query),
  );

  app.post(
    '/api/admin/rooms',
    {
      schema: {
        ...admin,
        operationId: 'createRoomAsAdmin',
        summary: 'Make a room with seats for these players',
        body: StudioRoomRequest,
        response: { 201: StudioRoom, ...refusals },
      },
    },
    async ({ body }, reply) => {
      const { room, grants } = await studioRooms.create(body);
      // The name by which the back end reaches this server need not be one that players can use.
      const seats = grants.map((grant) => toSeat(grant, grant.publicHost));
      return reply.code(201).send({ room: toBackEndRoom(room), seats });
    },
  );

  app.post(
    '/api/admin/rooms/:id/commands',
    {
      schema: {
        ...admin,
        operationId: 'sendServerCommand',
        summary: 'Give the rules a server command. It is answered once its tick is stored',
        params,
        body: SendRequest,
        response: done,
      },
    },
    async ({ params, body }, reply) => {
      await studioRooms.send(params.id, body);
      return reply.code(204).send();
    },
  );

  app.get(
    '/api/admin/rooms/:id',
    { schema: { ...admin, summary: 'Any room, with its figures or its error', params, response: room } },
    ({ params }) => operator.room(params.id),
  );

  app.get(
    '/api/admin/rooms/:id/replay',
    { schema: { ...admin, summary: "Any ended room's replay file", params } },
    async ({ params }, reply) => sendReplay(reply, params.id, await replays.forOperator(params.id)),
  );

  app.get(
    '/api/admin/rooms/:id/export',
    {
      schema: {
        ...admin,
        operationId: 'exportWorld',
        summary: 'A sleeping world, as a file',
        params,
        response: { 200: WorldFile, ...refusals },
      },
    },
    ({ params }) => exportWorld(lobby, params.id),
  );

  app.post(
    '/api/admin/rooms/import',
    {
      bodyLimit: MAX_WORLD_FILE_BYTES,
      schema: {
        ...admin,
        operationId: 'importWorld',
        summary: 'Add a world from its file',
        body: WorldFile,
        response: room,
      },
    },
    async ({ body }) => operator.room((await importWorld(lobby, body)).id),
  );

  app.post(
    '/api/admin/rooms/:id/kick',
    {
      schema: {
        ...admin,
        operationId: 'kickAsAdmin',
        summary: 'Remove a member',
        params,
        body: KickRequest,
        response: done,
      },
    },
    async ({ params, body }, reply) => {
      await operator.ask(params.id, { type: 'kick', ...body });
      return reply.code(204).send();
    },
  );

  app.post(
    '/api/admin/rooms/:id/close',
    { schema: { ...admin, operationId: 'closeRoom', summary: 'End a room', params, response: room } },
    ({ params }) => operator.close(params.id),
  );
};

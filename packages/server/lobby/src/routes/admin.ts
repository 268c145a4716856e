import type { FastifyPluginAsync } from 'fastify';
import * as api from '#core/api';
import { MAX_WORLD_FILE_BYTES } from '../limits.js';
import * as operator from '../operator.js';
import { openReplay } from '../replays.js';
import { createStudioRoom, sendServerCommand } from '../studio-rooms.js';
import { exportWorld, importWorld, WorldFile } from '../world-files.js';
import { requireBearer, routeAdder, security, sendReplay, type RouteContext } from './context.js';

export const adminRoutes: FastifyPluginAsync<RouteContext> = async (app, { lobby, rates, isAdminToken }) => {
  const route = routeAdder(app, { tags: ['admin'], security });

  app.addHook('onRequest', async (request) => {
    const token = requireBearer(request);
    await rates.guess('admin_guesses', request, () => {
      if (!isAdminToken(token)) throw new api.ApiError('unauthorized', 'That is not the admin token.');
    });
  });

  route('GET /api/admin/hosts', { summary: 'The hosts whose lease holds', answer: api.AdminHosts }, () =>
    operator.listHosts(lobby),
  );

  route(
    'POST /api/admin/hosts/:id/drain',
    { operationId: 'drainHost', summary: "Start to move a host's rooms away" },
    ({ params }) => operator.drainHost(lobby, params.id),
  );

  route(
    'GET /api/admin/deliveries',
    { summary: 'Results that wait to be delivered', answer: api.AdminDeliveries },
    () => operator.listDeliveries(lobby),
  );

  route(
    'POST /api/admin/deliveries/retry',
    {
      operationId: 'retryDeliveries',
      summary: 'Try one result again now, or all',
      body: api.RetryRequest,
      answer: api.Retried,
    },
    ({ body }) => operator.retryDeliveries(lobby, body.room),
  );

  route(
    'GET /api/admin/rooms',
    {
      summary: 'The rooms that run, with their figures, or those that sleep',
      querystring: api.AdminRoomQuery,
      answer: api.AdminRooms,
    },
    async ({ query }) => {
      const { rooms, next } = lobby.listing.everyRoom(query);
      return { rooms: await Promise.all(rooms.map((record) => operator.describeRoom(lobby, record))), next };
    },
  );

  route(
    'POST /api/admin/rooms',
    {
      operationId: 'createRoomAsAdmin',
      summary: 'Make a room with seats for these players',
      body: api.StudioRoomRequest,
      answer: api.StudioRoom,
      status: 201,
    },
    ({ body }) => createStudioRoom(lobby, body),
  );

  route(
    'POST /api/admin/rooms/:id/commands',
    {
      operationId: 'sendServerCommand',
      summary: 'Give the rules a server command. It is answered once its tick is stored',
      body: api.SendRequest,
    },
    ({ params, body }) => sendServerCommand(lobby, params.id, body),
  );

  route(
    'GET /api/admin/rooms/:id',
    { summary: 'Any room, with its figures or its error', answer: api.AdminRoom },
    async ({ params }) => operator.describeRoom(lobby, await lobby.locator.current(params.id, 'operator')),
  );

  route(
    'GET /api/admin/rooms/:id/replay',
    { summary: "Any ended room's replay file", answer: 'file' },
    async ({ params }, reply) => sendReplay(reply, params.id, await openReplay(lobby, params.id, 'operator')),
  );

  route(
    'GET /api/admin/rooms/:id/export',
    { operationId: 'exportWorld', summary: 'A sleeping world, as a file', answer: WorldFile },
    ({ params }) => exportWorld(lobby, params.id),
  );

  route(
    'POST /api/admin/rooms/import',
    {
      operationId: 'importWorld',
      summary: 'Add a world from its file',
      body: WorldFile,
      bodyLimit: MAX_WORLD_FILE_BYTES,
      answer: api.AdminRoom,
    },
    async ({ body }) => operator.describeRoom(lobby, await importWorld(lobby, body)),
  );

  route(
    'POST /api/admin/rooms/:id/kick',
    { operationId: 'kickAsAdmin', summary: 'Remove a member', body: api.KickRequest },
    ({ params, body }) => operator.ask(lobby, params.id, { type: 'kick', ...body }),
  );

  route(
    'POST /api/admin/rooms/:id/close',
    { operationId: 'closeRoom', summary: 'End a room', answer: api.AdminRoom },
    async ({ params }) => operator.describeRoom(lobby, await operator.closeRoom(lobby, params.id)),
  );
};

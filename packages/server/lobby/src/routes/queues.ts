import type { FastifyRequest } from 'fastify';
import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { EntryRequest, EntryStatus, Handle, Leaderboard, PageQuery } from '#core/api';
import type { Progress } from '../queues/queues.js';
import {
  callerOf,
  NoContent,
  playerOf,
  refusals,
  requireBearer,
  security,
  optionalSecurity,
  seatFor,
  whenClosed,
  type RouteContext,
} from './context.js';

export const queueRoutes: FastifyPluginAsyncZod<RouteContext> = async (app, context) => {
  const { lobby, rates } = context;
  const response = { 200: EntryStatus, ...refusals };
  const toStatus = ({ grant, ...status }: Progress, request: FastifyRequest): EntryStatus => ({
    ...status,
    seat: grant && seatFor(request, grant, context),
  });

  app.post(
    '/api/entries',
    {
      schema: {
        operationId: 'enterQueue',
        security: optionalSecurity,
        summary: 'Enter a queue, or gather a party for a quick join',
        body: EntryRequest,
        response,
      },
    },
    async (request) => {
      await rates.count('entries', request);
      return toStatus(await lobby.queues.enter(request.body, await playerOf(request, context)), request);
    },
  );

  app.post(
    '/api/entries/wait',
    {
      schema: {
        operationId: 'waitInQueue',
        security,
        summary: 'Keep an entry waiting. It answers with a seat, or else after a few seconds',
        response,
      },
    },
    async (request, reply) =>
      toStatus(await lobby.queues.wait(requireBearer(request), callerOf(request, rates), whenClosed(reply)), request),
  );

  app.post(
    '/api/entries/cancel',
    {
      schema: {
        operationId: 'leaveQueue',
        security,
        summary: 'End an entry',
        response: { 204: NoContent, ...refusals },
      },
    },
    async (request, reply) => {
      await lobby.queues.cancel(requireBearer(request));
      return reply.code(204).send();
    },
  );

  app.get(
    '/api/games/:id/queues/:queue/ratings',
    {
      schema: {
        operationId: 'listRatings',
        summary: "A queue's players, best first",
        params: z.object({ id: Handle, queue: Handle }),
        querystring: PageQuery.omit({ game: true }),
        response: { 200: Leaderboard, ...refusals },
      },
    },
    ({ params, query }) => lobby.queues.leaderboard(params.id, params.queue, query),
  );
};

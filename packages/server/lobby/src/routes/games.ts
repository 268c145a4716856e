// Games, and their queues and ratings.
import type { FastifyPluginAsync } from 'fastify';
import { z } from 'zod';
import { EntryRequest, EntryStatus, GameDetail, GameInfo, Handle, Leaderboard, PageQuery } from '#core/api';
import { callerOf, optionalSecurity, playerOf, requireBearer, routeAdder, security, whenClosed } from './context.js';
import type { RouteContext } from './context.js';

export const gameRoutes: FastifyPluginAsync<RouteContext> = async (app, context) => {
  const { lobby, rates } = context;
  const { catalog, queues } = lobby;
  const route = routeAdder(app);

  route('GET /api/games', { summary: 'The games', answer: z.object({ games: z.array(GameInfo) }) }, () => ({
    games: catalog.list(),
  }));

  route(
    'GET /api/games/:id',
    {
      summary: "A game's schema and catalogue",
      querystring: z.object({ build: Handle.optional().describe('Default: the build that new rooms get') }),
      answer: GameDetail,
    },
    async (request) => {
      const { build } = request.query;
      if (build && !catalog.isCurrent(build)) await rates.count('replays', request);
      return catalog.detail(request.params.id, build);
    },
  );

  route(
    'GET /api/games/:id/queues/:queue/ratings',
    {
      operationId: 'listRatings',
      summary: "A queue's players, best first",
      querystring: PageQuery.omit({ game: true }),
      answer: Leaderboard,
    },
    ({ params, query }) => queues.leaderboard(params.id, params.queue, query),
  );

  route(
    'POST /api/entries',
    {
      operationId: 'enterQueue',
      summary: 'Enter a queue, or gather a party for a quick join',
      security: optionalSecurity,
      body: EntryRequest,
      answer: EntryStatus,
    },
    async (request) => {
      await rates.count('entries', request);
      return queues.enter(request.body, await playerOf(request, context));
    },
  );

  route(
    'POST /api/entries/wait',
    {
      operationId: 'waitInQueue',
      summary: 'Keep an entry waiting. It answers with a seat, or else after a few seconds',
      security,
      answer: EntryStatus,
    },
    (request, reply) => queues.wait(requireBearer(request), callerOf(request, rates), whenClosed(reply)),
  );

  route('POST /api/entries/cancel', { operationId: 'leaveQueue', summary: 'End an entry', security }, (request) =>
    queues.cancel(requireBearer(request)),
  );
};

import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { GameDetail, GameInfo, Handle } from '#core/api';
import { params, refusals, type RouteContext } from './context.js';

export const gameRoutes: FastifyPluginAsyncZod<RouteContext> = async (app, { lobby, rates }) => {
  app.get(
    '/api/games',
    { schema: { summary: 'The games', response: { 200: z.object({ games: z.array(GameInfo) }), ...refusals } } },
    () => ({ games: lobby.catalog.list() }),
  );

  app.get(
    '/api/games/:id',
    {
      schema: {
        summary: "A game's schema and catalogue",
        params,
        querystring: z.object({ build: Handle.optional().describe('Default: the build that new rooms get') }),
        response: { 200: GameDetail, ...refusals },
      },
    },
    async (request) => {
      const { build } = request.query;
      if (build && !lobby.catalog.isCurrent(build)) await rates.count('replays', request);
      return lobby.catalog.detail(request.params.id, build);
    },
  );
};

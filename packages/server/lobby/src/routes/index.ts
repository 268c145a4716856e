import cors from '@fastify/cors';
import type { FastifyPluginAsync, FastifyRequest } from 'fastify';
import { Rates } from '../rates.js';
import { adminRoutes } from './admin.js';
import type { RouteContext } from './context.js';
import { fileRoutes } from './files.js';
import { gameRoutes } from './games.js';
import { describeRoutes } from './openapi.js';
import { roomRoutes } from './rooms.js';
import { seatRoutes } from './seats.js';
import { transportRoutes } from './transports.js';

const OPEN_TO_ANY_ORIGIN = /^\/(api\/(games|rooms|codes|results|quick-join|entries)\b|games\/|openapi\.json)/;
const REJOINING = /\/(rejoin|relay)$/;
const PREFLIGHT_MAX_AGE_SECONDS = 7200;

/** Needs @fastify/websocket, and zod's compilers. */
export const lobbyRoutes: FastifyPluginAsync<Omit<RouteContext, 'rates'> & { rateLimit: boolean }> = async (
  app,
  options,
) => {
  // Before the limits, so that a page on another origin can read their refusals.
  await app.register(cors, {
    delegator: async (request: FastifyRequest) => ({
      origin: OPEN_TO_ANY_ORIGIN.test(request.url) && '*',
      maxAge: PREFLIGHT_MAX_AGE_SECONDS,
      exposedHeaders: 'retry-after',
    }),
  });
  const rates = await Rates.on(app, options.rateLimit);
  app.addHook('onRequest', (request) =>
    rates.count(REJOINING.test(request.routeOptions.url ?? '') ? 'rejoins' : 'requests', request),
  );

  await describeRoutes(app, options.basePath);

  for (const routes of [gameRoutes, roomRoutes, seatRoutes, transportRoutes, adminRoutes, fileRoutes]) {
    await app.register(routes, { ...options, rates });
  }
};

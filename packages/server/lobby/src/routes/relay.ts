import type { FastifyRequest } from 'fastify';
import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { ApiError } from '#core/api';
import { hashSecret } from '#server/cluster';
import { HEARTBEAT_MS } from '../limits.js';
import { addressKey } from '../rates.js';
import { params, type RouteContext } from './context.js';

/** The close codes from here up are an application's own. A refusal adds its HTTP status. */
const PRIVATE_CLOSE_CODES = 4000;

/** A browser can set no other header on a WebSocket, and a URL ends up in proxies' logs. */
const tokenOf = (request: FastifyRequest) => request.headers['sec-websocket-protocol'];

export const relayRoute: FastifyPluginAsyncZod<RouteContext> = async (app, { lobby }) => {
  app.get(
    '/api/rooms/:id/relay',
    {
      websocket: true,
      schema: { params },
      async preHandler(request) {
        await lobby.locator.open(request.params.id, { secret: tokenOf(request) });
        if (!request.ws || !tokenOf(request)) {
          throw new ApiError('bad_request', "This is a WebSocket, with the seat's token as its subprotocol.");
        }
        if (request.socket.destroyed) return;
        request.socket.once('close', lobby.quotas.take('sockets', addressKey(request.ip)).release);
      },
    },
    async (socket, request) => {
      // While a data channel carries the game this socket is idle, and a proxy would close it.
      const heartbeat = setInterval(() => socket.ping(), HEARTBEAT_MS);
      socket.once('close', () => clearInterval(heartbeat));
      // The first frames may come before the room listens for them.
      socket.pause();
      try {
        const seat = { roomId: request.params.id, tokenHash: hashSecret(tokenOf(request)!) };
        await lobby.locator.callOwner(await lobby.locator.find(seat.roomId), (host) => host.attachRelay(seat, socket));
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        socket.close(PRIVATE_CLOSE_CODES + error.status, error.code);
      } finally {
        socket.resume();
      }
    },
  );
};

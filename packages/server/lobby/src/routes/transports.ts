// A browser's two ways to a room: the WebSocket relay, and the offer of a data channel.
import type { FastifyRequest } from 'fastify';
import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { ApiError, Handle, SessionDescription } from '#core/api';
import { hashSecret } from '#server/cluster';
import { sanitizeOffer } from '#server/gateway';
import { HEARTBEAT_MS } from '../limits.js';
import { addressKey } from '../rates.js';
import { bearerOf, requireBearer, routeAdder, security, type RouteContext } from './context.js';

/** The close codes from here up are an application's own. A refusal adds its HTTP status. */
const PRIVATE_CLOSE_CODES = 4000;

/** A browser can set no other header on a WebSocket, and a URL ends up in proxies' logs. */
const tokenOf = (request: FastifyRequest) => request.headers['sec-websocket-protocol'];

export const transportRoutes: FastifyPluginAsyncZod<RouteContext> = async (app, { lobby, rates, gateways }) => {
  const route = routeAdder(app);

  app.get(
    '/api/rooms/:id/relay',
    {
      websocket: true,
      schema: { params: z.object({ id: Handle }) },
      async preHandler(request) {
        await lobby.locator.open(request.params.id, { secret: tokenOf(request) });
        if (!request.ws || !tokenOf(request)) {
          throw new ApiError('bad_request', "This is a WebSocket, with the seat's token as its subprotocol.");
        }
        if (request.socket.destroyed) return;
        request.socket.once('close', lobby.quotas.take('sockets', addressKey(request.ip)));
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

  route(
    'POST /api/rooms/:id/webrtc',
    {
      summary: "Offer a WebRTC data channel, which reaches this seat's room",
      security,
      body: SessionDescription,
      answer: SessionDescription,
    },
    async (request) => {
      const record = await lobby.locator.open(request.params.id, { secret: bearerOf(request) });
      const tokenHash = hashSecret(requireBearer(request));
      if (!gateways) throw new ApiError('not_found', 'WebRTC is turned off on this server.');
      const offer = { sdp: sanitizeOffer(request.body.sdp), addressKey: addressKey(request.ip) };
      await rates.count('offers', request);

      const answer = await lobby.locator.callOwner(record, (host) =>
        host.offer({ ...offer, roomId: record.id, tokenHash, callerHostId: lobby.localHostId }),
      );
      if ('sdp' in answer) return answer;
      const { hostname, socket, headers } = request;
      const proxied = !!(headers['x-forwarded-for'] ?? headers.forwarded);
      const arrival = { hostname, localAddress: socket.localAddress ?? '', proxied };
      return { sdp: await gateways.answer({ ...offer, seatKey: answer.seatKey }, answer.room, arrival) };
    },
  );
};

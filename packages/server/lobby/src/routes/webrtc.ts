import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { ApiError, SessionDescription } from '#core/api';
import { hashSecret } from '#server/cluster';
import { sanitizeOffer } from '#server/gateway';
import { addressKey } from '../rates.js';
import { bearerOf, params, refusals, requireBearer, security, type RouteContext } from './context.js';

export const webrtcRoute: FastifyPluginAsyncZod<RouteContext> = async (
  app,
  { lobby, rates, gateways, localHostId },
) => {
  app.post(
    '/api/rooms/:id/webrtc',
    {
      schema: {
        summary: "Offer a WebRTC data channel, which reaches this seat's room",
        params,
        security,
        body: SessionDescription,
        response: { 200: SessionDescription, ...refusals },
      },
    },
    async (request) => {
      const record = await lobby.locator.open(request.params.id, { secret: bearerOf(request) });
      const tokenHash = hashSecret(requireBearer(request));
      if (!gateways) throw new ApiError('not_found', 'WebRTC is turned off on this server.');
      const offer = { sdp: sanitizeOffer(request.body.sdp), addressKey: addressKey(request.ip) };
      await rates.count('offers', request);

      const answer = await lobby.locator.callOwner(record, (host) =>
        host.offer({ ...offer, roomId: record.id, tokenHash, callerHostId: localHostId }),
      );
      if ('sdp' in answer) return answer;
      const { hostname, socket, headers } = request;
      const proxied = !!(headers['x-forwarded-for'] ?? headers.forwarded);
      const arrival = { hostname, localAddress: socket.localAddress ?? '', proxied };
      return { sdp: await gateways.answer({ ...offer, seatKey: answer.seatKey }, answer.room, arrival) };
    },
  );
};

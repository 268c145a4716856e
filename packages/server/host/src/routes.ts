// What a host serves to the other nodes. They are trusted once they show its secret. remote.ts is the other end.
import type {} from '@fastify/websocket';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { ApiError, internalError, notFound } from '#core/api';
import { requireMember } from '#core/seats';
import type { Host } from './host.js';
import {
  MAX_CALL_BYTES,
  METHODS,
  NOT_OWNER_STATUS,
  NotOwnerError,
  REFUSED_STATUS,
  SECRET_HEADER,
  TOKEN_HEADER,
} from '#server/cluster';

export async function internalRoutes(app: FastifyInstance, { host }: { host: Host }): Promise<void> {
  app.addHook('onRequest', async (request, reply) => {
    if (host.isSecret(String(request.headers[SECRET_HEADER]))) return;
    return reply.code(404).send(notFound().toJSON());
  });

  app.setErrorHandler((error, _request, reply) => {
    if (error instanceof NotOwnerError) return reply.code(NOT_OWNER_STATUS).send();
    if (error instanceof ApiError) return reply.code(REFUSED_STATUS).send(error.toJSON());
    host.log.error({ err: error }, 'A call from another node failed');
    return reply.code(REFUSED_STATUS).send(internalError(error).toJSON());
  });

  for (const method of METHODS) {
    app.post(`/internal/${method}`, { bodyLimit: MAX_CALL_BYTES }, async ({ body }) => ({
      value: await host[method](body as never),
    }));
  }

  const seatIn = ({ params, headers }: FastifyRequest) => ({
    roomId: (params as { roomId: string }).roomId,
    tokenHash: String(headers[TOKEN_HEADER]),
  });
  // Checked before the upgrade too, while a refusal can still say why.
  const preHandler = async (request: FastifyRequest) => {
    const seat = seatIn(request);
    requireMember(await host.room(seat), seat.tokenHash);
  };
  app.get('/internal/relay/:roomId', { websocket: true, preHandler }, (socket, request) => {
    host.attachRelay(seatIn(request), socket).catch(() => socket.close());
  });
}

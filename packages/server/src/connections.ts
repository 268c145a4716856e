import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';
import type { ApiError } from '#api';
import { addressKey, type Quotas } from '#lobby';
import { addressList } from './addresses.js';
import { toRefusal } from './refusals.js';

/** Behind a proxy every connection is the proxy's, and so it is for the proxy to limit them. */
export function limitConnections(
  app: FastifyInstance,
  quotas: Quotas,
  proxies: readonly string[],
  refuse: (refusal: ApiError, socket: Socket) => void,
): void {
  const isProxy = addressList(proxies);
  const releases = new WeakMap<Socket, () => void>();
  app.server.on('connection', (socket) => {
    const { remoteAddress = '' } = socket;
    if (isProxy(remoteAddress)) return;
    try {
      const { release } = quotas.take('connections', addressKey(remoteAddress));
      releases.set(socket.once('close', release), release);
    } catch (error) {
      refuse(toRefusal(error), socket);
    }
  });
  // Players' sockets have a limit of their own, and those that a lobby passes to a host must have none.
  app.websocketServer.on('connection', (_, { socket }) => releases.get(socket)?.());
}

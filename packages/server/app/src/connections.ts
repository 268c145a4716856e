import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';
import type { ApiError } from '#core/api';
import { addressKey, LimitError, type Quotas } from '#server/lobby';
import { MAX_FRAMES_PER_SECOND } from './limits.js';
import { addressList } from './proxies.js';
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
      const release = quotas.take('connections', addressKey(remoteAddress));
      releases.set(socket.once('close', release), release);
    } catch (error) {
      refuse(toRefusal(error), socket);
    }
  });
  // Players' sockets have a limit of their own, and those that a lobby passes to a host must have none.
  app.websocketServer.on('connection', (_, { socket }) => releases.get(socket)?.());
}

/** A room drops what is too much for it, but only after this thread has read it. */
export function limitFrames(app: FastifyInstance, count: (refusal: ApiError) => void): void {
  app.websocketServer.on('connection', (socket) => {
    let frames = 0;
    let countedSinceMs = performance.now();
    function countFrame(): void {
      if (frames++ !== MAX_FRAMES_PER_SECOND) return;
      const nowMs = performance.now();
      if (nowMs - countedSinceMs >= 1000) {
        [frames, countedSinceMs] = [0, nowMs];
      } else {
        count(new LimitError('frames', 'Too many frames.'));
        socket.terminate();
      }
    }
    socket.on('message', countFrame).on('ping', countFrame).on('pong', countFrame);
  });
}

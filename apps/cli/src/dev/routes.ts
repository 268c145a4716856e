// What `roomkeep dev` adds to the server. Whatever acts is a PUT, which a page on another origin cannot send.
import { PassThrough } from 'node:stream';
import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { connect } from 'roomkeep/client';
import { z } from 'zod';
import { Handle, roomNotFound } from '#core/api';
import { stackMapper } from '#server/builds';
import { NotOwnerError } from '#server/cluster';
import { MAX_BOTS_PER_ROOM, RECONNECT_MS } from './limits.js';
import type { DevStatus } from './status.js';
import type { DevServer } from './server.js';

export const devRoutes: FastifyPluginAsyncZod<{ devServer: DevServer }> = async (app, { devServer }) => {
  const ofBuild = { schema: { params: z.object({ build: Handle }) } };

  app.get('/dev/status', (_, reply) => {
    const events = new PassThrough();
    const send = (status: DevStatus) => events.write(`retry: ${RECONNECT_MS}\ndata: ${JSON.stringify(status)}\n\n`);
    send(devServer.status);
    devServer.listeners.add(send);
    reply.raw.setTimeout(0).on('close', () => devServer.listeners.delete(send));
    return reply.type('text/event-stream').send(events);
  });

  app.get('/dev/builds/:build/game.js', ofBuild, ({ params: { build } }, reply) => {
    const { current } = devServer;
    if (!current) return reply.callNotFound();
    const { game, module } = current;
    // A replay of an earlier version.
    if (build !== game.build)
      return reply.redirect(`/games/${encodeURIComponent(game.id)}/builds/${encodeURIComponent(build)}.js`);
    return reply.type('text/javascript; charset=utf-8').send(`${module.code}//# sourceMappingURL=game.js.map\n`);
  });

  app.get('/dev/builds/:build/game.js.map', ofBuild, ({ params }, reply) => {
    const { current } = devServer;
    if (params.build !== current?.game.build) return reply.callNotFound();
    return reply.type('application/json').send(current.module.map);
  });

  const thrown = z.object({ revision: z.number(), message: z.string(), stack: z.string() });
  app.put('/dev/thrown', { schema: { body: thrown } }, ({ body: { revision, message, stack } }, reply) => {
    const { current, folder, status } = devServer;
    if (current && revision === status.revision) {
      // Browsers word their stacks differently, but agree on the places.
      const places = [...stack.matchAll(/\/dev\/builds\/(\w+)\/game\.js\?\d+:(\d+:\d+)/g)];
      const frames = places
        .filter(([, build]) => build === current.game.build)
        .map((place) => `    at page:${place[2]}`);
      const located = stackMapper(folder, 'page', current.module.map)(frames.join('\n'));
      devServer.problems.report('page', `${message}\n${located}`, located);
    }
    return reply.code(204).send();
  });

  const bots = { params: z.object({ id: Handle }), body: z.object({ count: z.int().min(0).max(MAX_BOTS_PER_ROOM) }) };
  app.put('/dev/rooms/:id/bots', { schema: bots }, async ({ params, body }, reply) => {
    await devServer.bots.setCount(connect(app.listeningOrigin), params.id, body.count).catch((error: unknown) => {
      throw error instanceof NotOwnerError ? roomNotFound() : error;
    });
    return reply.code(204).send();
  });
};

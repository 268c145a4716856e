import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import fastifyStatic from '@fastify/static';
import type { FastifyError, FastifyPluginAsync } from 'fastify';
import { ApiError } from '#core/api';
import type { RouteContext } from './context.js';
import { gzipOnce } from './gzip.js';

/** The page has an address for each thing under these, such as `/join/CODE`. */
export const PAGE_SECTIONS = ['/rooms/', '/join/', '/replays/', '/world/', '/queue/', '/leaderboards/'];
const PAGES = ['/', '/replays', '/admin', ...PAGE_SECTIONS.map((section) => `${section}*`)];

/** The web app, and what it loads of each game. */
export const fileRoutes: FastifyPluginAsync<RouteContext> = async (app, { lobby, rates, webApp, basePath }) => {
  const { builds, catalog } = lobby;
  const hidden = { schema: { hide: true } };
  // Its default would serve a `.env` or a `.git` that lies among a game's assets.
  await app.register(fastifyStatic, { serve: false, index: false, dotfiles: 'ignore' });
  app.addHook('onSend', gzipOnce());
  // A path that leaves its folder, or that no file can have.
  app.setErrorHandler<FastifyError>((error, _request, reply) => {
    if (error instanceof ApiError || (error.statusCode ?? 500) >= 500) throw error;
    reply.callNotFound();
  });

  for (const page of PAGES) {
    app.get(page, hidden, async (_, reply) => {
      // Every address in the page is relative to its base.
      const html = (await readFile(join(webApp, 'index.html'), 'utf8')).replace('<base href="', `$&${basePath}`);
      reply.headers({ etag: `W/"${hash('sha256', html, 'base64url')}"`, 'cache-control': 'no-cache' });
      return reply.type('text/html; charset=utf-8').send(html);
    });
  }

  app.get<{ Params: { '*': string } }>('/assets/*', hidden, ({ params }, reply) =>
    reply.sendFile(params['*'], join(webApp, 'assets'), { maxAge: '1y', immutable: true }),
  );

  app.get<{ Params: { game: string; '*': string } }>('/games/:game/assets/*', hidden, ({ params }, reply) =>
    reply.sendFile(params['*'], catalog.get(params.game).assetsFolder),
  );

  // A view can change while the build of the rules does not, so a browser asks each time whether its copy is current.
  app.get<{ Params: { game: string; build: string } }>(
    '/games/:game/builds/:build.js',
    hidden,
    async (request, reply) => {
      const { game, build } = request.params;
      if (!catalog.isCurrent(build)) await rates.count('replays', request);
      const { version, code } = await builds.browserModule(game, build);
      const etag = `W/"${build}-${version}"`;
      reply.headers({ etag, 'cache-control': 'public, no-cache' });
      if (request.headers['if-none-match'] === etag) return reply.code(304).send();
      return reply.type('text/javascript; charset=utf-8').send(code);
    },
  );
};

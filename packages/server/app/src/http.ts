// What holds for every route: limits on requests, headers, and the one shape of a refusal.
import { isUtf8 } from 'node:buffer';
import { IncomingMessage, STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import websocket from '@fastify/websocket';
import { fastify, type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import { ApiError, MAX_HANDLE_LENGTH, notFound } from '#core/api';
import { LimitError, PAGE_SECTIONS, type Quotas } from '#server/lobby';
import { limitConnections, limitFrames } from './connections.js';
import { refusalCounter, timeRequests } from './http-metrics.js';
import * as limits from './limits.js';
import { toConnectionRefusal, toRefusal } from './refusals.js';

const HEADERS = {
  'content-security-policy': [
    "default-src 'self'",
    // For rules that use WebAssembly. It does not allow `eval`.
    "script-src 'self' 'wasm-unsafe-eval'",
    "img-src 'self' data: blob:",
    "media-src 'self' data: blob:",
    "worker-src 'self' blob:",
    "object-src 'none'",
    "base-uri 'self'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join('; '),
  'x-content-type-options': 'nosniff',
  // An invitation link holds its room's code.
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};

/** Node takes any offer of an upgrade for one. Java's client and `curl --http2` offer h2c, and expect it to be ignored. */
class WebSocketOnlyRequest extends IncomingMessage {
  declare private offersUpgrade: boolean;

  get upgrade(): boolean {
    return this.offersUpgrade && this.headers.upgrade?.toLowerCase() === 'websocket';
  }

  set upgrade(offered: boolean) {
    this.offersUpgrade = offered;
  }
}

interface HttpOptions {
  readonly basePath: string;
  readonly trustProxy: readonly string[];
  readonly quotas: Quotas;
  readonly registry: Registry;
  readonly log: Logger;
}

/** Fastify's own logger stays off: it writes URLs, and those hold invitation codes. */
export async function createApp(options: HttpOptions): Promise<FastifyInstance> {
  const { basePath, trustProxy, quotas, registry, log } = options;
  const count = refusalCounter(registry);

  function refuse(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
    const refusal = toRefusal(error, request.routeOptions.bodyLimit);
    count(refusal);
    const route = request.routeOptions.url;
    if (refusal.cause) log.error({ err: refusal.cause, route }, 'A request failed');
    else log.debug({ route, refusal: refusal.code }, 'A request was refused');
    if (refusal instanceof LimitError && refusal.retryAfterSeconds)
      reply.header('retry-after', refusal.retryAfterSeconds);
    if (refusal.status === 401) reply.header('www-authenticate', 'Bearer');
    reply.code(refusal.status).headers(HEADERS).type('application/json').send(refusal.toJSON());
  }

  function refuseConnection(refusal: ApiError, socket: Socket): void {
    count(refusal);
    const body = JSON.stringify(refusal);
    const head = `HTTP/1.1 ${refusal.status} ${STATUS_CODES[refusal.status]}\r\nconnection: close`;
    socket.write(`${head}\r\ncontent-type: application/json\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
    socket.destroy();
  }

  const app = fastify({
    trustProxy: trustProxy.length > 0 && [...trustProxy],
    rewriteUrl: ({ url = '/' }) => asPageAddress(withoutBasePath(url, basePath)),
    bodyLimit: limits.MAX_BODY_BYTES,
    requestTimeout: limits.REQUEST_TIMEOUT_MS,
    connectionTimeout: limits.STALLED_CONNECTION_MS,
    http: {
      IncomingMessage: WebSocketOnlyRequest,
      headersTimeout: limits.REQUEST_TIMEOUT_MS,
      connectionsCheckingInterval: limits.REQUEST_CHECK_INTERVAL_MS,
    },
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: MAX_HANDLE_LENGTH },
    return503OnClosing: false,
    frameworkErrors(error, request, reply) {
      // No hook runs for a bad URL, so the plugin does not close a refused WebSocket, and Node has let go of it.
      if (request.raw instanceof WebSocketOnlyRequest && request.raw.upgrade) {
        reply.raw.once('finish', () => request.socket.destroy());
      }
      refuse(error, request, reply);
    },
    clientErrorHandler: (error, socket) =>
      socket.writable && error.code !== 'ECONNRESET'
        ? refuseConnection(toConnectionRefusal(error), socket)
        : socket.destroy(),
  });
  app.setValidatorCompiler(compileValidator).setSerializerCompiler(serializerCompiler);
  app.setErrorHandler(refuse).setNotFoundHandler((request, reply) => refuse(notFound(), request, reply));
  app.addHook('onRequest', ({ url, originalUrl, routeOptions }, reply, done) => {
    reply.headers(HEADERS);
    // A proxy that keeps these from the public knows them by their addresses at the root.
    done(url !== originalUrl && /^\/(metrics|internal)\b/.test(routeOptions.url ?? '') ? notFound() : undefined);
  });
  readBodiesAsJson(app);
  timeRequests(app, registry);

  await app.register(websocket, {
    options: { maxPayload: limits.MAX_FRAME_BYTES, maxFragments: limits.MAX_FRAGMENTS, perMessageDeflate: false },
    errorHandler(error, socket) {
      const { code } = error as NodeJS.ErrnoException;
      if (code?.startsWith('WS_ERR_')) count(new ApiError('bad_request', error.message));
      else log.warn({ err: error }, 'A WebSocket failed');
      socket.terminate();
    },
  });
  app.addHook('preValidation', async ({ ws, routeOptions }) => {
    if (ws && !/^\/internal\/|\/relay$/.test(routeOptions.url ?? '')) throw notFound();
  });
  limitConnections(app, quotas, trustProxy, refuseConnection);
  limitFrames(app, count);
  return app;
}

/** zod compares the `length` even of an object that is given for a text, and throws if that cannot be made a number. */
const compileValidator: typeof validatorCompiler = (route) => {
  const validate = validatorCompiler(route);
  return (data: unknown) => {
    try {
      return validate(data);
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      return { error: new ApiError('bad_request', `${route.httpPart}: an object is given for a text or a list`) };
    }
  };
};

/** Some proxies pass the base path on and others take it off, so every route answers with it and without. */
function withoutBasePath(url: string, basePath: string): string {
  const rest = url.slice(basePath.length);
  if (!basePath || !url.startsWith(basePath) || /^[^/?]/.test(rest)) return url;
  return rest.startsWith('/') ? rest : `/${rest}`;
}

/** The page reads its own address, and says what is wrong with a link that was cut short, such as `/join/AB%`. */
const asPageAddress = (url: string): string =>
  PAGE_SECTIONS.some((section) => url.startsWith(section)) ? url.replaceAll('%', '%25') : url;

/** Whatever type they claim: `curl -d` says it sends a form. No cookie grants anything, so a form gains nothing by it. */
function readBodiesAsJson(app: FastifyInstance): void {
  const parse = app.getDefaultJsonParser('error', 'error');
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<Buffer>('*', { parseAs: 'buffer' }, (request, body, done) => {
    const refusal = (problem: string) => new ApiError('bad_request', `body: ${problem}`);
    if (body.length === 0) return done(null, undefined);
    if (!isUtf8(body)) return done(refusal('must be UTF-8'));
    void parse(request, body.toString(), (error, value) => done(error && refusal('must be JSON'), value));
  });
}

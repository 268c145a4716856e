// What the routes share.
import type { Readable } from 'node:stream';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z, type ZodType } from 'zod';
import { ApiError, Code, ERROR_STATUS, Handle, type ErrorCode } from '#core/api';
import { hashSecret } from '#server/cluster';
import type { Gateways } from '#server/gateway';
import type { LobbyManager } from '../manager.js';
import { addressKey, type Rates } from '../rates.js';
import type { Caller } from '../seating.js';

export interface RouteContext {
  readonly lobby: LobbyManager;
  readonly rates: Rates;
  /** Undefined where WebRTC is turned off. */
  readonly gateways: Gateways | undefined;
  /** The folder of the web app. */
  readonly webApp: string;
  /** Where a proxy serves these routes, such as `/play`. Empty at the root. */
  readonly basePath: string;
  isAdminToken(token: string): boolean;
}

/** Every parameter that a path may have. */
const PARAMS = { id: Handle, queue: Handle, code: Code };
type ParamsOf<Path> = {
  [Name in keyof typeof PARAMS as Path extends `${string}:${Name}${string}` ? Name : never]: string;
};

export const security = [{ bearer: [] }];
/** A sign-in, which a server with guests does without, or the seat's token that opens a private room. */
export const optionalSecurity: Record<string, string[]>[] = [...security, {}];

const NoContent = z.undefined().describe('Done');
export const Refusal = z
  .object({ error: z.object({ code: z.enum(Object.keys(ERROR_STATUS) as ErrorCode[]), message: z.string() }) })
  .describe('A refusal');

/** It is checked against these schemas, and `/openapi.json` is written from them. */
interface RouteDescription<Body, Query, Answer> {
  readonly summary: string;
  readonly operationId?: string;
  readonly security?: typeof optionalSecurity;
  readonly querystring?: ZodType<Query>;
  readonly body?: ZodType<Body>;
  readonly bodyLimit?: number;
  /** A route without one answers 204. With `file`, the handler sends the answer itself. */
  readonly answer?: ZodType<Answer> | 'file';
  readonly status?: 201;
}

/** Returns the function that adds a route to the API. `shared` is added to each description. */
export function routeAdder(app: FastifyInstance, shared: object = {}) {
  return <Path extends string, Body, Query, Answer>(
    address: `${'GET' | 'POST'} ${Path}`,
    { answer, status, bodyLimit, ...description }: RouteDescription<Body, Query, Answer>,
    handle: (
      request: FastifyRequest<{ Params: ParamsOf<Path>; Body: Body; Querystring: Query }>,
      reply: FastifyReply,
    ) => NoInfer<Answer | Promise<Answer>>,
  ): void => {
    const [method, url] = address.split(' ');
    const named = Object.entries(PARAMS).filter(([name]) => url.includes(`:${name}`));
    const params = named.length > 0 && { params: z.object(Object.fromEntries(named)) };
    const code = status ?? (answer ? 200 : 204);
    const response = answer !== 'file' && { response: { [code]: answer ?? NoContent, '4xx': Refusal, '5xx': Refusal } };
    app.route({
      method,
      url,
      bodyLimit,
      schema: { ...shared, ...description, ...params, ...response },
      async handler(request, reply) {
        const result = await handle(request as Parameters<typeof handle>[0], reply);
        return answer === 'file' ? reply : reply.code(code).send(answer && result);
      },
    });
  };
}

export const bearerOf = (request: FastifyRequest): string | undefined =>
  /^Bearer +(\S.*)$/i.exec(request.headers.authorization ?? '')?.[1];

export function requireBearer(request: FastifyRequest): string {
  const token = bearerOf(request);
  if (!token) throw new ApiError('unauthorized', 'This needs a token, as "Authorization: Bearer TOKEN".');
  return token;
}

export const callerOf = (request: FastifyRequest, rates: Rates): Caller => ({
  address: addressKey(request.ip),
  hostname: request.hostname.replace(/^\[|\]$/g, ''),
  isGone: () => request.socket.destroyed,
  countCreate: () => rates.count('creates', request),
});

/** The caller, signed in by the bearer token unless `credentials` says otherwise. */
export async function playerOf(
  request: FastifyRequest,
  { lobby, rates }: RouteContext,
  credentials = { token: bearerOf(request), headers: request.headers },
): Promise<Caller> {
  const { guest } = Object(request.body) as { guest?: string };
  const { identity } = await lobby.hookRunner.authenticate({ ...credentials, address: request.ip });
  const isGuest = guest && identity === undefined;
  return { ...callerOf(request, rates), identity, guest: isGuest ? hashSecret(guest) : undefined };
}

/** Resolves when the answer has gone, or the client has. */
export const whenClosed = (reply: FastifyReply): Promise<unknown> =>
  new Promise((resolve) => reply.raw.once('close', resolve));

export const sendReplay = (reply: FastifyReply, roomId: string, replay: Readable): FastifyReply =>
  reply
    .type('application/octet-stream')
    .header('content-disposition', `attachment; filename="${roomId}.replay"`)
    .send(replay);

// What the routes share.
import type { Readable } from 'node:stream';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { ApiError, ERROR_STATUS, Handle, type ErrorCode, type Seat } from '#core/api';
import { hashSecret } from '#server/cluster';
import type { Gateways } from '#server/gateway';
import type { Caller } from '../context.js';
import type { LobbyManager } from '../manager.js';
import { addressKey, type Rates } from '../rates.js';
import type { Grant } from '../seating.js';
import { toSeat } from '../views.js';

export interface RouteContext {
  readonly lobby: LobbyManager;
  readonly rates: Rates;
  /** Undefined where WebRTC is turned off. */
  readonly gateways: Gateways | undefined;
  /** The host in this process, if there is one. */
  readonly localHostId: string | undefined;
  /** The folder of the web app. */
  readonly webApp: string;
  /** Where a proxy serves these routes, such as `/play`. Empty at the root. */
  readonly basePath: string;
  isAdminToken(token: string): boolean;
}

export const params = z.object({ id: Handle });
export const NoContent = z.undefined().describe('Done');
export const security = [{ bearer: [] }];
/** A sign-in, which a server with guests does without, or the seat's token that opens a private room. */
export const optionalSecurity: Record<string, string[]>[] = [...security, {}];

const Refusal = z
  .object({ error: z.object({ code: z.enum(Object.keys(ERROR_STATUS) as ErrorCode[]), message: z.string() }) })
  .describe('A refusal');
export const refusals = { '4xx': Refusal, '5xx': Refusal };

export const bearerOf = (request: FastifyRequest): string | undefined =>
  /^Bearer +(\S.*)$/i.exec(request.headers.authorization ?? '')?.[1];

export function requireBearer(request: FastifyRequest): string {
  const token = bearerOf(request);
  if (!token) throw new ApiError('unauthorized', 'This needs a token, as "Authorization: Bearer TOKEN".');
  return token;
}

export const callerOf = (request: FastifyRequest, rates: Rates): Caller => ({
  address: addressKey(request.ip),
  isGone: () => request.socket.destroyed,
  countCreate: () => rates.count('creates', request),
});

/** The caller, signed in by the bearer token unless `credentials` says otherwise. */
export async function playerOf(
  request: FastifyRequest,
  { lobby, rates }: Pick<RouteContext, 'lobby' | 'rates'>,
  credentials = { token: bearerOf(request), headers: request.headers },
): Promise<Caller> {
  const { guest } = Object(request.body) as { guest?: string };
  const { identity } = await lobby.hookRunner.authenticate({ ...credentials, address: request.ip });
  return {
    ...callerOf(request, rates),
    identity,
    guest: guest && identity === undefined ? hashSecret(guest) : undefined,
  };
}

/** A host in this process is reached by whatever name the client used for the lobby. */
export function seatFor(request: FastifyRequest, grant: Grant, { localHostId }: RouteContext): Seat {
  const reachedAs = grant.room.host === localHostId ? request.hostname.replace(/^\[|\]$/g, '') : undefined;
  return toSeat(grant, grant.publicHost ?? reachedAs);
}

/** Resolves when the answer has gone, or the client has. */
export const whenClosed = (reply: FastifyReply): Promise<unknown> =>
  new Promise((resolve) => reply.raw.once('close', resolve));

export const sendReplay = (reply: FastifyReply, roomId: string, replay: Readable): FastifyReply =>
  reply
    .type('application/octet-stream')
    .header('content-disposition', `attachment; filename="${roomId}.replay"`)
    .send(replay);

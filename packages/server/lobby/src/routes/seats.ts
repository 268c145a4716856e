import type { FastifyRequest } from 'fastify';
import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { JoinRequest, KickRequest, PartySeats, QuickJoinRequest, Seat } from '#core/api';
import type { Grant } from '#server/cluster';
import { toSeat } from '../views.js';
import {
  bearerOf,
  guestOf,
  NoContent,
  params,
  playerOf,
  refusals,
  requireBearer,
  security,
  type Context,
} from './context.js';

export const seatRoutes: FastifyPluginAsyncZod<Context> = async (app, { lobby, rates, localHostId }) => {
  const seat = { 200: Seat, ...refusals };
  const done = { 204: NoContent, ...refusals };

  /** A host in this process is reached by whatever name the client used for the lobby. */
  function answer(grant: Grant, request: FastifyRequest): Seat {
    const reachedAs = grant.room.host === localHostId ? request.hostname.replace(/^\[|\]$/g, '') : undefined;
    return toSeat(grant, grant.publicHost ?? reachedAs);
  }

  async function secretOf(request: FastifyRequest<{ Params: { id: string } }>): Promise<string> {
    // Before a missing token is refused, which would show that a private room exists.
    if (!bearerOf(request)) await lobby.locator.open(request.params.id, {});
    return requireBearer(request);
  }

  app.post(
    '/api/rooms/:id/join',
    { schema: { summary: 'Take a seat, or watch', params, body: JoinRequest, response: seat } },
    async (request) => {
      const { params, body } = request;
      const player = await playerOf(request, lobby, rates);
      if (body.password) await rates.count('passwords', request);
      const join = () => lobby.join(params.id, body, player);
      return answer(await (body.code || body.password ? rates.guess('guesses', request, join) : join()), request);
    },
  );

  app.post(
    '/api/quick-join',
    {
      schema: {
        summary: 'Take a seat in the fullest open public room, or else in a new one',
        body: QuickJoinRequest,
        response: { 200: PartySeats, ...refusals },
      },
    },
    async (request) => {
      const { body, ip: address } = request;
      const player = await playerOf(request, lobby, rates);
      // Each is a call to the studio's hook.
      await Promise.all((body.party ?? []).map(() => rates.count('requests', request)));
      const companions = (body.party ?? []).map(async ({ name, auth: token }) => {
        return { name, ...(await lobby.hookRunner.authenticate({ token, headers: {}, address })) };
      });
      const grants = await lobby.quickJoin(body, player, await Promise.all(companions));
      const [own, ...party] = grants.map((grant) => answer(grant, request));
      return { ...own, party: body.party && party };
    },
  );

  app.post(
    '/api/rooms/:id/rejoin',
    { schema: { summary: "A new ticket, and the room's present address", params, security, response: seat } },
    async (request) =>
      answer(await lobby.rejoin(request.params.id, await secretOf(request), guestOf(request, rates)), request),
  );

  app.post(
    '/api/rooms/:id/again',
    { schema: { summary: 'A seat in the room that follows this ended one', params, security, response: seat } },
    async (request) => {
      return answer(
        await lobby.playAgain(request.params.id, await secretOf(request), guestOf(request, rates)),
        request,
      );
    },
  );

  app.post(
    '/api/rooms/:id/leave',
    { schema: { summary: 'Give up a seat', params, security, response: done } },
    async (request, reply) => {
      await lobby.leave(request.params.id, await secretOf(request));
      return reply.code(204).send();
    },
  );

  app.post(
    '/api/rooms/:id/start',
    { schema: { summary: 'As the creator, stop holding the start', params, security, response: done } },
    async (request, reply) => {
      await lobby.releaseStart(request.params.id, await secretOf(request));
      return reply.code(204).send();
    },
  );

  app.post(
    '/api/rooms/:id/kick',
    { schema: { summary: 'As the creator, remove a member', params, security, body: KickRequest, response: done } },
    async (request, reply) => {
      await lobby.kick(request.params.id, await secretOf(request), request.body.memberId);
      return reply.code(204).send();
    },
  );
};

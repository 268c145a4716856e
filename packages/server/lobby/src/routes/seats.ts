import type { FastifyRequest } from 'fastify';
import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import type { ZodType } from 'zod';
import {
  AgainRequest,
  ApiError,
  BotRequest,
  ReadyRequest,
  TeamRequest,
  JoinRequest,
  KickRequest,
  PartySeats,
  QuickJoinRequest,
  Seat,
} from '#core/api';
import type { RoomVerb } from '#core/seats';
import type { Grant } from '../seating.js';
import {
  bearerOf,
  callerOf,
  NoContent,
  optionalSecurity,
  params,
  playerOf,
  refusals,
  requireBearer,
  seatFor,
  security,
  whenClosed,
  type RouteContext,
} from './context.js';

/** The verbs that need only a route: each goes to the seat rules as it is. */
const VERBS: { type: RoomVerb['type']; path: string; summary: string; body?: ZodType }[] = [
  { type: 'leave', path: 'leave', summary: 'Give up a seat' },
  { type: 'cancel', path: 'cancel', summary: 'Give up a join: this frees a seat only if that join made it' },
  { type: 'start', path: 'start', summary: 'As the creator, stop holding the start' },
  { type: 'kick', path: 'kick', summary: 'As the creator, remove a member', body: KickRequest },
  { type: 'setTeam', path: 'team', summary: 'Before the start, change teams', body: TeamRequest },
  { type: 'setReady', path: 'ready', summary: 'Before the start, say whether you are ready', body: ReadyRequest },
];

export const seatRoutes: FastifyPluginAsyncZod<RouteContext> = async (app, context) => {
  const { lobby, rates } = context;
  const seat = { 200: Seat, ...refusals };
  const done = { 204: NoContent, ...refusals };

  const answer = (grant: Grant, request: FastifyRequest): Seat => seatFor(request, grant, context);

  async function secretOf(request: FastifyRequest<{ Params: { id: string } }>): Promise<string> {
    // Before a missing token is refused, which would show that a private room exists.
    if (!bearerOf(request)) await lobby.locator.open(request.params.id, {});
    return requireBearer(request);
  }

  app.post(
    '/api/rooms/:id/join',
    {
      schema: {
        operationId: 'joinRoom',
        summary: 'Take a seat, or watch',
        security: optionalSecurity,
        params,
        body: JoinRequest,
        response: seat,
      },
    },
    async (request) => {
      const { params, body } = request;
      const player = await playerOf(request, { lobby, rates });
      if (body.password) await rates.count('passwords', request);
      const join = () => lobby.seating.join(params.id, body, player);
      return answer(await (body.code || body.password ? rates.guess('guesses', request, join) : join()), request);
    },
  );

  app.post(
    '/api/quick-join',
    {
      schema: {
        operationId: 'quickJoin',
        security: optionalSecurity,
        summary: 'Take a seat in the fullest open public room, or else in a new one',
        body: QuickJoinRequest,
        response: { 200: PartySeats, ...refusals },
      },
    },
    async (request, reply) => {
      const { body, ip: address } = request;
      const { party = [] } = body;
      const player = await playerOf(request, { lobby, rates });
      if ('code' in party) {
        if (body.key) throw new ApiError('bad_request', 'party: those who share a key need no code');
        await rates.count('entries', request);
        return answer(await lobby.queues.gather({ ...body, party }, player, whenClosed(reply)), request);
      }
      // Each is a call to the studio's hook.
      await Promise.all(party.map(() => rates.count('requests', request)));
      const companions = party.map(async ({ name, auth: token }) => {
        return { name, ...(await lobby.hookRunner.authenticate({ token, headers: {}, address })) };
      });
      const applicants = [
        { name: body.name, identity: player.identity, guest: player.guest },
        ...(await Promise.all(companions)),
      ];
      const grants = await lobby.seating.grant(applicants, (joiners) =>
        lobby.matchmaker.quickJoin(body, joiners, player),
      );
      const [own, ...others] = grants.map((grant) => answer(grant, request));
      return { ...own, party: body.party && others };
    },
  );

  app.post(
    '/api/rooms/:id/rejoin',
    {
      schema: {
        operationId: 'rejoinRoom',
        summary: "A new ticket, and the room's present address",
        params,
        security,
        response: seat,
      },
    },
    async (request) =>
      answer(await lobby.seating.rejoin(request.params.id, await secretOf(request), callerOf(request, rates)), request),
  );

  app.post(
    '/api/rooms/:id/again',
    {
      schema: {
        operationId: 'playAgain',
        summary: 'A seat in the room that follows this ended one',
        params,
        security,
        body: AgainRequest.nullish(),
        response: seat,
      },
    },
    async (request) => {
      const token = await secretOf(request);
      // The header has the seat's token, so the sign-in comes in the body.
      const auth = request.body?.auth;
      const headers = { ...request.headers, authorization: auth && `Bearer ${auth}` };
      const player = await playerOf(request, { lobby, rates }, { token: auth, headers });
      return answer(await lobby.matchmaker.playAgain(request.params.id, token, player), request);
    },
  );

  app.post(
    '/api/rooms/:id/bots',
    {
      schema: {
        summary: 'As the creator, add a bot before the start',
        params,
        security,
        body: BotRequest.nullish(),
        response: done,
      },
    },
    async (request, reply) => {
      await lobby.seating.addBot(
        request.params.id,
        await secretOf(request),
        request.body?.team,
        callerOf(request, rates),
      );
      return reply.code(204).send();
    },
  );

  for (const { type, path, summary, body } of VERBS) {
    const schema = { operationId: type, summary, params, security, ...(body && { body }), response: done };
    app.post(`/api/rooms/:id/${path}`, { schema }, async (request, reply) => {
      const verb = { ...(body && (request.body as object)), type } as RoomVerb;
      await lobby.seating.ask(request.params.id, await secretOf(request), verb);
      return reply.code(204).send();
    });
  }
};

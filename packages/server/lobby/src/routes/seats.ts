import type { FastifyPluginAsync, FastifyRequest } from 'fastify';
import type { ZodType } from 'zod';
import * as api from '#core/api';
import type { RoomVerb } from '#core/seats';
import { bearerOf, callerOf, optionalSecurity, playerOf, requireBearer, routeAdder, security } from './context.js';
import { whenClosed, type RouteContext } from './context.js';

/** The verbs that need only a route: each goes to the seat rules as it is. */
const VERBS: { type: RoomVerb['type']; path: string; summary: string; body?: ZodType<object> }[] = [
  { type: 'leave', path: 'leave', summary: 'Give up a seat' },
  { type: 'cancel', path: 'cancel', summary: 'Give up a join: this frees a seat only if that join made it' },
  { type: 'start', path: 'start', summary: 'As the creator, stop holding the start' },
  { type: 'kick', path: 'kick', summary: 'As the creator, remove a member', body: api.KickRequest },
  { type: 'setTeam', path: 'team', summary: 'Before the start, change teams', body: api.TeamRequest },
  { type: 'setReady', path: 'ready', summary: 'Before the start, say whether you are ready', body: api.ReadyRequest },
];

export const seatRoutes: FastifyPluginAsync<RouteContext> = async (app, context) => {
  const { lobby, rates } = context;
  const { hookRunner, locator, matchmaker, queues, seating } = lobby;
  const route = routeAdder(app, { security });

  async function secretOf(request: FastifyRequest<{ Params: { id: string } }>): Promise<string> {
    // Before a missing token is refused, which would show that a private room exists.
    if (!bearerOf(request)) await locator.open(request.params.id, {});
    return requireBearer(request);
  }

  route(
    'POST /api/rooms/:id/join',
    {
      operationId: 'joinRoom',
      summary: 'Take a seat, or watch',
      security: optionalSecurity,
      body: api.JoinRequest,
      answer: api.Seat,
    },
    async (request) => {
      const { params, body } = request;
      const player = await playerOf(request, context);
      if (body.password) await rates.count('passwords', request);
      const join = () => seating.join(params.id, body, player);
      return body.code || body.password ? rates.guess('guesses', request, join) : join();
    },
  );

  route(
    'POST /api/quick-join',
    {
      operationId: 'quickJoin',
      summary: 'Take a seat in the fullest open public room, or else in a new one',
      security: optionalSecurity,
      body: api.QuickJoinRequest,
      answer: api.PartySeats,
    },
    async (request, reply) => {
      const { body, ip: address } = request;
      const { party = [] } = body;
      const player = await playerOf(request, context);
      if ('code' in party) {
        if (body.key) throw new api.ApiError('bad_request', 'party: those who share a key need no code');
        await rates.count('entries', request);
        return queues.gather({ ...body, party }, player, whenClosed(reply));
      }
      // Each is a call to the studio's hook.
      await Promise.all(party.map(() => rates.count('requests', request)));
      const companions = party.map(async ({ name, auth: token }) => {
        return { name, ...(await hookRunner.authenticate({ token, headers: {}, address })) };
      });
      const people = [
        { name: body.name, identity: player.identity, guest: player.guest },
        ...(await Promise.all(companions)),
      ];
      const [own, ...others] = await seating.grant(people, player, (all) => matchmaker.quickJoin(body, all, player));
      return { ...own, party: body.party && others };
    },
  );

  route(
    'POST /api/rooms/:id/rejoin',
    { operationId: 'rejoinRoom', summary: "A new ticket, and the room's present address", answer: api.Seat },
    async (request) => seating.rejoin(request.params.id, await secretOf(request), callerOf(request, rates)),
  );

  route(
    'POST /api/rooms/:id/again',
    {
      operationId: 'playAgain',
      summary: 'A seat in the room that follows this ended one',
      body: api.AgainRequest.nullish(),
      answer: api.Seat,
    },
    async (request) => {
      const token = await secretOf(request);
      // The header has the seat's token, so the sign-in comes in the body.
      const auth = request.body?.auth;
      const headers = { ...request.headers, authorization: auth && `Bearer ${auth}` };
      return matchmaker.playAgain(request.params.id, token, await playerOf(request, context, { token: auth, headers }));
    },
  );

  route(
    'POST /api/rooms/:id/bots',
    { summary: 'As the creator, add a bot before the start', body: api.BotRequest.nullish() },
    async (request) =>
      seating.addBot(request.params.id, await secretOf(request), request.body?.team, callerOf(request, rates)),
  );

  for (const { type, path, ...description } of VERBS) {
    route(`POST /api/rooms/:id/${path}`, { operationId: type, ...description }, async (request) => {
      const verb = { ...(description.body && (request.body as object)), type } as RoomVerb;
      await seating.ask(request.params.id, await secretOf(request), verb);
    });
  }
};

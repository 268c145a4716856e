// What a studio's back end can do with rooms, from its own process or through the admin API. No hook or quota applies.
import { ApiError, type SendRequest, type StudioRoom, type StudioRoomRequest } from '#core/api';
import { OPERATOR } from '#core/seats';
import { teamCountOf, ValueError } from '#core/sim';
import { hashSecret, newSecret, sleep } from '#server/cluster';
import { checkArrival, withArrival } from './arrivals.js';
import { keepTrying } from './creation-lock.js';
import { roomWithKey } from './keyed-rooms.js';
import { SEND_RETRY_MS, SEND_TIMEOUT_MS } from './limits.js';
import type { LobbyManager } from './manager.js';
import { isRefusal } from './refusals.js';
import type { Caller, RoomPlan } from './seating.js';
import { toBackEndRoom } from './views.js';

/** It has no `hostname`: the name by which it reaches this server need not be one that players can use. */
const BACK_END: Caller = { isGone: () => false };
/** Of a command's hashed id, which its match keeps for ten minutes. */
const ID_LENGTH = 22;

/** With the key of a room that is there already, it reserves the seats in that one. */
export async function createStudioRoom(lobby: LobbyManager, request: StudioRoomRequest): Promise<StudioRoom> {
  const { catalog, clock, hooks, locator, seating } = lobby;
  const { game, options, key, seats } = request;
  const { layout } = catalog.get(game);
  const chosen = await catalog.settings({ game, options, private: true });
  const settings = { ...chosen, reservedOnly: true, allowSpectators: chosen.allowSpectators && !!hooks.allowJoin };
  if (seats.length > layout.maxPlayers)
    throw new ApiError('bad_request', `seats: this game has only ${layout.maxPlayers}`);
  const teams = teamCountOf(layout, settings.options);
  const people = seats.map((seat, index) => {
    const refusal = (why: string) => new ApiError('bad_request', `seats.${index}${why}`);
    const isRepeated =
      seat.identity !== undefined && seats.findIndex(({ identity }) => identity === seat.identity) < index;
    if (isRepeated) throw refusal('.identity: has another seat already');
    if ((seat.team ?? 0) > teams)
      throw refusal(teams ? `.team: must be from 1 to ${teams}` : '.team: this room has no teams');
    try {
      return { ...seat, arrival: checkArrival(layout, seat.arrival) };
    } catch (error) {
      throw error instanceof ValueError ? refusal(`: ${error.message}`) : error;
    }
  });

  const plan: RoomPlan = { cause: 'create', settings, gate: { waitsFor: 'group', sinceMs: 0 } };
  let room = await (key === undefined
    ? seating.open(plan, BACK_END)
    : keepTrying(clock, BACK_END, () => roomWithKey(lobby, key, plan, BACK_END)));
  if (!room.settings.reservedOnly && !hooks.allowCreate) {
    const why = `a player made room ${room.id} with it, and anybody can join that`;
    throw new ApiError('forbidden', `key: ${why}. Close it first`);
  }
  if (people.length === 0) return { room: toBackEndRoom(room), seats: [] };
  try {
    const granted = await seating.grant(people, BACK_END, async (joiners) => {
      const party = await Promise.all(joiners.map((one) => (one.arrival ? one : withArrival(lobby, room, one, true))));
      const answer = await seating.admit(room, { party, reserved: true }, BACK_END);
      room = answer.room;
      return answer;
    });
    return { room: toBackEndRoom(room), seats: granted };
  } catch (error) {
    if (key === undefined) await Promise.allSettled([locator.send(room, { type: 'close', by: OPERATOR })]);
    throw error;
  }
}

/** Resolves once the tick that applied it is stored. It follows the room through a move or a failover meanwhile. */
export async function sendServerCommand(lobby: LobbyManager, roomId: string, request: SendRequest): Promise<void> {
  const { clock, locator, randomBytes } = lobby;
  const id = hashSecret(request.id ?? newSecret(randomBytes)).slice(0, ID_LENGTH);
  for (const deadlineMs = clock.nowMs() + SEND_TIMEOUT_MS; ; await sleep(clock, SEND_RETRY_MS)) {
    try {
      return await locator.callOwnerOrRestore(await locator.find(roomId), (host) =>
        host.send({ ...request, roomId, id }),
      );
    } catch (error) {
      if (!isRefusal(error, 'unavailable', 'no_capacity') || clock.nowMs() > deadlineMs) throw error;
    }
  }
}

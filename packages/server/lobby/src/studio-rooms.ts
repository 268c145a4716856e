// What a studio's back end can do with rooms, from its own process or through the admin API. No hook or quota applies.
import { ApiError, type SendRequest, type StudioRoomRequest } from '#core/api';
import { OPERATOR } from '#core/seats';
import { teamCountOf, ValueError } from '#core/sim';
import { hashSecret, newSecret, sleep, type RoomRecord } from '#server/cluster';
import { checkArrival } from './arrivals.js';
import type { Caller, LobbyContext } from './context.js';
import type { KeyedRooms } from './keyed-rooms.js';
import { SEND_RETRY_MS, SEND_TIMEOUT_MS } from './limits.js';
import { isRefusal } from './refusals.js';
import type { Grant, Seating } from './seating.js';

const BACK_END: Caller = { address: undefined, isGone: () => false, countCreate: async () => {} };
/** Of a command's hashed id, which its match keeps for ten minutes. */
const ID_LENGTH = 22;

export class StudioRooms {
  constructor(
    private readonly lobby: LobbyContext,
    private readonly seating: Seating,
    private readonly keyedRooms: KeyedRooms,
  ) {}

  /** With the key of a room that is there already, it reserves the seats in that one. */
  async create({ game, options, key, seats }: StudioRoomRequest): Promise<{ room: RoomRecord; grants: Grant[] }> {
    const { catalog, hooks, locator } = this.lobby;
    const { layout } = catalog.get(game);
    const chosen = await catalog.settings({ game, options, private: true });
    const settings = { ...chosen, reservedOnly: true, allowSpectators: chosen.allowSpectators && !!hooks.allowJoin };
    if (seats.length > layout.maxPlayers)
      throw new ApiError('bad_request', `seats: this game has only ${layout.maxPlayers}`);
    const teams = teamCountOf(layout, settings.options);
    const applicants = seats.map((seat, index) => {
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

    const plan = { settings, gate: { waitsFor: 'group', sinceMs: 0 } as const };
    const room = await (key === undefined
      ? this.seating.open(plan, 'create', BACK_END)
      : this.keyedRooms.findOrCreate(key, plan, 'create', BACK_END));
    if (!room.settings.reservedOnly && !hooks.allowCreate) {
      throw new ApiError(
        'forbidden',
        `key: a player made room ${room.id} with it, and anybody can join that. Close it first`,
      );
    }
    if (applicants.length === 0) return { room, grants: [] };
    try {
      const grants = await this.seating.grant(applicants, async (joiners) => {
        const party = await Promise.all(
          joiners.map((joiner) => (joiner.arrival ? joiner : this.lobby.arrivals.load(room, joiner))),
        );
        return this.seating.admit(room, { party, reserved: true }, BACK_END);
      });
      return { room: grants[0].room, grants };
    } catch (error) {
      if (key === undefined) await Promise.allSettled([locator.send(room, { type: 'close', by: OPERATOR })]);
      throw error;
    }
  }

  /** Resolves once the tick that applied it is stored. It follows the room through a move or a failover meanwhile. */
  async send(roomId: string, { name, values, id: given }: SendRequest): Promise<void> {
    const { clock, locator, randomBytes } = this.lobby;
    const id = hashSecret(given ?? newSecret(randomBytes)).slice(0, ID_LENGTH);
    for (const deadlineMs = clock.nowMs() + SEND_TIMEOUT_MS; ; await sleep(clock, SEND_RETRY_MS)) {
      try {
        return await locator.callOwnerOrRestore(await locator.find(roomId), (host) =>
          host.send({ roomId, id, name, values }),
        );
      } catch (error) {
        if (!isRefusal(error, 'unavailable', 'no_capacity') || clock.nowMs() > deadlineMs) throw error;
      }
    }
  }
}

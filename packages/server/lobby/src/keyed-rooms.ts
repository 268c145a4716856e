// The one room of a game that has a key. Its invitation code is derived from both, and the directory lets only one room
// have a code, so there is never a second, whatever the lobbies do.
import { createHash } from 'node:crypto';
import { ApiError } from '#core/api';
import { hashSecret, KeyedMutex, sleep, type RoomRecord, type RoomSettings } from '#server/cluster';
import type { Caller, LobbyContext } from './context.js';
import type { CreateAttempt } from './hooks.js';
import * as limits from './limits.js';
import { isRefusal, LimitError, tooManyWorlds } from './refusals.js';
import { ListName } from './room-lists.js';
import type { RoomPlan, Seating } from './seating.js';

/** Longer than any code that is drawn at random, and too long for two keys to share. */
const CODE_LENGTH = 24;

export const codeOfKey = (game: string, key: string): string =>
  createHash('sha256')
    .update(JSON.stringify([game, key]))
    .digest('hex')
    .slice(0, CODE_LENGTH)
    .toUpperCase();

export class KeyedRooms {
  private readonly mutex = new KeyedMutex();

  constructor(
    private readonly lobby: LobbyContext,
    private readonly seating: Seating,
  ) {}

  /** `plan` is for the room that is made if there is none, or the last has ended. */
  findOrCreate(key: string, plan: RoomPlan, cause: CreateAttempt['cause'], caller: Caller): Promise<RoomRecord> {
    const { catalog, clock, directory, index } = this.lobby;
    const code = codeOfKey(plan.settings.game, key);
    const persistent = catalog.get(plan.settings.game).layout.persistent;
    const madeBy = persistent && caller.address !== undefined ? hashSecret(caller.address) : undefined;
    const settings = { ...plan.settings, private: true, key, persistent, madeBy };

    return this.mutex.run(code, async () => {
      for (const deadlineMs = clock.nowMs() + limits.MATCHMAKING_TIMEOUT_MS; ;) {
        const held = await directory.roomByCode(code);
        // A room has no port until its host has opened it.
        if (held && !held.end && held.udpPort !== 0) return index.note(held);
        try {
          if ((!held || held.end) && (await directory.isSettled())) {
            if (persistent) this.requireSpace(settings);
            return await this.seating.open({ ...plan, settings, code, follows: held?.id }, cause, caller);
          }
        } catch (error) {
          // Another lobby may have been first.
          if (!isRefusal(error, 'unavailable')) throw error;
        }
        if (clock.nowMs() > deadlineMs || caller.isGone())
          throw new ApiError('unavailable', 'That room could not be opened in time. Try again.');
        await sleep(clock, limits.KEYED_ROOM_POLL_MS);
      }
    });
  }

  /** Worlds are never pruned, so these count all that there are, and not those of late. */
  private requireSpace({ madeBy }: RoomSettings): void {
    const { index, quotas } = this.lobby;
    const worlds = index.lists.count(ListName.worlds());
    if (worlds >= (madeBy ? limits.MAX_WORLDS_FOR_PLAYERS : limits.MAX_WORLDS)) {
      throw tooManyWorlds();
    }
    if (madeBy && quotas.enabled && index.lists.count(ListName.worlds(madeBy)) >= limits.MAX_WORLDS_PER_ADDRESS) {
      throw new LimitError('worlds', `One address may make at most ${limits.MAX_WORLDS_PER_ADDRESS} worlds.`);
    }
  }
}

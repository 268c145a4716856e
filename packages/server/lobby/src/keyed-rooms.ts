// The one room of a game that has a key. Its invitation code is derived from both, and the directory lets only one room
// have a code, so there is never a second, whatever the lobbies do.
import { createHash } from 'node:crypto';
import { hashSecret, type RoomRecord } from '#server/cluster';
import { MAX_WORLDS, MAX_WORLDS_FOR_PLAYERS, MAX_WORLDS_PER_ADDRESS } from './limits.js';
import { hasOpened } from './listing.js';
import type { LobbyManager } from './manager.js';
import { ignoring, LimitError } from './refusals.js';
import { ListName } from './room-lists.js';
import type { Caller, RoomPlan } from './seating.js';

/** Longer than any code that is drawn at random, and too long for two keys to share. */
const CODE_LENGTH = 24;

export const codeOfKey = (game: string, key: string): string =>
  createHash('sha256')
    .update(JSON.stringify([game, key]))
    .digest('hex')
    .slice(0, CODE_LENGTH)
    .toUpperCase();

/** `plan` is for the room that is made if there is none, or the last has ended. Undefined means: look again. */
export async function roomWithKey(
  lobby: LobbyManager,
  key: string,
  plan: RoomPlan,
  caller: Caller,
): Promise<RoomRecord | undefined> {
  const { catalog, creationLock, directory, index, seating } = lobby;
  const code = codeOfKey(plan.settings.game, key);
  const { persistent } = catalog.get(plan.settings.game).layout;
  const madeBy = persistent && caller.address !== undefined ? hashSecret(caller.address) : undefined;
  const settings = { ...plan.settings, private: true, key, persistent, madeBy };
  const isOpen = (record: RoomRecord) => !record.end && hasOpened(record);

  async function create(): Promise<RoomRecord | undefined> {
    const held = await directory.roomByCode(code);
    if (held && isOpen(held)) return index.note(held);
    if (!(await directory.isSettled())) return undefined;
    if (persistent) requireSpaceForWorld(lobby, madeBy);
    // A create that failed has left its claim on the code. This one goes on with that room, at a later epoch.
    const before = held && !held.end ? { id: held.id, epoch: held.epoch } : { follows: held?.id };
    return seating.open({ ...plan, ...before, settings, code }, caller).catch(ignoring('unavailable'));
  }

  const held = await directory.roomByCode(code);
  if (held && isOpen(held)) return index.note(held);
  // Only the code says which room has the key, so the lock's own pointer is not followed.
  return creationLock.findOrCreate({ key: `key:${code}`, suits: () => false, create });
}

/** Worlds are never pruned, so these count all that there are, and not those of late. */
export function requireSpaceForWorld({ index, quotas }: LobbyManager, madeBy?: string): void {
  if (index.lists.count(ListName.worlds()) >= (madeBy ? MAX_WORLDS_FOR_PLAYERS : MAX_WORLDS)) {
    throw new LimitError('all_worlds', 'This server has as many worlds as it can keep.');
  }
  if (madeBy && quotas.enabled && index.lists.count(ListName.worlds(madeBy)) >= MAX_WORLDS_PER_ADDRESS) {
    throw new LimitError('worlds', `One address may make at most ${MAX_WORLDS_PER_ADDRESS} worlds.`);
  }
}

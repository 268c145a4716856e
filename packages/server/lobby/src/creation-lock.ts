import { ApiError } from '#core/api';
import { newSecret, sleep, type Clock, type RoomRecord } from '#server/cluster';
import { CREATION_CLAIM_MS, MATCHMAKING_POLL_MS, MATCHMAKING_TIMEOUT_MS, POINTER_LIFE_MS } from './limits.js';
import type { LobbyManager } from './manager.js';
import { ignoring, PERSONAL_REFUSALS } from './refusals.js';
import type { Caller } from './seating.js';

const CREATING = 'creating:';

interface WantedRoom {
  /** Those who name the same key get the same room. */
  readonly key: string;
  /** Whether the room that the key points to will do. If not, it is replaced. */
  suits(record: RoomRecord): boolean;
  create(): Promise<RoomRecord | undefined>;
}

/** Lets requests at any number of lobbies agree on one room, through a compare-and-set pointer in the directory. */
export class RoomCreationLock {
  private readonly underway = new Map<string, Promise<RoomRecord | undefined>>();

  constructor(private readonly lobby: LobbyManager) {}

  /** Resolves to nothing if the caller should look again. One request a key does the work; the others share it. */
  async findOrCreate(wanted: WantedRoom): Promise<RoomRecord | undefined> {
    const others = this.underway.get(wanted.key);
    // What was refused to that caller in person may be granted to this one.
    if (others) return others.catch(ignoring(...PERSONAL_REFUSALS));
    const own = this.follow(wanted).finally(() => this.underway.delete(wanted.key));
    this.underway.set(wanted.key, own);
    return own;
  }

  private async follow({ key, suits, create }: WantedRoom): Promise<RoomRecord | undefined> {
    const { clock, directory, locator, randomBytes } = this.lobby;
    const pointer = await directory.store.get(key);
    if (pointer?.startsWith(CREATING)) return sleep(clock, MATCHMAKING_POLL_MS);
    const pointed = pointer && (await locator.current(pointer, 'operator').catch(ignoring('room_not_found')));
    if (pointed && suits(pointed)) return pointed;

    const claim = CREATING + newSecret(randomBytes);
    if ((await directory.store.compareAndSet(key, pointer, claim, CREATION_CLAIM_MS)) !== claim) return undefined;
    let created: RoomRecord | undefined;
    try {
      return (created = await create());
    } finally {
      // If this write fails, the claim lapses by itself.
      await Promise.allSettled([directory.store.compareAndSet(key, claim, created?.id ?? '', POINTER_LIFE_MS)]);
    }
  }
}

/** Until an attempt resolves to something, the caller has gone, or the time is up. */
export async function keepTrying<T>(clock: Clock, caller: Caller, attempt: () => Promise<T | undefined>): Promise<T> {
  const deadlineMs = clock.nowMs() + MATCHMAKING_TIMEOUT_MS;
  while (clock.nowMs() < deadlineMs && !caller.isGone()) {
    const answer = await attempt();
    if (answer) return answer;
    await sleep(clock, MATCHMAKING_POLL_MS);
  }
  throw new ApiError('unavailable', 'No seat could be found in time. Try again.');
}

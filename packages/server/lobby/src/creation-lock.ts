import { newSecret, sleep, type RoomRecord } from '#server/cluster';
import type { LobbyContext } from './context.js';
import { CREATION_CLAIM_MS, MATCHMAKING_POLL_MS, POINTER_LIFE_MS } from './limits.js';
import { isRefusal } from './refusals.js';

const CREATING = 'creating:';

export interface WantedRoom {
  /** Those who name the same key get the same room. */
  readonly key: string;
  /** Whether the room that the key points to will do. If not, it is replaced. */
  suits(record: RoomRecord): boolean;
  create(): Promise<RoomRecord>;
}

/** Lets requests at any number of lobbies agree on one room, through a compare-and-set pointer in the directory. */
export class RoomCreationLock {
  private readonly underway = new Map<string, Promise<RoomRecord | undefined>>();

  constructor(private readonly lobby: LobbyContext) {}

  /** Resolves to nothing if the caller should look again. One request a key does the work; the others share it. */
  async findOrCreate(wanted: WantedRoom): Promise<RoomRecord | undefined> {
    const others = this.underway.get(wanted.key);
    if (!others) {
      const own = this.follow(wanted).finally(() => this.underway.delete(wanted.key));
      this.underway.set(wanted.key, own);
      return own;
    }
    try {
      return await others;
    } catch (error) {
      // What was refused to that caller in person may be granted to this one.
      if (isRefusal(error, 'rate_limited', 'forbidden', 'unauthorized')) return undefined;
      throw error;
    }
  }

  private async follow({ key, suits, create }: WantedRoom): Promise<RoomRecord | undefined> {
    const pointer = await this.lobby.directory.get(key);
    if (pointer?.startsWith(CREATING)) return sleep(this.lobby.clock, MATCHMAKING_POLL_MS);
    const pointed = pointer ? await this.current(pointer) : undefined;
    if (pointed && suits(pointed)) return pointed;

    const claim = CREATING + newSecret(this.lobby.randomBytes);
    if ((await this.lobby.directory.compareAndSet(key, pointer, claim, CREATION_CLAIM_MS)) !== claim) return undefined;
    let created: RoomRecord | undefined;
    try {
      return (created = await create());
    } finally {
      // If this write fails, the claim lapses by itself.
      await Promise.allSettled([this.lobby.directory.compareAndSet(key, claim, created?.id ?? '', POINTER_LIFE_MS)]);
    }
  }

  private async current(id: string): Promise<RoomRecord | undefined> {
    try {
      return await this.lobby.locator.current(id, 'operator');
    } catch (error) {
      if (isRefusal(error, 'room_not_found')) return undefined;
      throw error;
    }
  }
}

import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import type { Clock } from '../clock.js';
import * as limits from '../limits.js';
import { idAt, kindOf, placeOf, reindex } from './indexes.js';
import { encodeLogEntry, type RoomFrames } from './log-entry.js';
import { mayClaim, mayWrite, sameOwner, supersedes } from './ownership.js';
import { ratingUpdateOf } from './ratings.js';
import type { HostEntry, HostLease, RoomRecord } from './records.js';
import { nextToExpire, type Expiry, type Retention } from './retention.js';
import { DirectoryError, type DirectoryStore, type DueRoom, type IndexEntry, type LogAppend } from './store.js';
import type { RoomProgress, RoomRow, RoomWrite, StoredRoom } from './store.js';
import { UnreadableRecordError } from './stored-record.js';

/**
 * `superseded`: another owns the room or has ended it, or another room has its code, and nothing was written.
 * `replay-gap`: the stored replay is shorter than `offset`, and nothing was written.
 */
type WriteOutcome = 'written' | 'superseded' | 'replay-gap';

export interface RecordPage {
  readonly rooms: RoomRecord[];
  readonly next: string | null;
}

type LogOptions = Pick<LogAppend, 'keepEntries' | 'durable'>;

/** What to make of a stored room. With no `row` it is removed. */
interface Update extends RoomWrite {
  readonly row: RoomRow | undefined;
  readonly leaves?: IndexEntry;
  readonly enters?: IndexEntry;
}

/**
 * What the nodes of a cluster share, as one node uses it. A call rejects with a `DirectoryError` if the store fails. A
 * write that was rejected may still have happened, so each is safe to repeat.
 */
export class Directory {
  /** As this node last read or wrote them, which spares a read before a write. The store checks that it still holds. */
  private readonly known = new LRUCache<string, StoredRoom>({ max: limits.MAX_REMEMBERED_ROOMS });
  /** The store's generation when each host last renewed its lease. */
  private readonly generations = new Map<string, string>();

  constructor(
    /** What needs no decision, such as a replay, a value or a rating, is asked of the store itself. */
    readonly store: DirectoryStore,
    private readonly clock: Clock,
  ) {}

  /** Resolves to whether the lease was unbroken: false if it is new or had lapsed, or if writes may have been lost. */
  async renewLease(lease: HostLease): Promise<boolean> {
    const { wasLive, generation } = await this.store.renewLease(lease);
    const unbroken = wasLive && this.generations.get(lease.id) === generation;
    this.generations.set(lease.id, generation);
    return unbroken;
  }

  async hosts(): Promise<HostEntry[]> {
    return (await this.store.leases()).flatMap(({ lease, lapsedMs }) =>
      lease ? { ...lease, live: lapsedMs < 0 } : [],
    );
  }

  /** False for one lease after the store may have lost writes, while hosts write again what they know. */
  async isSettled(): Promise<boolean> {
    return (await this.store.generationMs()) >= limits.LEASE_MS;
  }

  /**
   * Takes a room, given its record as it was read with a higher epoch. A new room needs its code to be free, or that of
   * the room that it follows. It is listed by its first write, and forgotten if none comes.
   */
  async claimRoom(record: RoomRecord): Promise<boolean> {
    const outcome = await this.update(record.id, (held) => {
      if (held && !mayClaim(record, held.record)) return 'refused';
      const { stage, replayBytes } = held ?? { stage: 'claimed' as const, replayBytes: 0 };
      // A takeover that a replica missed could be made again at the same epoch, and the two owners would then tie.
      return {
        row: { record, stage, replayBytes },
        ...(stage === 'claimed' ? { code: 'reserve' } : { durable: true }),
      };
    });
    return outcome === 'done';
  }

  /** The owner's write, whole or not at all. An end is always `durable`. */
  async writeRoom(record: RoomRecord, progress?: RoomProgress): Promise<WriteOutcome> {
    // Written again, an end that has since been pruned would be delivered and rated a second time.
    if (progress?.wasStored && placeOf(record) <= ((await this.store.get(prunedKey(record))) ?? '')) return 'written';
    const outcome = await this.update(record.id, (held): Update | WriteOutcome => {
      if (held && !mayWrite(record, held.record, progress?.wasStored)) return 'superseded';
      // The first write of an end may have failed just before it was durable.
      if (held?.record.end) return { row: held, durable: true };
      // A write that was given up on can arrive after the next.
      if (held && supersedes(held.record, record)) return 'written';

      const storedBytes = held?.replayBytes ?? 0;
      const { offset = 0, bytes = [] } = progress?.replay ?? {};
      if (offset > storedBytes) return 'replay-gap';
      const replayBytes = Math.max(storedBytes, offset + bytes.length);
      const row = { record, replayBytes, stage: record.end?.announce ? 'undelivered' : 'listed' } as const;
      return {
        ...progress,
        row,
        code: held?.stage === 'claimed' && !record.end ? 'require' : 'take',
        ...(record.end && { checkpoint: undefined, durable: true, ratings: ratingUpdateOf(record) }),
      };
    });
    if (outcome === 'code-taken') return 'superseded';
    return outcome === 'done' ? 'written' : outcome;
  }

  /**
   * Stores the latest frames of a host's rooms in one write. Resolves to the ids of rooms that another host may have
   * taken: their frames do not count as stored. After a rejection that is true of all of the host's rooms.
   */
  async appendFrames(hostId: string, rooms: readonly RoomFrames[], how: LogOptions): Promise<string[]> {
    const generation = this.generations.get(hostId) ?? '';
    const taken = await this.store.appendToLog({ hostId, generation, entry: encodeLogEntry(rooms), ...how });
    if (!taken) throw new DirectoryError("The directory may have lost this host's writes");
    return taken;
  }

  async room(id: string): Promise<RoomRecord | undefined> {
    const stored = await this.store.read(id);
    if (stored && !stored.record.end) this.known.set(id, stored);
    return stored?.record;
  }

  async roomByCode(code: string): Promise<RoomRecord | undefined> {
    return (await this.store.readByCode(code))?.record;
  }

  /** `live`: rooms that have not ended, private ones and those of lapsed hosts too. Both lists have the newest first. */
  async listRooms(list: 'live' | 'ended', { limit, cursor }: { limit: number; cursor?: string }): Promise<RecordPage> {
    const found = await this.store.list(list, limit + 1, cursor);
    const rooms = found.slice(0, limit).map(({ record }) => record);
    return { rooms, next: found.length > limit ? placeOf(rooms[limit - 1]) : null };
  }

  /** A whole list, read a page at a time. */
  async *allRooms(list: 'live' | 'ended'): AsyncGenerator<RoomRecord> {
    for (let cursor: string | null | undefined; cursor !== null;) {
      const page = await this.listRooms(list, { limit: limits.ROOMS_PER_READ, cursor });
      yield* page.rooms;
      cursor = page.next;
    }
  }

  /** Rooms that have not ended, and that have been neither written nor asleep for this long. */
  async silentRooms(silentMs: number, limit: number): Promise<RoomRecord[]> {
    return (await this.store.due('written', { forMs: silentMs, limit })).map(({ record }) => record);
  }

  /** Forgets the oldest until what is left is within bounds. Resolves to the results that were dropped undelivered. */
  async prune(retention: Retention): Promise<RoomRecord[]> {
    for (const { id, lapsedMs } of await this.store.leases()) {
      if (lapsedMs > limits.LAPSED_HOST_KEPT_MS) await this.store.removeHost(id);
    }
    const unused = { forMs: limits.UNUSED_CLAIM_KEPT_MS, limit: limits.ROOMS_PER_READ };
    for (const { record } of await this.store.due('claims', unused)) {
      await this.update(record.id, (held) => (held?.stage === 'claimed' ? { row: undefined } : 'in use'));
    }
    const dropped: RoomRecord[] = [];
    const prunedUpTo = new Map<string, string>();
    for (let count = 0; count < limits.MAX_PRUNED_AT_ONCE; count++) {
      const expiry = nextToExpire(await this.store.usage(), retention, this.clock.wallMs());
      if (!expiry) break;
      await this.update(idAt(expiry.place), (held) => {
        if (held && expiry.of === 'room') prunedUpTo.set(prunedKey(held.record), expiry.place);
        if (held && expiry.of === 'result' && dropped.at(-1)?.id !== held.record.id) dropped.push(held.record);
        return expire(held, expiry);
      }).catch((error: unknown) => {
        if (!(error instanceof UnreadableRecordError)) throw error;
        // As the oldest of its list, it would hold up all pruning.
        return this.store.unlist?.(expiry.list, expiry.place);
      });
    }
    for (const [key, place] of prunedUpTo) {
      const known = await this.store.get(key);
      if (place > (known ?? '')) await this.store.compareAndSet(key, known, place);
    }
    return dropped;
  }

  /** Results to deliver now. Each is then hidden for `holdMs`, or for a quarter of its age if that is longer. */
  async takeResults(limit: number, holdMs: number): Promise<RoomRecord[]> {
    const records = (await this.store.due('outbox', { forMs: 0, limit, holdMs })).map(({ record }) => record);
    const wallMs = this.clock.wallMs();
    for (const { id, end } of records) {
      const delayMs = Math.min((wallMs - end!.atMs) / 4, limits.MAX_DELIVERY_DELAY_MS);
      if (delayMs > holdMs) await this.scheduleResult(id, wallMs + delayMs);
    }
    return records;
  }

  /** With the wall time of each one's next attempt, the soonest first. */
  undeliveredResults(limit: number): Promise<DueRoom[]> {
    return this.store.due('outbox', { forMs: -Number.MAX_SAFE_INTEGER, limit });
  }

  /** Sets the time of a result's next attempt: now by default. Resolves to false if no such result waits. */
  async scheduleResult(roomId: string, notBeforeMs?: number): Promise<boolean> {
    const enters = { queue: 'outbox', notBeforeMs } as const;
    return (await this.update(roomId, (held) => (isUndelivered(held) ? { row: held, enters } : 'none'))) === 'done';
  }

  /** Makes every result due now. Resolves to how many wait. */
  async retryResults(): Promise<number> {
    const { undelivered } = await this.store.usage();
    const latest = { forMs: -Number.MAX_SAFE_INTEGER, limit: limits.ROOMS_PER_READ, lastFirst: true };
    for (let done = 0; done < undelivered; done += latest.limit) {
      await Promise.all((await this.store.due('outbox', latest)).map(({ record }) => this.scheduleResult(record.id)));
    }
    return undelivered;
  }

  async isUndelivered(roomId: string): Promise<boolean> {
    return isUndelivered(await this.store.read(roomId));
  }

  async markDelivered(roomId: string): Promise<void> {
    await this.update(roomId, (held) => {
      if (!held || !isUndelivered(held)) return 'none';
      return { row: held.stage === 'overdue' ? undefined : { ...held, stage: 'listed' } };
    });
  }

  /**
   * For a store that was restored from a backup. The matches that were open then have ended since, or would end as lost,
   * so they are forgotten, and persistent ones sleep. Those of a live host are left: it has written them again.
   */
  async forgetStaleRooms(): Promise<{ forgotten: number; asleep: number }> {
    const liveHosts = new Set((await this.hosts()).flatMap(({ id, live }) => (live ? id : [])));
    const counts = { forgotten: 0, asleep: 0 };
    const isRun = ({ host, asleepUntilMs }: RoomRecord) => liveHosts.has(host) && !asleepUntilMs;
    for await (const { id, settings } of this.allRooms('live')) {
      const outcome = await this.update(id, (held) => {
        if (!held || held.record.end || isRun(held.record)) return 'left';
        const asleep = { ...held.record, asleepUntilMs: Number.MAX_SAFE_INTEGER };
        return { row: settings.persistent ? { ...held, record: asleep } : undefined };
      });
      if (outcome === 'done') counts[settings.persistent ? 'asleep' : 'forgotten']++;
    }
    return counts;
  }

  close(): Promise<void> {
    return this.store.close();
  }

  /** Reads, decides and commits, and again if another node changed the room in between. */
  private async update<Refusal extends string>(
    id: string,
    decide: (held: StoredRoom | undefined) => Update | Refusal,
  ): Promise<Refusal | 'done' | 'code-taken'> {
    for (let remembered = this.known.get(id); ; remembered = undefined) {
      this.known.delete(id);
      const held = remembered ?? (await this.store.read(id));
      const update = decide(held);
      if (typeof update === 'string' && !remembered) return update;
      const outcome = typeof update === 'string' ? 'conflict' : await this.commit(id, held, update);
      if (outcome !== 'conflict') return outcome;
    }
  }

  private async commit(id: string, before: StoredRoom | undefined, update: Update) {
    const { row: after, leaves = [], enters = [], ...write } = update;
    const indexes = reindex(before, after);
    const outcome = await this.store.commit({
      ...write,
      id,
      before,
      after,
      recordChanged:
        !!after && (!before || before.stage === 'claimed' || !isDeepStrictEqual(before.record, after.record)),
      changesHands: !!before && !!after && !sameOwner(before.record, after.record),
      leaves: indexes.leaves.concat(leaves),
      enters: indexes.enters.concat(enters),
      replayGrowth: indexes.replayGrowth,
    });
    if (typeof outcome === 'string') return outcome;
    if (after && !after.record.end) this.known.set(id, { ...after, ...outcome });
    return 'done';
  }
}

/** Holds the place of the newest pruned room of that one's kind. */
const prunedKey = (record: RoomRecord): string => `pruned:${kindOf(record)}`;

const isUndelivered = (row: RoomRow | undefined): boolean => row?.stage === 'undelivered' || row?.stage === 'overdue';

function expire(held: RoomRow | undefined, { of, list, place }: Expiry): Update {
  // Named here, so that even a place whose room has vanished leaves its list.
  const leaves = { list, place };
  if (!held || placeOf(held.record) !== place) return { row: held, leaves };
  if (of === 'replay') return { row: { ...held, replayBytes: 0 }, leaves };
  if (of === 'room' && isUndelivered(held)) return { row: { ...held, stage: 'overdue', replayBytes: 0 }, leaves };
  return { row: undefined, leaves };
}

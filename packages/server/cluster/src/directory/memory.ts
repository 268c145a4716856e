import type { Clock } from '../clock.js';
import { KeyedMutex } from '../concurrency.js';
import { LEASE_MS, MAX_RATED_PEOPLE } from '../limits.js';
import { idAt, reindex, ROOM_LISTS } from './indexes.js';
import { framesInLog } from './log-entry.js';
import { addRatings, type RatingRow, type RatingTables } from './ratings.js';
import type { HostLease, RoomRecord } from './records.js';
import type { CommitOutcome, DirectoryStore, DueQuery, DueRoom, LogAppend, Renewal, RoomChange } from './store.js';
import type {
  RoomList,
  RoomQueue,
  RoomRow,
  StoredLease,
  StoredMatch,
  StoredRoom,
  StoreUsage,
  Watcher,
} from './store.js';

const NO_BYTES: Uint8Array = new Uint8Array();
/** The map that has the compare-and-set values. */
export const VALUE_MAP = '';
const NO_MATCH = { checkpoints: [], frames: NO_BYTES, replay: NO_BYTES };

/** All that a `MemoryStore` holds, as plain data. */
type MemoryContents = ReturnType<typeof emptyContents>;

const emptyContents = () => ({
  leases: new Map<string, { lease: HostLease; lapsesAtMs: number; taken: string[] }>(),
  logs: new Map<string, Uint8Array[]>(),
  rooms: new Map<string, StoredRoom>(),
  idsByCode: new Map<string, string>(),
  matches: new Map<string, StoredMatch & { replay: Uint8Array }>(),
  /** Places, the oldest first. */
  lists: Object.fromEntries(ROOM_LISTS.map((list) => [list, [] as string[]])) as Record<RoomList, string[]>,
  /** When each room is due. */
  queues: { claims: new Map(), written: new Map(), outbox: new Map() } as Record<RoomQueue, Map<string, number>>,
  replayBytes: { abandoned: 0, concluded: 0, running: 0 },
  maps: new Map<string, Map<string, { value: string; expiresAtMs: number }>>(),
  ratings: new Map() as RatingTables,
});

/** Behaves as Redis does, on any clock, for any number of nodes in one process. `FolderStore` adds files to it. */
export class MemoryStore implements DirectoryStore {
  protected contents = emptyContents();
  protected readonly mutex = new KeyedMutex();
  private readonly watchers = new Set<Watcher>();
  private generation = { number: 0, sinceMs: -Infinity };
  private lastStamp = 0;

  constructor(
    private readonly clock: Clock,
    private readonly leaseMs = LEASE_MS,
  ) {}

  /** What a dump, or a replica, would hold now. */
  snapshot(): MemoryContents {
    return structuredClone(this.contents);
  }

  /** As when Redis restarts from that dump, or empty, or when that replica becomes the primary. */
  goBackTo(snapshot = emptyContents()): void {
    this.contents = structuredClone(snapshot);
    this.generation = { number: this.generation.number + 1, sinceMs: this.clock.nowMs() };
    for (const watcher of this.watchers) watcher.interrupted();
  }

  async renewLease(lease: HostLease): Promise<Renewal> {
    const nowMs = this.clock.nowMs();
    const { lapsesAtMs = nowMs, taken = [] } = this.contents.leases.get(lease.id) ?? {};
    this.contents.leases.set(lease.id, { lease, lapsesAtMs: nowMs + this.leaseMs, taken });
    return { wasLive: lapsesAtMs > nowMs, generation: `${this.generation.number}` };
  }

  async leases(): Promise<StoredLease[]> {
    const nowMs = this.clock.nowMs();
    return [...this.contents.leases].map(([id, { lease, lapsesAtMs }]) => ({
      id,
      lease,
      lapsedMs: nowMs - lapsesAtMs,
    }));
  }

  async removeHost(hostId: string): Promise<void> {
    const { leases, logs, rooms } = this.contents;
    leases.delete(hostId);
    const owned = [...rooms.values()].filter(({ record }) => record.host === hostId && !record.end);
    await Promise.all(owned.map(({ record }) => this.keepLoggedFrames(record)));
    logs.delete(hostId);
  }

  async generationMs(): Promise<number> {
    return this.clock.nowMs() - this.generation.sinceMs;
  }

  async read(id: string): Promise<StoredRoom | undefined> {
    return this.contents.rooms.get(id);
  }

  async readByCode(code: string): Promise<StoredRoom | undefined> {
    return this.contents.rooms.get(this.contents.idsByCode.get(code) ?? '');
  }

  commit(change: RoomChange): Promise<CommitOutcome> {
    const { id, before, after } = change;
    return this.mutex.run(id, async () => {
      const { contents } = this;
      if (contents.rooms.get(id)?.stamp !== before?.stamp) return 'conflict';
      if (after && change.code && change.code !== 'take') {
        if (!this.mayTakeCode(after.record)) return 'code-taken';
        if (!contents.idsByCode.has(after.record.code)) contents.idsByCode.set(after.record.code, id);
      }
      if (before && change.changesHands) {
        if (before.record.host !== after?.record.host) contents.leases.get(before.record.host)?.taken.push(id);
        await this.keepLoggedFrames(before.record);
      }
      await this.save(change);
      const stamp = this.apply(change);
      if (after && change.recordChanged && after.stage !== 'claimed') {
        for (const watcher of this.watchers) watcher.changed(after.record);
      }
      return { stamp };
    });
  }

  async list(list: RoomList, limit: number, cursor?: string): Promise<StoredRoom[]> {
    const places = this.contents.lists[list];
    const end = cursor === undefined ? places.length : countBefore(places, cursor);
    const page = places.slice(Math.max(0, end - limit), end).reverse();
    return page.map((place) => this.contents.rooms.get(idAt(place))!);
  }

  async due(name: RoomQueue, { forMs, limit, holdMs, lastFirst }: DueQuery): Promise<DueRoom[]> {
    const wallMs = this.clock.wallMs();
    const queue = this.contents.queues[name];
    const due = [...queue].filter(([, dueMs]) => dueMs <= wallMs - forMs).sort((a, b) => a[1] - b[1]);
    return (lastFirst ? due.reverse() : due).slice(0, limit).map(([id, dueMs]) => {
      if (holdMs !== undefined) queue.set(id, wallMs + holdMs);
      return { ...this.contents.rooms.get(id)!, dueMs };
    });
  }

  async usage(): Promise<StoreUsage> {
    const { lists, replayBytes, queues } = this.contents;
    const sizes = ROOM_LISTS.map((list) => [list, { count: lists[list].length, oldest: lists[list].at(0) }]);
    return {
      lists: Object.fromEntries(sizes) as StoreUsage['lists'],
      replayBytes: { ...replayBytes },
      undelivered: queues.outbox.size,
    };
  }

  async readMatch(roomId: string): Promise<StoredMatch> {
    const { checkpoints, frames } = this.contents.matches.get(roomId) ?? NO_MATCH;
    return { checkpoints, frames };
  }

  async readReplay(roomId: string, offset: number, length: number): Promise<Uint8Array> {
    return (this.contents.matches.get(roomId) ?? NO_MATCH).replay.subarray(offset, offset + length);
  }

  async appendToLog({ hostId, generation, entry, keepEntries }: LogAppend): Promise<string[] | undefined> {
    const { leases, logs } = this.contents;
    const taken = leases.get(hostId)?.taken;
    if (!taken || generation !== `${this.generation.number}`) return undefined;
    logs.set(hostId, [...(logs.get(hostId) ?? []), entry].slice(-keepEntries));
    return taken.splice(0);
  }

  async get(key: string): Promise<string | undefined> {
    const held = this.contents.maps.get(VALUE_MAP)?.get(key);
    return held && held.expiresAtMs > this.clock.nowMs() ? held.value : undefined;
  }

  compareAndSet(key: string, expected: string | undefined, value: string, ttlMs?: number): Promise<string | undefined> {
    return this.mutex.run(`value:${key}`, async () => {
      const held = await this.get(key);
      if (held !== expected) return held;
      if (ttlMs === undefined) await this.saveValue?.(key, value);
      await this.setField(VALUE_MAP, key, value, ttlMs ?? Infinity);
      return value;
    });
  }

  async setField(map: string, field: string, value: string | undefined, ttlMs: number): Promise<void> {
    const forget = (): void => {
      const { maps } = this.contents;
      if (maps.get(map)?.delete(field) && maps.get(map)!.size === 0) maps.delete(map);
    };
    if (value === undefined) return forget();
    const entry = { value, expiresAtMs: this.clock.nowMs() + ttlMs };
    this.contents.maps.set(map, (this.contents.maps.get(map) ?? new Map()).set(field, entry));
    if (ttlMs < Infinity) this.clock.after(ttlMs, () => this.contents.maps.get(map)?.get(field) === entry && forget());
  }

  async fields(map: string): Promise<string[]> {
    const entries = [...(this.contents.maps.get(map)?.values() ?? [])];
    return entries.filter(({ expiresAtMs }) => expiresAtMs > this.clock.nowMs()).map(({ value }) => value);
  }

  async rating(table: string, id: string): Promise<RatingRow | undefined> {
    return this.contents.ratings.get(table)?.rows.get(id);
  }

  async bestRated(table: string, offset: number, limit: number): Promise<RatingRow[]> {
    const held = this.contents.ratings.get(table);
    if (!held) return [];
    held.bestFirst ??= [...held.rows.values()].sort((a, b) => b.skill - a.skill);
    return held.bestFirst.slice(offset, offset + limit);
  }

  async watch(watcher: Watcher): Promise<() => void> {
    this.watchers.add(watcher);
    return () => void this.watchers.delete(watcher);
  }

  async close(): Promise<void> {}

  /** Keeps the bytes of a change. If it rejects, the row stays as it was. */
  protected async save({ id, after, checkpoint, dropsPrevious, replay: part }: RoomChange): Promise<void> {
    const { matches } = this.contents;
    if (!after) return void matches.delete(id);
    let { checkpoints, frames, replay } = matches.get(id) ?? NO_MATCH;
    if (part?.bytes.length) {
      const { offset, bytes } = part;
      replay = Buffer.concat([replay.subarray(0, offset), bytes, replay.subarray(offset + bytes.length)]);
    }
    if (checkpoint) [checkpoints, frames] = [[checkpoint, ...checkpoints.slice(0, dropsPrevious ? 0 : 1)], NO_BYTES];
    matches.set(id, {
      ...(after.record.end ? NO_MATCH : { checkpoints, frames }),
      replay: after.replayBytes ? replay : NO_BYTES,
    });
  }

  protected async saveFrames(roomId: string, frames: Uint8Array): Promise<void> {
    const match = this.contents.matches.get(roomId) ?? NO_MATCH;
    this.contents.matches.set(roomId, { ...match, frames: Buffer.concat([match.frames, frames]) });
  }

  /** Of a value that is kept for good. */
  protected saveValue?(key: string, value: string): Promise<void>;

  /** Enters a room whose bytes are kept already. Of rooms that share a code, load the oldest first. */
  protected load(row: RoomRow): void {
    this.apply({ id: row.record.id, before: undefined, after: row, ...reindex(undefined, row) });
    this.contents.idsByCode.set(row.record.code, row.record.id);
  }

  private async keepLoggedFrames(record: RoomRecord): Promise<void> {
    const frames = framesInLog(this.contents.logs.get(record.host) ?? [], record);
    if (frames.length > 0) await this.saveFrames(record.id, frames);
  }

  private mayTakeCode({ id, code, follows }: RoomRecord): boolean {
    return [undefined, id, follows].includes(this.contents.idsByCode.get(code));
  }

  private apply(change: Omit<RoomChange, 'recordChanged' | 'changesHands'>): string {
    const { id, before, after, replayGrowth } = change;
    const { rooms, idsByCode, lists, queues, replayBytes } = this.contents;
    const stamp = `${++this.lastStamp}`;
    if (change.ratings) addRatings(this.contents.ratings, change.ratings, MAX_RATED_PEOPLE);
    if (after) rooms.set(id, { ...after, stamp });
    else rooms.delete(id);
    if (after && change.code && change.code !== 'reserve' && this.mayTakeCode(after.record))
      idsByCode.set(after.record.code, id);
    if (!after && before && idsByCode.get(before.record.code) === id) idsByCode.delete(before.record.code);

    for (const entry of change.leaves) {
      if ('queue' in entry) queues[entry.queue].delete(id);
      else removePlace(lists[entry.list], entry.place);
    }
    for (const entry of change.enters) {
      if ('queue' in entry) queues[entry.queue].set(id, Math.max(this.clock.wallMs(), entry.notBeforeMs ?? 0));
      else lists[entry.list].splice(countBefore(lists[entry.list], entry.place), 0, entry.place);
    }
    for (const account of ['abandoned', 'concluded', 'running'] as const)
      replayBytes[account] += replayGrowth[account] ?? 0;
    return stamp;
  }
}

function removePlace(places: string[], place: string): void {
  const index = countBefore(places, place);
  if (places[index] === place) places.splice(index, 1);
}

function countBefore(sorted: readonly string[], place: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < place) low = middle + 1;
    else high = middle;
  }
  return low;
}

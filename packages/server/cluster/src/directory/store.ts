// What a `Directory` keeps its data in: memory, a folder or Redis. A store decides nothing. It applies a change whole,
// if the room is still as the directory read it.
import type { RatingRow, RatingUpdate } from './ratings.js';
import type { HostLease, RoomRecord } from './records.js';

/** A call rejects with a `DirectoryError` if the disk fails, or if Redis misses its deadline. */
export interface DirectoryStore {
  renewLease(lease: HostLease): Promise<Renewal>;
  leases(): Promise<StoredLease[]>;
  /** The frames in its log move to the rooms that it still owns. */
  removeHost(hostId: string): Promise<void>;
  /** For how long the store has been in this generation. A new one begins whenever it may have lost a write. */
  generationMs(): Promise<number>;

  read(id: string): Promise<StoredRoom | undefined>;
  readByCode(code: string): Promise<StoredRoom | undefined>;
  commit(change: RoomChange): Promise<CommitOutcome>;
  /** From the newest, or from the one after the place `cursor`. */
  list(list: RoomList, limit: number, cursor?: string): Promise<StoredRoom[]>;
  /** For a room whose record cannot be read, in a store that lists such rooms. Off its list, a replay is not counted. */
  unlist?(list: RoomList, place: string): Promise<void>;
  /** The stored text of each record that cannot be read. */
  unreadableRecords?(): AsyncIterable<string>;
  /** The longest due first. `holdMs` makes each due again only after that time. */
  due(queue: RoomQueue, which: DueQuery): Promise<DueRoom[]>;
  usage(): Promise<StoreUsage>;

  /** What a match goes on from. Read it after the claim, when its old owner can add nothing. */
  readMatch(roomId: string): Promise<StoredMatch>;
  /** Fewer bytes than were asked for if the replay is shorter, or gone. */
  readReplay(roomId: string, offset: number, length: number): Promise<Uint8Array>;
  /**
   * Adds one entry to a host's log, and drops all but the last `keepEntries`. Resolves to the rooms that were taken from
   * the host since its last append, or to undefined, with nothing added, if it has no lease of that generation.
   */
  appendToLog(append: LogAppend): Promise<string[] | undefined>;

  get(key: string): Promise<string | undefined>;
  /** Sets the key if it holds `expected`, and resolves to what it holds afterwards. Without `ttlMs` it is kept for good. */
  compareAndSet(key: string, expected: string | undefined, value: string, ttlMs?: number): Promise<string | undefined>;
  /** A map forgets each field by itself after `ttlMs`, or at once if it is given no value. */
  setField(map: string, field: string, value: string | undefined, ttlMs: number): Promise<void>;
  /** The values, in no order. */
  fields(map: string): Promise<string[]>;

  rating(table: string, id: string): Promise<RatingRow | undefined>;
  /** A row that cannot be read keeps its place, as undefined, so that offsets hold. */
  bestRated(table: string, offset: number, limit: number): Promise<(RatingRow | undefined)[]>;

  /** Resolves, once it is subscribed to changes, to the function that unsubscribes. */
  watch(watcher: Watcher): Promise<() => void>;
  close(): Promise<void>;
}

export type Renewal = { readonly wasLive: boolean; readonly generation: string };
/** `lease` is undefined if it cannot be read. `lapsedMs` is negative while it is live. */
export type StoredLease = { readonly id: string; readonly lease: HostLease | undefined; readonly lapsedMs: number };
/** The room's new stamp, or why nothing was done. */
export type CommitOutcome = { readonly stamp: string } | 'conflict' | 'code-taken';
export type DueRoom = StoredRoom & { readonly dueMs: number };

/**
 * `claimed`: a new room that has not been written yet. `undelivered`: ended, with a result that somebody waits for.
 * `overdue`: the same, and kept for that reason alone. `listed`: any other.
 */
export type RoomStage = 'claimed' | 'listed' | 'undelivered' | 'overdue';

export interface RoomRow {
  readonly record: RoomRecord;
  readonly stage: RoomStage;
  readonly replayBytes: number;
}

export interface StoredRoom extends RoomRow {
  /** Changes whenever the row does. */
  readonly stamp: string;
}

/** Ended rooms are of two kinds, which retention.ts bounds apart. */
export type EndKind = 'abandoned' | 'concluded';
export type ReplayAccount = EndKind | 'running';
/** Sorted by place, which is a time and the room's id. */
export type RoomList = 'live' | 'ended' | 'overdue' | `${'ended' | 'replays'}:${EndKind}`;
/** Sorted by a time on the store's own clock, so that hosts' clocks need not agree. */
export type RoomQueue = 'claims' | 'written' | 'outbox';

/** A room is due in a queue from when it is entered, or from `notBeforeMs` if that is later. */
export type IndexEntry =
  { readonly list: RoomList; readonly place: string } | { readonly queue: RoomQueue; readonly notBeforeMs?: number };

export interface RoomChange extends RoomWrite {
  readonly id: string;
  /** The room as it was read. */
  readonly before: StoredRoom | undefined;
  /** Undefined removes the room. A row with no `replayBytes` has no replay, and one that has ended no match. */
  readonly after: RoomRow | undefined;
  readonly recordChanged: boolean;
  readonly leaves: readonly IndexEntry[];
  readonly enters: readonly IndexEntry[];
  /** What each account's total grows by. */
  readonly replayGrowth: Partial<Record<ReplayAccount, number>>;
  /** The room's frames move from its old owner's log to the room, and that host is told at its next append. */
  readonly changesHands: boolean;
}

/** What a change carries besides the row. */
export interface RoomWrite extends Partial<RoomProgress> {
  /**
   * `reserve` needs the code to be free, or the followed room's, which keeps it for now. `take` gives it to the room if
   * that is so. `require` does both, so that of two rooms that follow the same one only the first is ever listed.
   */
  readonly code?: 'reserve' | 'take' | 'require';
  readonly ratings?: RatingUpdate;
}

/** How far a match has come. */
export interface RoomProgress {
  /** Becomes the newest checkpoint, in place of the frames that earlier owners stored. */
  readonly checkpoint?: Uint8Array;
  /** Whether the checkpoint before it is dropped, and not kept as a fallback. */
  readonly dropsPrevious?: boolean;
  /** Written over what the replay holds at `offset`, so that writing it twice does no harm. */
  readonly replay: { readonly offset: number; readonly bytes: Uint8Array };
  /** The write counts only once it would outlast a power cut, or the loss of Redis's primary. */
  readonly durable?: boolean;
  /** This end was stored before. It holds against any later owner of a store that has since gone back in time. */
  readonly wasStored?: boolean;
}

export interface StoredMatch {
  /** The newest, then the one before it if that was kept. */
  readonly checkpoints: Uint8Array[];
  /** What earlier owners logged, in order. It may begin before the checkpoint, and repeat itself. */
  readonly frames: Uint8Array;
}

export interface LogAppend {
  readonly hostId: string;
  readonly generation: string;
  readonly entry: Uint8Array;
  readonly keepEntries: number;
  readonly durable: boolean;
}

export interface DueQuery {
  /** Negative for rooms that are due within that time. */
  readonly forMs: number;
  readonly limit: number;
  readonly holdMs?: number;
  readonly lastFirst?: boolean;
}

export interface StoreUsage {
  readonly lists: Record<RoomList, { readonly count: number; readonly oldest?: string }>;
  readonly replayBytes: Record<ReplayAccount, number>;
  readonly undelivered: number;
  /** Of a Redis that has a `maxmemory`. */
  readonly memory?: { readonly usedBytes: number; readonly maxBytes: number };
}

export interface Watcher {
  changed(record: RoomRecord): void;
  /** Changes may have been missed: read the list again. */
  interrupted(): void;
}

export class DirectoryError extends Error {
  override readonly name = 'DirectoryError';
}

/** Of the data folder's files and of Redis's keys. Records and checkpoints carry versions of their own. */
export const STORE_VERSION = 2;

export const newerFormat = (where: string): Error =>
  new Error(`${where} holds the data of a newer Roomkeep. Run that version, or start from a backup.`);

import type { HostEntry, HostLease, RoomRecord } from './records.js';

/**
 * What the nodes of a cluster share. A call rejects with a `DirectoryError` if the disk fails, or if Redis misses its
 * deadline. A write that was rejected may still have happened, so each is safe to repeat.
 */
export interface Directory {
  /** Resolves to whether the lease was unbroken: false if it is new, had lapsed or was forgotten. */
  renewLease(lease: HostLease): Promise<boolean>;
  releaseLease(hostId: string): Promise<void>;
  hosts(): Promise<HostEntry[]>;
  /** False for one lease after the store came back empty, while hosts republish: absence then proves nothing. */
  isSettled(): Promise<boolean>;

  /**
   * Takes a room, unless it has ended, its stored epoch is as high already, or another room has its code.
   * A new room is listed by its first write, and forgotten if none comes.
   */
  claimRoom(record: RoomRecord): Promise<boolean>;
  /** The owner's write, whole or not at all. */
  writeRoom(record: RoomRecord, progress?: Progress): Promise<WriteOutcome>;
  room(id: string): Promise<RoomRecord | undefined>;
  roomByCode(code: string): Promise<RoomRecord | undefined>;
  /** `live`: rooms that have not ended, private ones and those of lapsed hosts too. Both lists have the newest first. */
  listRooms(list: 'live' | 'ended', page: { limit: number; cursor?: string }): Promise<RoomPage>;
  /** Rooms that have not ended and that nobody has written for this long. */
  silentRooms(silentMs: number, limit: number): Promise<RoomRecord[]>;
  /** The newest, then the one before it. */
  checkpoints(roomId: string): Promise<Uint8Array[]>;
  /** Fewer bytes than were asked for if the replay is shorter, or gone. */
  readReplay(roomId: string, offset: number, length: number): Promise<Uint8Array>;
  /** Forgets the oldest ended rooms and replays until what is left is within bounds. */
  prune(retention: Retention): Promise<void>;

  /** Ended rooms whose result is not settled. Each is then hidden for `holdMs`, or a quarter of its age if longer. */
  takeResults(limit: number, holdMs: number): Promise<RoomRecord[]>;
  markDelivered(roomId: string): Promise<void>;

  get(key: string): Promise<string | undefined>;
  /** Sets the key if it holds `expected`, and resolves to what it holds afterwards. Without `ttlMs` it is kept for good. */
  compareAndSet(key: string, expected: string | undefined, value: string, ttlMs?: number): Promise<string | undefined>;

  /** Resolves, once changes are being heard, to the function that stops it. */
  watch(watcher: Watcher): Promise<() => void>;
  close(): Promise<void>;
}

/** How far a match has come. */
export interface Progress {
  /** Becomes the newest checkpoint. An ended room keeps none. */
  readonly checkpoint?: Uint8Array;
  /** Written over what the replay holds at `offset`, so that writing it twice does no harm. */
  readonly replay: { readonly offset: number; readonly bytes: Uint8Array };
}

/**
 * `superseded`: another owns the room, or has ended it, and nothing was written.
 * `replay-gap`: the stored replay is shorter than `offset`, and nothing was written.
 */
export type WriteOutcome = 'written' | 'superseded' | 'replay-gap';

export interface RoomPage {
  readonly rooms: RoomRecord[];
  readonly next: string | null;
}

export interface Retention {
  readonly maxAgeMs: number;
  readonly maxRooms: number;
  readonly maxReplayBytes: number;
}

export interface Watcher {
  changed(record: RoomRecord): void;
  /** Changes may have been missed: read the list again. */
  interrupted(): void;
}

export class DirectoryError extends Error {
  override readonly name = 'DirectoryError';
}

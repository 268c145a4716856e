import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { Directory, Progress, Retention, RoomPage, Watcher, WriteOutcome } from '../directory.js';
import { beyondBound } from '../kinds.js';
import { UNUSED_CLAIM_KEPT_MS } from '../../limits.js';
import { positionOf } from '../order.js';
import type { HostEntry, HostLease, RoomRecord } from '../records.js';
import { DataFolder } from './files.js';
import { lockFolder } from './lock.js';
import type { MatchFiles } from './match-files.js';
import { Turns } from './turns.js';
import { Values } from './values.js';

interface StoredRoom {
  record: RoomRecord;
  readonly files: MatchFiles;
  /** False from a new room's claim until its first write. */
  listed: boolean;
  /** Whether the record's file is up to date. */
  onDisk: boolean;
  writtenAtMs: number;
  replayBytes: number;
  /** Undefined if nobody waits for a result. */
  resultDueMs?: number;
}

/** The directory of a single process. It answers from memory, and keeps files so that a restart finds its rooms. */
export class EmbeddedDirectory implements Directory {
  private readonly leases = new Map<string, HostLease>();
  private readonly rooms = new Map<string, StoredRoom>();
  private readonly idsByCode = new Map<string, string>();
  private readonly values: Values;
  private readonly watchers = new Set<Watcher>();
  private readonly turns = new Turns();
  /** Until it changes. Anyone may ask for pages of it, and sorting it takes tens of milliseconds. */
  private endedList: StoredRoom[] | undefined;

  private constructor(
    private readonly folder: DataFolder,
    private readonly unlock: () => Promise<void>,
  ) {
    this.values = new Values(folder);
  }

  static async open(path: string, log: Logger): Promise<EmbeddedDirectory> {
    const folder = new DataFolder(path);
    await folder.create();
    const directory = new EmbeddedDirectory(folder, await lockFolder(path));
    try {
      await directory.values.load();
      for (const { record, replayBytes, resultSettled } of folder.readRooms(log)) {
        const resultDueMs = record.end?.announce && !resultSettled ? 0 : undefined;
        Object.assign(directory.add(record), { listed: true, onDisk: true, replayBytes, resultDueMs });
      }
    } catch (error) {
      await directory.close();
      throw error;
    }
    return directory;
  }

  /** A host lives as long as this directory, which is in its process. So its lease never lapses. */
  async renewLease(lease: HostLease): Promise<boolean> {
    const unbroken = this.leases.has(lease.id);
    this.leases.set(lease.id, lease);
    return unbroken;
  }

  async releaseLease(hostId: string): Promise<void> {
    this.leases.delete(hostId);
  }

  async hosts(): Promise<HostEntry[]> {
    return Array.from(this.leases.values(), (lease) => ({ ...lease, live: true }));
  }

  async isSettled(): Promise<boolean> {
    return true;
  }

  claimRoom(record: RoomRecord): Promise<boolean> {
    return this.turns.take(record.id, async () => {
      if ((this.idsByCode.get(record.code) ?? record.id) !== record.id) return false;
      const held = this.rooms.get(record.id);
      if (held && (held.record.end || held.record.epoch >= record.epoch)) return false;
      const room = Object.assign(held ?? this.add(record), { record, onDisk: false, writtenAtMs: Date.now() });
      if (!room.listed) return true;
      this.publish(record);
      // The file counts this restore in case it kills the process. A full disk is for the next write to report.
      await this.folder.writeRoom({ record }).catch(() => {});
      return true;
    });
  }

  writeRoom(record: RoomRecord, progress?: Progress): Promise<WriteOutcome> {
    return this.turns.take(record.id, async () => {
      const held = this.rooms.get(record.id);
      if (held && !mayWrite(record, held.record)) return 'superseded';
      if (held?.record.end && held.onDisk) return 'written';
      if (progress && progress.replay.offset > (held?.replayBytes ?? 0)) return 'replay-gap';

      const room = held ?? this.add(record);
      const changed = !room.listed || !isDeepStrictEqual(record, room.record);
      if (changed) room.onDisk = false;
      try {
        await this.writeFiles(room, record, progress);
      } finally {
        // The lobby hears of the change even if the disk is full.
        Object.assign(room, { record, listed: true, writtenAtMs: Date.now() });
        if (record.end) this.endedList = undefined;
        if (changed) this.publish(record);
      }
      return 'written';
    });
  }

  private async writeFiles(room: StoredRoom, record: RoomRecord, progress?: Progress): Promise<void> {
    if (progress?.replay.bytes.length) {
      const { offset, bytes } = progress.replay;
      await room.files.writeReplay(offset, bytes);
      room.replayBytes = Math.max(room.replayBytes, offset + bytes.length);
    }
    if (!room.onDisk) await this.folder.writeRoom({ record });
    room.onDisk = true;
    // No sooner: an end that a restart forgot would be followed by another.
    if (record.end?.announce) room.resultDueMs = 0;
    if (record.end) await room.files.removeCheckpoints();
    else if (progress?.checkpoint) await room.files.writeCheckpoint(progress.checkpoint);
  }

  async room(id: string): Promise<RoomRecord | undefined> {
    return this.rooms.get(id)?.record;
  }

  async roomByCode(code: string): Promise<RoomRecord | undefined> {
    return this.room(this.idsByCode.get(code) ?? '');
  }

  async listRooms(list: 'live' | 'ended', { limit, cursor }: { limit: number; cursor?: string }): Promise<RoomPage> {
    const all = this.newestFirst(list);
    const first = cursor ? firstAfter(all, cursor) : 0;
    const rooms = all.slice(first, first + limit).map(({ record }) => record);
    return { rooms, next: all.length > first + limit ? positionOf(rooms[limit - 1]) : null };
  }

  async silentRooms(silentMs: number, limit: number): Promise<RoomRecord[]> {
    const silent = this.newestFirst('live').filter((room) => Date.now() - room.writtenAtMs >= silentMs);
    return silent.slice(0, limit).map(({ record }) => record);
  }

  checkpoints(roomId: string): Promise<Uint8Array[]> {
    return this.turns.take(roomId, () => this.folder.matchFiles(roomId).readCheckpoints());
  }

  readReplay(roomId: string, offset: number, length: number): Promise<Uint8Array> {
    return this.turns.take(roomId, () => this.folder.matchFiles(roomId).readReplay(offset, length));
  }

  async prune({ maxAgeMs, maxRooms, maxReplayBytes }: Retention): Promise<void> {
    const now = Date.now();
    this.values.prune();
    for (const room of this.rooms.values()) {
      if (!room.listed && now - room.writtenAtMs > UNUSED_CLAIM_KEPT_MS) this.forget(room.record);
    }
    const ended = this.newestFirst('ended');
    const isOld = ({ record }: StoredRoom): boolean => now - record.end!.atMs > maxAgeMs;
    const recent = ended.filter((room) => !isOld(room));
    for (const { record, files } of [...ended.filter(isOld), ...beyondBound(recent, () => 1, maxRooms)]) {
      await this.turns.take(record.id, () => this.folder.removeRoom(record.id, files));
      this.forget(record);
    }
    for (const room of beyondBound(this.newestFirst('ended'), ({ replayBytes }) => replayBytes, maxReplayBytes)) {
      await this.turns.take(room.record.id, () => room.files.removeReplay());
      room.replayBytes = 0;
    }
  }

  async takeResults(limit: number, holdMs: number): Promise<RoomRecord[]> {
    const now = Date.now();
    const due = [...this.rooms.values()].filter((room) => (room.resultDueMs ?? Infinity) <= now);
    const taken = due.sort((a, b) => a.resultDueMs! - b.resultDueMs!).slice(0, limit);
    for (const room of taken) room.resultDueMs = now + Math.max(holdMs, (now - room.record.end!.atMs) / 4);
    return taken.map(({ record }) => record);
  }

  markDelivered(roomId: string): Promise<void> {
    return this.turns.take(roomId, async () => {
      const room = this.rooms.get(roomId);
      if (room?.resultDueMs === undefined) return;
      room.resultDueMs = undefined;
      await this.folder.writeRoom({ record: room.record, resultSettled: true });
    });
  }

  async get(key: string): Promise<string | undefined> {
    return this.values.get(key);
  }

  compareAndSet(key: string, expected: string | undefined, value: string, ttlMs?: number): Promise<string | undefined> {
    return this.turns.take('values.json', () => this.values.compareAndSet(key, expected, value, ttlMs));
  }

  async watch(watcher: Watcher): Promise<() => void> {
    this.watchers.add(watcher);
    return () => void this.watchers.delete(watcher);
  }

  async close(): Promise<void> {
    await this.turns.finished();
    for (const { files } of this.rooms.values()) await files.close();
    await this.unlock();
  }

  private add(record: RoomRecord): StoredRoom {
    const files = this.folder.matchFiles(record.id);
    const room = { record, files, listed: false, onDisk: false, writtenAtMs: Date.now(), replayBytes: 0 };
    this.rooms.set(record.id, room);
    this.idsByCode.set(record.code, record.id);
    return room;
  }

  private forget(record: RoomRecord): void {
    this.rooms.delete(record.id);
    this.idsByCode.delete(record.code);
    this.endedList = undefined;
  }

  private publish(record: RoomRecord): void {
    for (const watcher of this.watchers) watcher.changed(record);
  }

  private newestFirst(list: 'live' | 'ended'): readonly StoredRoom[] {
    return list === 'ended' ? (this.endedList ??= this.sorted(list)) : this.sorted(list);
  }

  private sorted(list: 'live' | 'ended'): StoredRoom[] {
    return [...this.rooms.values()]
      .filter(({ listed, record }) => listed && !!record.end === (list === 'ended'))
      .map((room) => ({ room, position: positionOf(room.record) }))
      .sort((a, b) => (a.position < b.position ? 1 : -1))
      .map(({ room }) => room);
  }
}

/** The index at which the page after that cursor starts. */
function firstAfter(newestFirst: readonly StoredRoom[], cursor: string): number {
  let [low, high] = [0, newestFirst.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (positionOf(newestFirst[middle].record) < cursor) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The highest (epoch, host) owns a room. Its end is final: the one who wrote it may only say it again. */
function mayWrite(record: RoomRecord, held: RoomRecord): boolean {
  if (held.end) return !!record.end && record.epoch === held.epoch && record.host === held.host;
  return record.epoch === held.epoch ? record.host >= held.host : record.epoch > held.epoch;
}

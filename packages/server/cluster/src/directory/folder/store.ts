// The data folder: `values.json`, `ratings.jsonl`, `frames/` with hosts' logs, and under `rooms/` for each room:
//
//   ID.json                       its record and stage
//   ID.checkpoint, ID.previous    its two newest checkpoints
//   ID.frames                     the frames that earlier owners logged since
//   ID.replay
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { mkdir, readFile, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Logger } from 'pino';
import { z } from 'zod';
import type { Clock } from '../../clock.js';
import { MemoryStore, VALUE_MAP } from '../memory.js';
import { newerFormat, STORE_VERSION } from '../store.js';
import type { LogAppend, RoomChange, RoomRow, RoomStage, StoredMatch } from '../store.js';
import { ratingUpdateOf } from '../ratings.js';
import { readRecord } from '../stored-record.js';
import {
  flushFolder,
  onDisk,
  PRIVATE_FOLDER,
  readAt,
  replaceFile,
  UNFINISHED,
  unlessMissing,
  writeAt,
} from './files.js';
import { lockFolder } from './lock.js';
import { LogFiles } from './log-files.js';
import { appendRatings, loadRatings } from './rating-file.js';

interface RoomFile {
  readonly record: unknown;
  readonly stage?: RoomStage;
  /** Version 1's stage. */
  readonly resultSettled?: boolean;
}

const VALUES = 'values.json';
const RATINGS = 'ratings.jsonl';
const MATCH_FILES = ['.checkpoint', '.previous', '.frames'];

/** The store of a single process. It answers from memory, and keeps files so that a restart finds its rooms. */
export class FolderStore extends MemoryStore {
  private readonly roomsFolder: string;
  private readonly logFiles: LogFiles;
  private readonly unreadablePaths: string[] = [];

  private constructor(
    private readonly path: string,
    clock: Clock,
    private readonly unlock: () => Promise<void>,
  ) {
    // A host lives as long as this store, which is in its process. So its lease never lapses.
    super(clock, Infinity);
    this.roomsFolder = join(path, 'rooms');
    this.logFiles = new LogFiles(join(path, 'frames'));
  }

  static async open(path: string, clock: Clock, log: Logger): Promise<FolderStore> {
    for (const name of ['rooms', 'frames']) await mkdir(join(path, name), { recursive: true, mode: PRIVATE_FOLDER });
    await flushFolder(path);
    const store = new FolderStore(path, clock, await lockFolder(path));
    try {
      await store.loadAll(log);
    } catch (error) {
      await store.close();
      throw error;
    }
    return store;
  }

  override async removeHost(hostId: string): Promise<void> {
    await this.mutex.run(`log:${hostId}`, async () => {
      await super.removeHost(hostId);
      await onDisk(this.logFiles.trim(hostId, 0));
    });
  }

  override appendToLog(append: LogAppend): Promise<string[] | undefined> {
    return this.mutex.run(`log:${append.hostId}`, async () => {
      if (this.contents.leases.has(append.hostId)) await onDisk(this.logFiles.append(append));
      return super.appendToLog(append);
    });
  }

  override readMatch(roomId: string): Promise<StoredMatch> {
    return this.mutex.run(roomId, async () => {
      const read = MATCH_FILES.map((ending) => unlessMissing(readFile(this.fileOf(roomId, ending))));
      const [newest, previous, frames = new Uint8Array()] = await onDisk(Promise.all(read));
      return { checkpoints: [newest, previous].filter((bytes) => bytes !== undefined), frames };
    });
  }

  override readReplay(roomId: string, offset: number, length: number): Promise<Uint8Array> {
    return onDisk(readAt(this.fileOf(roomId, '.replay'), offset, length));
  }

  async *unreadableRecords(): AsyncGenerator<string> {
    for (const path of this.unreadablePaths) yield (await onDisk(unlessMissing(readFile(path, 'utf8')))) ?? '';
  }

  override async close(): Promise<void> {
    await this.mutex.idle();
    await this.logFiles.close();
    await this.unlock();
  }

  protected override save(change: RoomChange): Promise<void> {
    if (change.after) return onDisk(this.writeFiles(change, change.after));
    // The record goes last, so that a crash leaves no file that nothing knows of.
    return onDisk(this.remove(change.id, [...MATCH_FILES, '.replay', '.json']));
  }

  /** Flushed, because the log that they came from may be deleted next. */
  protected override async saveFrames(roomId: string, frames: Uint8Array): Promise<void> {
    const path = this.fileOf(roomId, '.frames');
    const earlier = (await onDisk(unlessMissing(readFile(path)))) ?? new Uint8Array();
    await onDisk(replaceFile(path, Buffer.concat([earlier, frames]), { flush: true }));
  }

  protected override saveValue(key: string, value: string): Promise<void> {
    const write = async () => {
      const values = { ...(await readValues(this.path)), [key]: value };
      await replaceFile(join(this.path, VALUES), JSON.stringify({ version: STORE_VERSION, values }), { flush: true });
      await flushFolder(this.path);
    };
    return this.mutex.run(VALUES, () => onDisk(write()));
  }

  /** The record is written after the bytes that it refers to, and before the removal of those that it replaces. */
  private async writeFiles(change: RoomChange, { record, stage, replayBytes }: RoomRow): Promise<void> {
    const { id, before, checkpoint, replay, durable: flush = false } = change;
    if (stage === 'claimed') return;
    if (replay?.bytes.length) await writeAt(this.fileOf(id, '.replay'), replay.offset, replay.bytes, flush);
    if (checkpoint) await this.writeCheckpoint(id, checkpoint, flush);
    if (change.ratings) await appendRatings(join(this.path, RATINGS), id, change.ratings);
    if (change.recordChanged || stage !== before?.stage) {
      const text = JSON.stringify({ record, stage } satisfies RoomFile);
      await replaceFile(this.fileOf(id, '.json'), text, { flush: flush || !!record.end });
    }
    if (flush) await flushFolder(this.roomsFolder);
    if (checkpoint) await this.remove(id, change.dropsPrevious ? ['.frames', '.previous'] : ['.frames']);
    if (record.end && !before?.record.end) await this.remove(id, MATCH_FILES);
    if (replayBytes === 0 && before?.replayBytes) await this.remove(id, ['.replay']);
  }

  private writeCheckpoint(id: string, checkpoint: Uint8Array, flush: boolean): Promise<void> {
    return replaceFile(this.fileOf(id, '.checkpoint'), checkpoint, { flush, keepAs: this.fileOf(id, '.previous') });
  }

  private async remove(id: string, endings: readonly string[]): Promise<void> {
    for (const ending of endings) await rm(this.fileOf(id, ending), { force: true });
  }

  private fileOf(id: string, ending: string): string {
    return join(this.roomsFolder, encodeURIComponent(id) + ending);
  }

  private async loadAll(log: Logger): Promise<void> {
    for (const [key, value] of Object.entries(await readValues(this.path))) {
      await this.setField(VALUE_MAP, key, value, Infinity);
    }
    const rows = this.readRows(log).sort((a, b) => a.record.createdAtMs - b.record.createdAtMs);
    for (const row of rows) {
      this.load(row);
      if (!row.record.end) await this.upgradeCheckpoints(row.record.id);
    }
    this.contents.ratings = await loadRatings(join(this.path, RATINGS), (id) => {
      const record = this.contents.rooms.get(id)?.record;
      return !!record && !ratingUpdateOf(record);
    });
    this.contents.logs = await this.logFiles.load();
    // If the disk is full, a log stays until the next start.
    await Promise.allSettled([...this.contents.logs.keys()].map((hostId) => this.removeHost(hostId)));
  }

  /**
   * It blocks, which is several times quicker, and nothing else runs yet.
   * A record that cannot be read costs that room alone, and stays where it is for the operator.
   */
  private readRows(log: Logger): RoomRow[] {
    return readdirSync(this.roomsFolder).flatMap((name) => {
      const path = join(this.roomsFolder, name);
      if (name.endsWith(UNFINISHED)) rmSync(path);
      if (!name.endsWith('.json')) return [];
      try {
        const file = JSON.parse(readFileSync(path, 'utf8')) as RoomFile;
        const record = readRecord(decodeURIComponent(basename(name, '.json')), file.record);
        const stage = file.stage ?? (record.end?.announce && !file.resultSettled ? 'undelivered' : 'listed');
        const replayBytes = statSync(this.fileOf(record.id, '.replay'), { throwIfNoEntry: false })?.size ?? 0;
        return { record, stage, replayBytes };
      } catch {
        // The parser's message would quote the file, and so the room's code.
        log.warn({ path }, 'Skipped a room whose record cannot be read');
        this.unreadablePaths.push(path);
        return [];
      }
    });
  }

  /** Version 1 wrote to two files in turn: a sequence number and a length, of four bytes each, then the checkpoint. */
  private async upgradeCheckpoints(id: string): Promise<void> {
    const slots: { path: string; bytes: Buffer }[] = [];
    for (const path of ['.checkpoint-0', '.checkpoint-1'].map((ending) => this.fileOf(id, ending))) {
      const bytes = await unlessMissing(readFile(path));
      if (bytes) slots.push({ path, bytes: Buffer.concat([bytes], Math.max(bytes.length, 8)) });
    }
    for (const { path, bytes } of slots.sort((a, b) => a.bytes.readInt32LE(0) - b.bytes.readInt32LE(0))) {
      await this.writeCheckpoint(id, bytes.subarray(8, 8 + bytes.readUInt32LE(4)), true);
      await rm(path);
    }
  }
}

/** The values that are kept for good. It takes no lock and creates nothing. */
export async function readValues(folder: string): Promise<Record<string, string>> {
  const path = join(folder, VALUES);
  const text = await unlessMissing(readFile(path, 'utf8'));
  try {
    const file = JSON.parse(text ?? '{}') as { version?: number; values?: unknown };
    // Version 1 was the values alone.
    const { version = 1, values = file } = file;
    if (version <= STORE_VERSION || !Number.isInteger(version)) return z.record(z.string(), z.string()).parse(values);
  } catch {
    throw new Error(`${path} is damaged. Delete it to start afresh, with a new admin token.`);
  }
  throw newerFormat(folder);
}

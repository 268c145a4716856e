// The data folder: `values.json`, and under `rooms/` each room's record, two checkpoints and replay.
import { constants, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { mkdir, open, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import type { RoomRecord } from '../records.js';

const PRIVATE_FILE = 0o600;
const PRIVATE_FOLDER = 0o700;
const UNFINISHED = '.part';
const CHECKPOINTS = ['checkpoint', 'previous'] as const;

export interface RoomFile {
  readonly record: RoomRecord;
  readonly resultSettled?: boolean;
}

export class DataFolder {
  private readonly rooms: string;
  private readonly values: string;

  constructor(path: string) {
    this.rooms = join(path, 'rooms');
    this.values = join(path, 'values.json');
  }

  async create(): Promise<void> {
    await mkdir(this.rooms, { recursive: true, mode: PRIVATE_FOLDER });
  }

  /**
   * It blocks, which is several times quicker, and nothing else runs yet.
   * A record that cannot be read costs that room alone, and stays where it is for the operator.
   */
  *readRooms(log: Logger): Iterable<RoomFile & { replayBytes: number }> {
    for (const name of readdirSync(this.rooms)) {
      const path = join(this.rooms, name);
      if (name.endsWith(UNFINISHED)) rmSync(path);
      if (!name.endsWith('.json')) continue;
      try {
        const file = JSON.parse(readFileSync(path, 'utf8')) as RoomFile;
        const replay = statSync(this.pathOf(file.record.id, 'replay'), { throwIfNoEntry: false });
        yield { ...file, replayBytes: replay?.size ?? 0 };
      } catch {
        // The parser's message would quote the file, and so the room's code.
        log.warn({ path }, 'Skipped a room whose record cannot be read');
      }
    }
  }

  /** Only an end is flushed: a running room's record is soon written again. */
  writeRoom(file: RoomFile): Promise<void> {
    return replace(this.pathOf(file.record.id, 'json'), JSON.stringify(file), { flush: !!file.record.end });
  }

  async readValues(): Promise<Record<string, string>> {
    const text = await unlessMissing(readFile(this.values, 'utf8'));
    try {
      return JSON.parse(text ?? '{}') as Record<string, string>;
    } catch {
      throw new Error(`${this.values} is damaged. Delete it to start afresh, with a new admin token.`);
    }
  }

  writeValues(values: Record<string, string>): Promise<void> {
    return replace(this.values, JSON.stringify(values), { flush: true });
  }

  async writeCheckpoint(id: string, bytes: Uint8Array): Promise<void> {
    const [newest, previous] = CHECKPOINTS.map((kind) => this.pathOf(id, kind));
    await writeFile(newest + UNFINISHED, bytes, { mode: PRIVATE_FILE });
    await unlessMissing(rename(newest, previous));
    await rename(newest + UNFINISHED, newest);
  }

  async readCheckpoints(id: string): Promise<Uint8Array[]> {
    const found = await Promise.all(CHECKPOINTS.map((kind) => unlessMissing(readFile(this.pathOf(id, kind)))));
    return found.filter((bytes) => bytes !== undefined);
  }

  async writeReplay(id: string, offset: number, bytes: Uint8Array): Promise<void> {
    const file = await open(this.pathOf(id, 'replay'), constants.O_WRONLY | constants.O_CREAT, PRIVATE_FILE);
    try {
      // A disk that is nearly full takes a part, and fails only at the next write.
      for (let done = 0; done < bytes.length;) {
        done += (await file.write(bytes, done, bytes.length - done, offset + done)).bytesWritten;
      }
    } finally {
      await file.close();
    }
  }

  async readReplay(id: string, offset: number, length: number): Promise<Uint8Array> {
    const file = await unlessMissing(open(this.pathOf(id, 'replay')));
    if (!file) return new Uint8Array();
    try {
      const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, offset);
      return buffer.subarray(0, bytesRead);
    } finally {
      await file.close();
    }
  }

  removeCheckpoints(id: string): Promise<void> {
    return this.remove(id, CHECKPOINTS);
  }

  removeReplay(id: string): Promise<void> {
    return this.remove(id, ['replay']);
  }

  /** The record goes last, so that a crash leaves no file that nothing knows of. */
  removeRoom(id: string): Promise<void> {
    return this.remove(id, [...CHECKPOINTS, 'replay', 'json']);
  }

  private async remove(id: string, kinds: readonly string[]): Promise<void> {
    for (const kind of kinds) await rm(this.pathOf(id, kind), { force: true });
  }

  private pathOf(id: string, kind: string): string {
    return join(this.rooms, `${encodeURIComponent(id)}.${kind}`);
  }
}

async function replace(path: string, text: string, { flush }: { flush: boolean }): Promise<void> {
  await writeFile(path + UNFINISHED, text, { mode: PRIVATE_FILE, flush });
  await rename(path + UNFINISHED, path);
}

async function unlessMissing<T>(operation: Promise<T>): Promise<T | undefined> {
  try {
    return await operation;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

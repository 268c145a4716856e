// The data folder: `values.json`, and under `rooms/` each room's record, two checkpoints and replay.
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { mkdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import type { RoomRecord } from '../records.js';
import { upgradeRecord } from '../upgrade.js';
import { PRIVATE_FOLDER, replace, UNFINISHED, unlessMissing } from './disk.js';
import { MatchFiles } from './match-files.js';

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
        const replay = statSync(this.matchFiles(file.record.id).replayPath, { throwIfNoEntry: false });
        yield { ...file, record: upgradeRecord(file.record), replayBytes: replay?.size ?? 0 };
      } catch {
        // The parser's message would quote the file, and so the room's code.
        log.warn({ path }, 'Skipped a room whose record cannot be read');
      }
    }
  }

  /** Only an end is flushed: a running room's record is soon written again. */
  writeRoom(file: RoomFile): Promise<void> {
    return replace(`${this.stemOf(file.record.id)}.json`, JSON.stringify(file), { flush: !!file.record.end });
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

  matchFiles(id: string): MatchFiles {
    return new MatchFiles(this.stemOf(id));
  }

  /** The record goes last, so that a crash leaves no file that nothing knows of. */
  async removeRoom(id: string, files: MatchFiles): Promise<void> {
    await files.removeCheckpoints();
    await files.removeReplay();
    await rm(`${this.stemOf(id)}.json`, { force: true });
  }

  private stemOf(id: string): string {
    return join(this.rooms, encodeURIComponent(id));
  }
}

// Hosts' logs of frames, as `HOST.N`. Entries are appended to one file, and the oldest are dropped a file at a time.
import { open, readdir, readFile, rm, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { LOG_ENTRIES_PER_FILE } from '../../limits.js';
import type { LogAppend } from '../store.js';
import { flushFolder, PRIVATE_FILE } from './files.js';

interface LogFile {
  readonly hostId: string;
  readonly path: string;
  entries: number;
  /** Open for as long as it takes entries, since opening and closing it would cost more than the write. */
  handle?: FileHandle;
  nameFlushed?: boolean;
}

export class LogFiles {
  /** The oldest first. */
  private files: LogFile[] = [];
  private lastNumber = 0;

  constructor(private readonly folder: string) {}

  /** What earlier processes left, by host. A whole file reads as one entry. */
  async load(): Promise<Map<string, Uint8Array[]>> {
    const logs = new Map<string, Uint8Array[]>();
    const names = (await readdir(this.folder)).flatMap((name) => [...name.matchAll(/^(\w+)\.(\d+)$/g)]);
    for (const [name, hostId, number] of names.sort((a, b) => Number(a[2]) - Number(b[2]))) {
      const path = join(this.folder, name);
      logs.set(hostId, [...(logs.get(hostId) ?? []), await readFile(path)]);
      this.files.push({ hostId, path, entries: 1 });
      this.lastNumber = Number(number);
    }
    return logs;
  }

  /** One call at a time for each host. */
  async append({ hostId, entry, keepEntries, durable }: LogAppend): Promise<void> {
    const file = this.files.find((each) => each.hostId === hostId && each.handle) ?? (await this.begin(hostId));
    file.entries++;
    try {
      await file.handle!.appendFile(entry);
      if (durable) await file.handle!.sync();
    } catch (error) {
      // It may end in half an entry, which would hide any that followed.
      await finish(file);
      throw error;
    }
    if (durable && !file.nameFlushed) await flushFolder(this.folder);
    file.nameFlushed ||= durable;
    if (file.entries >= LOG_ENTRIES_PER_FILE) await finish(file);
    await this.trim(hostId, keepEntries);
  }

  async trim(hostId: string, keepEntries: number): Promise<void> {
    let newerEntries = 0;
    for (const file of this.files.filter((each) => each.hostId === hostId).reverse()) {
      if (newerEntries >= keepEntries) {
        await finish(file);
        await rm(file.path, { force: true });
        this.files = this.files.filter((each) => each !== file);
      }
      newerEntries += file.entries;
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.files.map(finish));
  }

  private async begin(hostId: string): Promise<LogFile> {
    const path = join(this.folder, `${hostId}.${++this.lastNumber}`);
    const file = { hostId, path, entries: 0, handle: await open(path, 'a', PRIVATE_FILE) };
    this.files.push(file);
    return file;
  }
}

async function finish(file: LogFile): Promise<void> {
  const { handle } = file;
  file.handle = undefined;
  await handle?.close();
}

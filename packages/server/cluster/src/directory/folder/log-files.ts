// Hosts' logs of frames, as `HOST.N`. Entries are appended to one file, and the oldest are dropped a file at a time.
import { appendFile, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { LOG_ENTRIES_PER_FILE } from '../../limits.js';
import type { LogOptions } from '../store.js';
import { flushFolder, PRIVATE_FILE } from './files.js';

interface LogFile {
  readonly hostId: string;
  readonly path: string;
  entries: number;
  /** It may end in half an entry, which would hide any that followed. */
  closed: boolean;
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
      this.files.push({ hostId, path, entries: 1, closed: true });
      this.lastNumber = Number(number);
    }
    return logs;
  }

  /** One call at a time for each host. */
  async append(hostId: string, entry: Uint8Array, { keepEntries, durable }: LogOptions): Promise<void> {
    let file = this.files.findLast((each) => each.hostId === hostId);
    if (!file || file.closed) {
      file = { hostId, path: join(this.folder, `${hostId}.${++this.lastNumber}`), entries: 0, closed: false };
      this.files.push(file);
    }
    file.closed = true;
    file.entries++;
    await appendFile(file.path, entry, { mode: PRIVATE_FILE, flush: durable });
    if (durable && !file.nameFlushed) await flushFolder(this.folder);
    file.nameFlushed ||= durable;
    file.closed = file.entries >= LOG_ENTRIES_PER_FILE;
    await this.trim(hostId, keepEntries);
  }

  async trim(hostId: string, keepEntries: number): Promise<void> {
    let newerEntries = 0;
    for (const file of this.files.filter((each) => each.hostId === hostId).reverse()) {
      if (newerEntries >= keepEntries) {
        await rm(file.path, { force: true });
        this.files = this.files.filter((each) => each !== file);
      }
      newerEntries += file.entries;
    }
  }
}

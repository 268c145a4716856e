import { existsSync, readdirSync, watch, type FSWatcher } from 'node:fs';
import { join } from 'node:path';
import { MISSING_FOLDER_POLL_MS, DEBOUNCE_MS } from './limits.js';

/** Dependencies, hidden files, and what editors leave beside a file. */
const IGNORED = /^(node_modules$|\.|#)|~$/;

/**
 * Watches folders and not files, since many editors save by replacing the file. Node's recursive watch would take in
 * all of node_modules.
 */
export class FolderWatcher {
  private watchers: FSWatcher[] = [];
  private paths: string[] = [];
  private timer: NodeJS.Timeout | undefined;
  private poll: NodeJS.Timeout | undefined;

  constructor(
    private readonly folder: string,
    private readonly changed: (paths: string[]) => void,
  ) {}

  /** Watches the game's folder, its present subfolders, and these others. */
  renew(others: Iterable<string>): void {
    const old = this.watchers;
    this.watchers = [...new Set([...foldersUnder(this.folder), ...others])].flatMap((folder) =>
      ifReadable(() => [watch(folder, (_, name) => this.note(folder, name ?? '')).on('error', () => {})]),
    );
    for (const watcher of old) watcher.close();
    clearInterval(this.poll);
    if (existsSync(this.folder)) return;
    this.poll = setInterval(() => existsSync(this.folder) && this.note(this.folder, ''), MISSING_FOLDER_POLL_MS);
  }

  private note(folder: string, name: string): void {
    if (IGNORED.test(name)) return;
    this.paths.push(join(folder, name));
    // Not put off by later changes, or a log that grows in the folder would hold back every build.
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.changed(this.paths.splice(0));
    }, DEBOUNCE_MS);
  }
}

function foldersUnder(folder: string): string[] {
  const entries = ifReadable(() => readdirSync(folder, { withFileTypes: true }));
  const inner = entries.filter((entry) => entry.isDirectory() && !IGNORED.test(entry.name));
  return [folder, ...inner.flatMap(({ name }) => foldersUnder(join(folder, name)))];
}

function ifReadable<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'EACCES'].includes((error as NodeJS.ErrnoException).code!)) return [];
    throw error;
  }
}

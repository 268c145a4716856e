// `ratings.jsonl`: a line for each rated match, with what it added to each row. A start folds them into a line a table.
import { appendFile, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { MAX_RATED_PEOPLE } from '../../limits.js';
import { addRatings, type RatingTables, type RatingUpdate } from '../ratings.js';
import { newerFormat, STORE_VERSION } from '../store.js';
import { flushFolder, PRIVATE_FILE, replaceFile, unlessMissing } from './files.js';

interface Line extends RatingUpdate {
  readonly version: number;
  readonly room?: string;
}

/** Each line begins with its own break, so one that a crash cut short does not spoil the next. */
const encode = (update: RatingUpdate, room?: string): string =>
  `\n${JSON.stringify({ version: STORE_VERSION, room, ...update } satisfies Line)}`;

/** Call it before the room's end is written: `loadRatings` drops the line if that never happens. */
export function appendRatings(path: string, roomId: string, update: RatingUpdate): Promise<void> {
  return appendFile(path, encode(update, roomId), { mode: PRIVATE_FILE, flush: true });
}

/** `hasStoredOtherwise` tells of a room whose record is there, and has no such end. */
export async function loadRatings(
  path: string,
  hasStoredOtherwise: (roomId: string) => boolean,
): Promise<RatingTables> {
  const texts = ((await unlessMissing(readFile(path, 'utf8'))) ?? '').split('\n').filter((text) => text.trim() !== '');
  // A write that failed is repeated, so only a room's last line counts.
  const lines = new Map<string | number, Line>();
  for (const [index, text] of texts.entries()) {
    const line = parse(text);
    if (line && line.version > STORE_VERSION) throw newerFormat(path);
    if (line && !(line.room && hasStoredOtherwise(line.room))) lines.set(line.room ?? index, line);
  }
  const tables: RatingTables = new Map();
  for (const line of lines.values()) addRatings(tables, line, MAX_RATED_PEOPLE);

  if (texts.length > tables.size) {
    const folded = [...tables].map(([table, { rows }]) => encode({ table, rows: Object.fromEntries(rows) }));
    // If the disk is full, the lines serve as they are.
    await replaceFile(path, folded.join(''), { flush: true }).then(
      () => flushFolder(dirname(path)),
      () => {},
    );
  }
  return tables;
}

function parse(text: string): Line | undefined {
  try {
    return JSON.parse(text) as Line;
  } catch {
    return undefined;
  }
}

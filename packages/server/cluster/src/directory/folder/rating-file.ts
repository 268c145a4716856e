// `ratings.jsonl`: a line for each rated match, with what it added to each row. A start folds them into a line a table.
import { appendFile, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { MAX_RATED_PEOPLE } from '../../limits.js';
import { addRatings, StoredRating, type RatingTables, type RatingUpdate } from '../ratings.js';
import { newerFormat, STORE_VERSION } from '../store.js';
import { flushFolder, PRIVATE_FILE, replaceFile, unlessMissing } from './files.js';

const Line = z.object({
  version: z.int(),
  room: z.string().optional(),
  table: z.string(),
  rows: z.record(z.string(), StoredRating),
});
type Line = z.infer<typeof Line>;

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
  const texts = ((await unlessMissing(readFile(path, 'utf8'))) ?? '').split('\n');
  // A write that failed is repeated, so only a room's last line counts.
  const lines = new Map<string | number, Line>();
  for (const [index, text] of texts.entries()) {
    const line = parse(text, path, index + 1);
    if (line && !(line.room && hasStoredOtherwise(line.room))) lines.set(line.room ?? index, line);
  }
  const tables: RatingTables = new Map();
  for (const line of lines.values()) addRatings(tables, line, MAX_RATED_PEOPLE);

  if (texts.filter((text) => text.trim() !== '').length > tables.size) {
    const folded = [...tables].map(([table, { rows }]) => encode({ table, rows: Object.fromEntries(rows) }));
    // If the disk is full, the lines serve as they are.
    await replaceFile(path, folded.join(''), { flush: true }).then(
      () => flushFolder(dirname(path)),
      () => {},
    );
  }
  return tables;
}

/** Undefined for a line that a crash cut short. Any other that is wrong is refused, since folding would lose it for good. */
function parse(text: string, path: string, lineNumber: number): Line | undefined {
  let json: Partial<Line> | null;
  try {
    json = JSON.parse(text) as typeof json;
  } catch {
    return undefined;
  }
  if (typeof json?.version === 'number' && json.version > STORE_VERSION) throw newerFormat(path);
  const { data, error } = Line.safeParse(json);
  if (data) return data;
  throw new Error(`Line ${lineNumber} of ${path} is damaged. Correct it or delete it.\n${z.prettifyError(error)}`);
}

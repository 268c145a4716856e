// Ratings as they are stored: a table for each queue, with a row of totals for each person. A match's changes are added
// in the write that stores its end, which happens once, so they count once.
import { z } from 'zod';
import { ratingChanges } from '#core/ranking';
import type { Person, Standing } from '#core/seats';
import { hashSecret } from '../secrets.js';
import type { RoomRecord } from './records.js';

/** Far beyond any real one. Past these a list of results could not work out the points. */
export const StoredStanding = z.object({
  skill: z.number().min(-1e6).max(1e6),
  certainty: z.number().min(-100).max(100),
});
/** Its standing is copied into rooms' records, which must stay readable. */
export const StoredRating = StoredStanding.extend({ name: z.string(), matches: z.int() });

export interface RatingRow extends Standing {
  /** As in their latest match. */
  readonly name: string;
  readonly matches: number;
}

export interface RatingUpdate {
  readonly table: string;
  /** By person: what to add to their row. */
  readonly rows: Readonly<Record<string, RatingRow>>;
}

export const ratingTableOf = (game: string, queue: string): string => JSON.stringify([game, queue]);

/** Undefined for a guest who has no lasting id. A row outlives every result, so it holds no identity. */
export const ratedIdOf = ({ identity, guest }: Person): string | undefined =>
  identity === undefined ? guest && `guest:${guest}` : `identity:${hashSecret(identity)}`;

export function ratingUpdateOf(record: RoomRecord): RatingUpdate | undefined {
  const { game, queue } = record.settings;
  if (!record.end || !queue?.rated) return undefined;
  const rows = ratingChanges(record, record.end).flatMap(({ member, change }) => {
    const id = ratedIdOf(member);
    return id ? [[id, { ...change, name: member.name, matches: 1 }] as const] : [];
  });
  return rows.length > 0 ? { table: ratingTableOf(game, queue.name), rows: Object.fromEntries(rows) } : undefined;
}

/** The tables of a store that answers from memory. */
export type RatingTables = Map<string, { readonly rows: Map<string, RatingRow>; bestFirst?: RatingRow[] }>;

export function addRatings(tables: RatingTables, { table, rows: changes }: RatingUpdate, maxRows: number): void {
  const rows = tables.get(table)?.rows ?? new Map<string, RatingRow>();
  for (const [id, change] of Object.entries(changes)) {
    const { skill = 0, certainty = 0, matches = 0 } = rows.get(id) ?? {};
    if (matches === 0 && rows.size >= maxRows) continue;
    rows.set(id, {
      name: change.name,
      skill: skill + change.skill,
      certainty: certainty + change.certainty,
      matches: matches + change.matches,
    });
  }
  tables.set(table, { rows });
}

// Which lists and queues a room is in, and whose total its replay counts towards. All follow from its row.
import type { RoomRecord } from './records.js';
import type { EndKind, IndexEntry, ReplayAccount, RoomChange, RoomList, RoomRow } from './store.js';

const TIME_DIGITS = 14;

export const ROOM_LISTS: readonly RoomList[] = [
  'live',
  'ended',
  'overdue',
  'ended:abandoned',
  'ended:concluded',
  'replays:abandoned',
  'replays:concluded',
];

/** Text that sorts by time. It serves as a cursor too, which stays good when that room has gone. */
export function placeOf({ id, createdAtMs, end }: RoomRecord): string {
  return `${String(Math.max(0, Math.floor(end?.atMs ?? createdAtMs))).padStart(TIME_DIGITS, '0')}-${id}`;
}

export const idAt = (place: string): string => place.slice(TIME_DIGITS + 1);
export const timeAt = (place: string): number => Number(place.slice(0, TIME_DIGITS));

/** A room is `closed` when its creator does not wait for the answer, too. */
export const kindOf = ({ end }: RoomRecord): EndKind =>
  end?.reason === 'empty' || end?.reason === 'closed' ? 'abandoned' : 'concluded';

const accountOf = (record: RoomRecord): ReplayAccount => (record.end ? kindOf(record) : 'running');

function entriesOf(row: RoomRow | undefined): IndexEntry[] {
  if (!row) return [];
  const { record, stage, replayBytes } = row;
  if (stage === 'claimed') return [{ queue: 'claims' }];
  const lists = (...names: RoomList[]): IndexEntry[] => names.map((list) => ({ list, place: placeOf(record) }));
  if (!record.end) return [...lists('live'), { queue: 'written', notBeforeMs: record.asleepUntilMs }];
  const entries = stage === 'overdue' ? lists('overdue') : lists('ended', `ended:${kindOf(record)}`);
  if (replayBytes > 0) entries.push(...lists(`replays:${kindOf(record)}`));
  if (stage !== 'listed') entries.push({ queue: 'outbox' });
  return entries;
}

const nameOf = (entry: IndexEntry): string => ('list' in entry ? `${entry.list} ${entry.place}` : entry.queue);

/** What a change of a row does to the indexes. Every change makes a live room's time in `written` new. */
export function reindex(
  before: RoomRow | undefined,
  after: RoomRow | undefined,
): Pick<RoomChange, 'leaves' | 'enters' | 'replayGrowth'> {
  const [old, now] = [entriesOf(before), entriesOf(after)];
  const [oldNames, newNames] = [old.map(nameOf), now.map(nameOf)];
  const replayGrowth: RoomChange['replayGrowth'] = {};
  if (before) replayGrowth[accountOf(before.record)] = -before.replayBytes;
  if (after) replayGrowth[accountOf(after.record)] = (replayGrowth[accountOf(after.record)] ?? 0) + after.replayBytes;
  return {
    leaves: old.filter((entry) => !newNames.includes(nameOf(entry))),
    enters: now.filter((entry) => nameOf(entry) === 'written' || !oldNames.includes(nameOf(entry))),
    replayGrowth,
  };
}

import { freeSeats, peopleIn } from '#core/seats';
import type { RoomRecord } from '#server/cluster';

export type Position = Pick<RoomRecord, 'createdAtMs' | 'id'>;

/** The names of the lists. `listsOf` says which of them a room is on. */
export const ListName = {
  awake: 'awake',
  public: ({ game = '', state = '', open }: { game?: string; state?: string; open?: boolean }): string =>
    `public ${state} ${!!open} ${game}`,
  quickJoin: ({ game, options }: Pick<RoomRecord['settings'], 'game' | 'options'>, free: number): string =>
    `quick join ${free} ${game} ${JSON.stringify(options, Object.keys(options).sort())}`,
  seated: (identity: string): string => `seated ${identity}`,
  /** The rooms that may have undelivered reports about them. */
  reportsOn: (identity: string): string => `reports on ${identity}`,
  worlds: (madeBy = ''): string => `worlds ${madeBy}`,
  asleep: 'asleep',
};

function listsOf(record: RoomRecord): string[] {
  const { settings } = record;
  const names = [record.asleepUntilMs ? ListName.asleep : ListName.awake];
  for (const { identity } of peopleIn(record)) if (identity !== undefined) names.push(ListName.seated(identity));
  for (const { identity } of record.reports ? [...record.members, ...(record.leavers ?? [])] : []) {
    if (identity !== undefined) names.push(ListName.reportsOn(identity));
  }
  if (settings.persistent) names.push(ListName.worlds(), ListName.worlds(settings.madeBy));
  if (settings.private) return names;
  const free = freeSeats(record);
  for (const game of [undefined, settings.game]) {
    for (const state of [undefined, record.state]) {
      for (const open of free > 0 ? [false, true] : [false]) names.push(ListName.public({ game, state, open }));
    }
  }
  if (free > 0 && settings.passwordHash === undefined && !record.gate) names.push(ListName.quickJoin(settings, free));
  return names;
}

/** Where a position is, or would be, in a list that has the oldest first. */
function placeIn(list: readonly Position[], { createdAtMs, id }: Position): number {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const other = list[middle];
    if (other.createdAtMs < createdAtMs || (other.createdAtMs === createdAtMs && other.id < id)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A sorted list of rooms for each question that requests ask, so that none of them walks every room. */
export class RoomLists {
  private readonly lists = new Map<string, RoomRecord[]>();

  /** Either is undefined for a room that is new, or gone. */
  replace(before: RoomRecord | undefined, after: RoomRecord | undefined): void {
    const entered = new Set(after ? listsOf(after) : []);
    for (const name of new Set(before ? listsOf(before) : [])) {
      const list = this.lists.get(name)!;
      const place = placeIn(list, before!);
      // A room that a second host was asked to create has a new time.
      if (after?.createdAtMs === before!.createdAtMs && entered.delete(name)) list[place] = after;
      else if (list.length > 1) list.splice(place, 1);
      else this.lists.delete(name);
    }
    for (const name of entered) {
      const list = this.lists.get(name);
      if (list) list.splice(placeIn(list, after!), 0, after!);
      else this.lists.set(name, [after!]);
    }
  }

  count(name: string): number {
    return this.oldestFirst(name).length;
  }

  /** Valid until the next change. */
  oldestFirst(name: string): readonly RoomRecord[] {
    return this.lists.get(name) ?? [];
  }

  *newestFirst(name: string, olderThan?: Position): Generator<RoomRecord> {
    const list = this.oldestFirst(name);
    for (let place = (olderThan ? placeIn(list, olderThan) : list.length) - 1; place >= 0; place--) yield list[place];
  }
}

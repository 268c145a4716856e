import { MAX_PAGE_SIZE, type AdminRoomQuery, type PageQuery, type RoomQuery } from '#core/api';
import type { Directory, HostPool, RecordPage, RoomRecord } from '#server/cluster';
import { freeSeats } from '#core/seats';
import { MAX_RESULT_PAGES, MAX_ROOMS_EXAMINED } from './limits.js';
import { badCursor } from './refusals.js';
import type { RoomIndex } from './room-index.js';
import { ListName, type Position } from './room-lists.js';

/** A record is there from its claim, before its match has a port. */
export const hasOpened = (record: RoomRecord): boolean => record.udpPort !== 0;

/** Pages of rooms, newest first. A cursor is a position, so rooms that come and go do not shift the pages after it. */
export class Listing {
  private readonly searchTexts = new WeakMap<RoomRecord, string>();

  constructor(
    private readonly index: RoomIndex,
    private readonly pool: HostPool,
    private readonly directory: Directory,
  ) {}

  isListed(record: RoomRecord): boolean {
    return !record.settings.private && hasOpened(record) && this.pool.canReach(record);
  }

  publicRooms(query: RoomQuery): RecordPage {
    return this.page(ListName.public(query), query, (record) => this.isListed(record));
  }

  /** Private rooms too, and those that wait for a new host. Those that sleep are a list of their own. */
  everyRoom({ asleep, ...query }: AdminRoomQuery): RecordPage {
    return this.page(asleep ? ListName.asleep : ListName.awake, query, hasOpened);
  }

  async results({ game, limit, cursor }: PageQuery): Promise<RecordPage> {
    if (cursor) readCursor(cursor);
    const shown = ({ settings }: RoomRecord) => !settings.private && (!game || settings.game === game);
    const rooms: RoomRecord[] = [];
    for (let pages = 1; ; pages++) {
      let page = await this.directory.listRooms('ended', { limit: MAX_PAGE_SIZE, cursor });
      const oneTooMany = page.rooms.filter(shown).at(limit - rooms.length);
      // Only the directory can make its cursors: read again, up to where this answer stops.
      if (oneTooMany) page = await this.directory.listRooms('ended', { limit: page.rooms.indexOf(oneTooMany), cursor });
      rooms.push(...page.rooms.filter(shown));
      if (!page.next || oneTooMany || rooms.length >= limit || pages === MAX_RESULT_PAGES) {
        return { rooms, next: page.next };
      }
      cursor = page.next;
    }
  }

  /** If few rooms match, the page may be short, with a `next` at which to go on looking. */
  private page(
    list: string,
    { game, state, open, search, limit, cursor }: RoomQuery,
    shown: (record: RoomRecord) => boolean,
  ): RecordPage {
    const after = cursor === undefined ? undefined : readCursor(cursor);
    const words = search ? fold(search).split(/\s+/) : [];
    const rooms: RoomRecord[] = [];
    let [examined, last] = [0, after];
    for (const record of this.index.lists.newestFirst(list, after)) {
      if (examined++ === MAX_ROOMS_EXAMINED) return { rooms, next: writeCursor(last!) };
      last = record;
      if ((game && record.settings.game !== game) || (state && record.state !== state)) continue;
      if (!shown(record) || (open && freeSeats(record) === 0)) continue;
      if (!words.every((word) => this.searchText(record).includes(word))) continue;
      if (rooms.length === limit) return { rooms, next: writeCursor(rooms[limit - 1]) };
      rooms.push(record);
    }
    return { rooms, next: null };
  }

  private searchText(record: RoomRecord): string {
    let text = this.searchTexts.get(record);
    if (text === undefined) {
      text = fold([record.settings.key, ...[record.settings, ...record.members].map(({ name }) => name)].join('\n'));
      this.searchTexts.set(record, text);
    }
    return text;
  }
}

/** Without case, width or accents. Upper case, since the lower case of a Greek sigma depends on its place. */
const fold = (text: string) =>
  text
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .toUpperCase();

const writeCursor = ({ createdAtMs, id }: Position) => `${createdAtMs}-${id}`;

/** The directory's cursors have this form too. */
function readCursor(cursor: string): Position {
  const [, createdAtMs, id] = /^(\d+)-(.+)$/.exec(cursor) ?? [];
  if (!id) throw badCursor();
  return { createdAtMs: Number(createdAtMs), id };
}

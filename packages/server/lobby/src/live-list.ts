import type { Writable } from 'node:stream';
import type { RoomPageChange, RoomQuery } from '#core/api';
import type { RecordPage, RoomRecord } from '#server/cluster';
import { HEARTBEAT_MS, LIVE_LIST_INTERVAL_MS, MAX_WATCHERS, STALLED_WATCHER_MS } from './limits.js';
import type { Listing } from './listing.js';
import { LimitError } from './refusals.js';
import { toRoom } from './views.js';

/** Those who watch the same page. It is worked out once for all of them. */
interface Audience {
  readonly query: RoomQuery;
  readonly watchers: Set<Watcher>;
  page: RecordPage;
}

/** Sends each watcher its page as server-sent events: whole at first, then only the rooms that changed. */
export class LiveList {
  watchers = 0;

  private readonly audiences = new Map<string, Audience>();
  private readonly heartbeat = setInterval(() => this.audiences.forEach((each) => send(each, ':\n\n')), HEARTBEAT_MS);
  private pending: NodeJS.Timeout | undefined;

  constructor(
    private readonly listing: Listing,
    private readonly onStalled: () => void,
  ) {}

  /** `open` starts the response. It is called only if the query is good and there is room for another watcher. */
  add(query: RoomQuery, open: () => Writable): void {
    if (this.watchers >= MAX_WATCHERS) throw new LimitError('all_watchers', 'Too many are watching the list.');
    const key = JSON.stringify(query);
    const audience = this.audiences.get(key) ?? { query, watchers: new Set(), page: { rooms: [], next: null } };
    this.update(audience);

    const stream = open();
    const watcher = new Watcher(stream, () => event(audience.page, audience.page.rooms), this.onStalled);
    this.audiences.set(key, audience);
    audience.watchers.add(watcher);
    this.watchers++;
    stream.once('close', () => {
      this.watchers--;
      audience.watchers.delete(watcher);
      if (audience.watchers.size === 0) this.audiences.delete(key);
    });
  }

  changed(): void {
    if (this.watchers === 0) return;
    this.pending ??= setTimeout(() => {
      this.pending = undefined;
      for (const audience of this.audiences.values()) this.update(audience);
    }, LIVE_LIST_INTERVAL_MS);
  }

  stop(): void {
    clearInterval(this.heartbeat);
    clearTimeout(this.pending);
    for (const { watchers } of this.audiences.values()) for (const { stream } of watchers) stream.destroy();
  }

  private update(audience: Audience): void {
    const before = audience.page;
    const page = (audience.page = this.listing.publicRooms(audience.query));
    const known = new Set(before.rooms);
    const changed = page.rooms.filter((record) => !known.has(record));
    if (changed.length === 0 && page.rooms.length === before.rooms.length && page.next === before.next) return;
    if (audience.watchers.size > 0) send(audience, event(page, changed));
  }
}

function event({ rooms, next }: RecordPage, changed: RoomRecord[]): Buffer {
  const change: RoomPageChange = {
    ids: rooms.map(({ id }) => id),
    changed: changed.map((record) => toRoom(record)),
    next,
  };
  return Buffer.from(`data: ${JSON.stringify(change)}\n\n`);
}

function send({ watchers }: Audience, chunk: Buffer | string): void {
  for (const watcher of watchers) watcher.send(chunk);
}

/** Nothing is queued for a slow watcher: once it has read what it was sent, it gets the whole page as it is then. */
class Watcher {
  private missed = false;
  private stall: NodeJS.Timeout | undefined;

  constructor(
    readonly stream: Writable,
    wholePage: () => Buffer,
    private readonly onStalled: () => void,
  ) {
    stream.once('close', () => clearTimeout(this.stall));
    stream.on('drain', () => {
      clearTimeout(this.stall);
      this.stall = undefined;
      if (this.missed) this.send(wholePage());
    });
    this.send(wholePage());
  }

  send(chunk: Buffer | string): void {
    this.missed = this.stall !== undefined;
    if (this.missed || this.stream.write(chunk)) return;
    this.stall = setTimeout(() => {
      this.onStalled();
      this.stream.destroy();
    }, STALLED_WATCHER_MS);
  }
}

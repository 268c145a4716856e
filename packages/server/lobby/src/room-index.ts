import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { supersedes, type Clock, type Directory, type RoomRecord } from '#server/cluster';
import * as limits from './limits.js';
import { RoomLists } from './room-lists.js';

/**
 * This lobby's copy of every room that has not ended, kept current by the directory's feed and by hosts' answers.
 * Lists and quick joins read it alone, so they cost the directory nothing and go on while it is away.
 */
export class RoomIndex {
  onChange: (record?: RoomRecord) => void = () => {};
  readonly lists = new RoomLists();

  private readonly live = new Map<string, RoomRecord>();
  private readonly ended = new LRUCache<string, RoomRecord>({ max: limits.MAX_REMEMBERED_ENDS });
  /** The ended rooms whose last reports may be undelivered, by each identity that those are about. */
  private readonly owing = new LRUCache<string, readonly RoomRecord[]>({ max: limits.MAX_OWED_IDENTITIES });
  private cancelReload: (() => void) | undefined;
  private unwatch: (() => void) | undefined;

  constructor(
    private readonly directory: Directory,
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {}

  async start(): Promise<void> {
    this.unwatch = await this.directory.store.watch({
      changed: (record) => this.note(record),
      interrupted: () => this.reloadIn(0),
    });
    await this.reload();
  }

  stop(): void {
    this.unwatch?.();
    this.unwatch = undefined;
    this.cancelReload?.();
  }

  get(id: string): RoomRecord | undefined {
    return this.live.get(id) ?? this.ended.get(id);
  }

  /** Records come by several ways, in any order. Returns the latest that is known of this room. */
  note(record: RoomRecord): RoomRecord {
    const known = this.get(record.id);
    if (known && !supersedes(record, known)) return known;
    if (record.end) this.ended.set(record.id, record);
    else this.ended.delete(record.id);
    this.noteLastReports(record);
    this.setLive(record.id, record.end ? undefined : record);
    return record;
  }

  endedWithReportsOn(identity: string): readonly RoomRecord[] {
    return this.owing.get(identity) ?? [];
  }

  forgetReportsOn(identity: string, roomId: string): void {
    const rest = this.endedWithReportsOn(identity).filter(({ id }) => id !== roomId);
    this.owing.set(identity, rest.length > 0 ? rest : undefined);
  }

  private noteLastReports(record: RoomRecord): void {
    for (const identity of new Set(record.end?.reports?.flatMap((report) => report.identity ?? []))) {
      this.owing.set(identity, [...this.endedWithReportsOn(identity).filter(({ id }) => id !== record.id), record]);
    }
  }

  private setLive(id: string, record: RoomRecord | undefined): void {
    this.lists.replace(this.live.get(id), record);
    if (record) this.live.set(id, record);
    else this.live.delete(id);
    this.onChange(record);
  }

  private reloadIn(delayMs: number): void {
    this.cancelReload?.();
    if (this.unwatch) this.cancelReload = this.clock.after(delayMs, () => void this.reload());
  }

  private async reload(): Promise<void> {
    const unconfirmed = new Map(this.live);
    try {
      const settled = await this.directory.isSettled();
      for await (const record of this.directory.allRooms('live')) unconfirmed.delete(this.note(record).id);
      for (const { record } of await this.directory.undeliveredResults(limits.MAX_OWING_ROOMS_READ))
        this.noteLastReports(record);
      if (!settled) return this.reloadIn(limits.INDEX_RETRY_MS);
    } catch (err) {
      this.log.debug({ err }, 'Could not read the list of rooms');
      return this.reloadIn(limits.INDEX_RETRY_MS);
    }
    for (const [id, record] of unconfirmed) if (this.live.get(id) === record) this.setLive(id, undefined);
    this.reloadIn(limits.INDEX_RELOAD_MS);
  }
}

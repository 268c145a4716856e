import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { MAX_NAMED_RECORDS, REDIS_DEADLINE_MS, ROOMS_PER_READ } from '../../limits.js';
import { idAt, ROOM_LISTS } from '../indexes.js';
import { StoredRating, type RatingRow } from '../ratings.js';
import type { HostLease, RoomRecord } from '../records.js';
import type { CommitOutcome, DirectoryStore, DueQuery, DueRoom, LogAppend, Renewal, RoomChange } from '../store.js';
import type { RoomList, RoomQueue, RoomStage, StoredLease, StoredMatch, StoredRoom, StoreUsage } from '../store.js';
import { STORE_VERSION, type Watcher } from '../store.js';
import { readRecord, UnreadableRecordError } from '../stored-record.js';
import { upgradeRecord } from '../upgrade.js';
import { answerOf, checkRedis, connectRedis } from './connection.js';
import { LeaseCopy } from './leases.js';
import { Replicas } from './replicas.js';
import { PREFIX, type ScriptName } from './scripts.js';

type Argument = string | number | Buffer;
type Scripts = Record<`${ScriptName}Script`, (...args: Argument[]) => Promise<unknown>>;
type Row = [record: string, stage: RoomStage, replayBytes: number, stamp: string, id: string];

/** The store of a cluster. scripts.ts describes its keys. */
export class RedisStore implements DirectoryStore {
  private readonly channel: string;
  private readonly replicas: Replicas;
  private readonly leaseCopy = new LeaseCopy();
  private readonly stopWatching = new Set<() => void>();
  /** The ids of the unreadable records that the log has named. */
  private readonly named = new Set<string>();

  private constructor(
    private readonly url: string,
    private readonly redis: Redis,
    private readonly log?: Logger,
  ) {
    // All of a server's databases share its channels.
    this.channel = `${PREFIX}changes:${redis.options.db}`;
    this.replicas = new Replicas(redis);
  }

  static async open(url: string, log?: Logger): Promise<RedisStore> {
    const store = new RedisStore(url, await connectRedis(url), log);
    await checkRedis(store.redis, store.channel);
    return store;
  }

  async renewLease(lease: HostLease): Promise<Renewal> {
    const json = JSON.stringify({ version: STORE_VERSION, lease });
    const [wasLive, generation] = await this.leaseCopy.renew(lease, (announce) =>
      this.run<[number, string]>('renewLease', lease.id, json, Number(announce)),
    );
    return { wasLive: wasLive === 1, generation };
  }

  leases(): Promise<StoredLease[]> {
    return this.leaseCopy.read((...since) => this.run('leases', ...since));
  }

  removeHost(hostId: string): Promise<void> {
    return this.run('removeHost', hostId);
  }

  generationMs(): Promise<number> {
    return this.run('generationMs');
  }

  async read(id: string): Promise<StoredRoom | undefined> {
    const row = await this.run<Row | null>('read', id);
    return row ? parseRow(row) : undefined;
  }

  async readByCode(code: string): Promise<StoredRoom | undefined> {
    const row = await this.run<Row | null>('readByCode', code);
    return row ? parseRow(row) : undefined;
  }

  async commit(change: RoomChange): Promise<CommitOutcome> {
    const { id, before, after, leaves, enters, replayGrowth, checkpoint, replay, durable } = change;
    const { code, follows, epoch, host, end } = (after ?? before)?.record ?? {};
    const plan = {
      ...{ id, code, follows, epoch, host, leaves, enters, replayGrowth },
      stamp: before?.stamp,
      stage: after?.stage,
      channel: this.channel,
      ratings: change.ratings,
      codeUse: change.code,
      oldHost: change.changesHands ? before?.record.host : undefined,
      offset: replay?.offset,
      dropsPrevious: change.dropsPrevious,
      ends: !!end && !before?.record.end,
      dropReplay: !after?.replayBytes && !!before?.replayBytes,
      // A full Redis takes no new room and no progress, but rooms can still end, and be pruned.
      evenIfFull: !after || !!end || (!!before && change.changesHands),
    };
    const record = change.recordChanged ? JSON.stringify(after?.record) : '';
    const args = [JSON.stringify(plan), record, asArgument(checkpoint), asArgument(replay?.bytes)];
    const done = this.run<[string] | 'conflict' | 'code-taken'>('commit', ...args);
    const outcome = await this.replicas.confirm(done, () => durable);
    return typeof outcome === 'string' ? outcome : { stamp: outcome[0] };
  }

  async list(list: RoomList, limit: number, cursor?: string): Promise<StoredRoom[]> {
    const rooms: StoredRoom[] = [];
    // A short page would be taken for the last, so the place of a room that is skipped goes to the next.
    for (;;) {
      const wanted = limit - rooms.length;
      const [places, rows] = await this.run<[string[], Row[]]>('list', list, cursor ? `(${cursor}` : '+', wanted);
      rooms.push(...rows.flatMap((row) => this.readable(row)));
      if (places.length < wanted || rooms.length === limit) return rooms;
      cursor = places.at(-1);
    }
  }

  async unlist(list: RoomList, place: string): Promise<void> {
    await this.run('unlist', list, place, idAt(place));
  }

  /** It goes through the keys, since pruning takes such rooms off the lists. */
  async *unreadableRecords(): AsyncGenerator<string> {
    let cursor = '0';
    do {
      const [next, rows] = await this.run<[string, Row[]]>('scanRooms', cursor, ROOMS_PER_READ);
      cursor = next;
      for (const row of rows) if (this.readable(row).length === 0) yield row[0];
    } while (cursor !== '0');
  }

  async due(queue: RoomQueue, { forMs, limit, holdMs, lastFirst }: DueQuery): Promise<DueRoom[]> {
    const holds = holdMs !== undefined;
    // By id, since the queue may shift between two reads.
    const rooms = new Map<string, DueRoom>();
    for (let offset = 0; ; offset += limit) {
      const args = [queue, forMs, offset, limit, holdMs ?? '', lastFirst ? 'REV' : ''];
      const found = this.run<[number, [Row, string][]]>('due', ...args);
      // A hold is a later write than the end whose result it takes, so a replica that has the one has the other.
      const [count, rows] = await this.replicas.confirm(found, ([, { length }]) => holds && length > 0);
      for (const [row, dueMs] of rows)
        for (const room of this.readable(row)) rooms.set(room.record.id, { ...room, dueMs: Number(dueMs) });
      // Unless a hold moves them back, rooms that are skipped stay at the head of the queue.
      if (holds || count < limit || rooms.size >= limit) return [...rooms.values()].slice(0, limit);
    }
  }

  async usage(): Promise<StoreUsage> {
    return JSON.parse(await this.run<string>('usage', ...ROOM_LISTS)) as StoreUsage;
  }

  async readMatch(roomId: string): Promise<StoredMatch> {
    const fields = this.redis.hmgetBuffer(`${PREFIX}room:${roomId}`, 'frames', 'swapped', 'checkpoint', 'previous');
    const [frames, swapped, ...checkpoints] = await answerOf(fields);
    if (swapped?.toString() === '1') checkpoints.reverse();
    return { checkpoints: checkpoints.filter((bytes) => bytes !== null), frames: frames ?? new Uint8Array() };
  }

  readReplay(roomId: string, offset: number, length: number): Promise<Uint8Array> {
    return answerOf(this.redis.getrangeBuffer(`${PREFIX}replay:${roomId}`, offset, offset + length - 1));
  }

  async appendToLog({ hostId, generation, entry, keepEntries, durable }: LogAppend): Promise<string[] | undefined> {
    const done = this.run<string[] | null>('appendToLog', hostId, generation, asArgument(entry), keepEntries);
    return (await this.replicas.confirm(done, () => durable)) ?? undefined;
  }

  async get(key: string): Promise<string | undefined> {
    return (await answerOf(this.redis.get(`${PREFIX}value:${key}`))) ?? undefined;
  }

  compareAndSet(key: string, expected: string | undefined, value: string, ttlMs?: number): Promise<string | undefined> {
    const ttl = ttlMs === undefined ? '' : Math.ceil(ttlMs);
    const done = this.run<string | null>('compareAndSet', key, value, ttl, ...ifGiven(expected));
    return this.replicas.confirm(done, () => ttlMs === undefined).then((held) => held ?? undefined);
  }

  async setField(map: string, field: string, value: string | undefined, ttlMs: number): Promise<void> {
    await this.run('setField', map, field, Math.ceil(ttlMs), ...ifGiven(value));
  }

  fields(map: string): Promise<string[]> {
    return this.run('fields', map);
  }

  async rating(table: string, id: string): Promise<RatingRow | undefined> {
    return parseRating(await answerOf(this.redis.hget(`${PREFIX}ratings:${table}`, id)));
  }

  async bestRated(table: string, offset: number, limit: number): Promise<(RatingRow | undefined)[]> {
    return (await this.run<(string | null)[]>('bestRated', table, offset, offset + limit - 1)).map(parseRating);
  }

  async watch(watcher: Watcher): Promise<() => void> {
    const subscriber = await connectRedis(this.url);
    // A subscriber only listens, so without a ping it would never notice a dead connection.
    const pings = setInterval(() => void subscriber.ping().catch(() => {}), REDIS_DEADLINE_MS).unref();
    const stop = () => {
      clearInterval(pings);
      subscriber.disconnect();
      this.stopWatching.delete(stop);
    };
    this.stopWatching.add(stop);
    subscriber.on('message', (_channel: string, json: string) => {
      const record = announcedRecord(json);
      if (record) watcher.changed(record);
    });
    subscriber.on('ready', () => {
      subscriber.subscribe(this.channel).then(
        () => watcher.interrupted(),
        () => this.stopWatching.has(stop) && subscriber.disconnect(true),
      );
    });
    await answerOf(subscriber.subscribe(this.channel));
    return stop;
  }

  async close(): Promise<void> {
    for (const stop of this.stopWatching) stop();
    this.redis.disconnect();
  }

  /** A record that cannot be read costs that room alone, and stays where it is for the operator. */
  private readable(row: Row): StoredRoom[] {
    try {
      return [parseRow(row)];
    } catch {
      this.name(row[4]);
      return [];
    }
  }

  /** It forgets no id to make room, or each pass over a list would name them all again. */
  private name(room: string): void {
    const { named, log } = this;
    if (named.has(room) || named.size === MAX_NAMED_RECORDS) return;
    named.add(room);
    log?.warn({ room }, 'Skipped a room whose record cannot be read');
    if (named.size === MAX_NAMED_RECORDS) log?.warn(`${named.size} records cannot be read. No more will be named`);
  }

  private run<T>(script: ScriptName, ...args: Argument[]): Promise<T> {
    return answerOf((this.redis as unknown as Scripts)[`${script}Script`](...args) as Promise<T>);
  }
}

/** A running node has just made it, so it is not checked. That node may be of a later release. */
function announcedRecord(json: string): RoomRecord | undefined {
  try {
    return upgradeRecord(JSON.parse(json));
  } catch {
    return undefined;
  }
}

function parseRow([json, stage, replayBytes, stamp, id]: Row): StoredRoom {
  try {
    return { record: readRecord(id, JSON.parse(json)), stage, replayBytes, stamp };
  } catch {
    throw new UnreadableRecordError(id);
  }
}

/** Undefined if there is none, or it is damaged, or a later release wrote it. */
function parseRating(json: string | null): RatingRow | undefined {
  try {
    const row = JSON.parse(json ?? '{}') as { version?: unknown };
    return row.version === STORE_VERSION ? StoredRating.parse(row) : undefined;
  } catch {
    return undefined;
  }
}

/** An empty text is a value, so a script knows an absent one only by the number of its arguments. */
const ifGiven = (value: string | undefined) => (value === undefined ? [] : [value]);

const asArgument = (bytes?: Uint8Array) => (bytes ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) : '');

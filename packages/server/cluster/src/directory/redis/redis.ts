import type { Redis } from 'ioredis';
import {
  DirectoryError,
  type Directory,
  type Progress,
  type Retention,
  type RoomPage,
  type Watcher,
  type WriteOutcome,
} from '../directory.js';
import { kindOf } from '../kinds.js';
import { REDIS_DEADLINE_MS } from '../../limits.js';
import { listKey, positionOf, timeKey } from '../order.js';
import type { HostEntry, HostLease, RoomRecord } from '../records.js';
import { upgradeRecord } from '../upgrade.js';
import { connectRedis } from './connection.js';
import { PREFIX, type ScriptName } from './scripts.js';

type Argument = string | number | Buffer;
type Scripts = Record<`${ScriptName}Script`, (...args: Argument[]) => Promise<unknown>>;

/** The directory of a cluster. scripts.ts describes its keys. */
export class RedisDirectory implements Directory {
  private readonly channel: string;
  private readonly stopWatching = new Set<() => void>();

  private constructor(
    private readonly url: string,
    private readonly redis: Redis,
  ) {
    // All of a server's databases share its channels.
    this.channel = `${PREFIX}changes:${redis.options.db}`;
  }

  static async open(url: string): Promise<RedisDirectory> {
    return new RedisDirectory(url, await connectRedis(url));
  }

  async renewLease(lease: HostLease): Promise<boolean> {
    return (await this.run('renewLease', lease.id, JSON.stringify(lease))) === 1;
  }

  async releaseLease(hostId: string): Promise<void> {
    await this.run('releaseLease', hostId);
  }

  async hosts(): Promise<HostEntry[]> {
    const hosts = await this.run<[string, number][]>('hosts');
    return hosts.map(([lease, live]) => ({ ...(JSON.parse(lease) as HostLease), live: live === 1 }));
  }

  async isSettled(): Promise<boolean> {
    return (await this.run('isSettled')) === 1;
  }

  async claimRoom(record: RoomRecord): Promise<boolean> {
    return (await this.run('claimRoom', ...this.roomArguments(record))) === 1;
  }

  writeRoom(record: RoomRecord, progress?: Progress): Promise<WriteOutcome> {
    return this.run(
      'writeRoom',
      ...this.roomArguments(record),
      listKey(record.createdAtMs, record.id),
      positionOf(record),
      record.end?.atMs ?? '',
      kindOf(record),
      record.end?.announce ? 1 : '',
      asArgument(progress?.checkpoint),
      progress?.replay.offset ?? 0,
      asArgument(progress?.replay.bytes),
    );
  }

  private roomArguments(record: RoomRecord): Argument[] {
    return [record.id, record.code, record.epoch, record.host, JSON.stringify(record), this.channel];
  }

  async room(id: string): Promise<RoomRecord | undefined> {
    const record = await answerOf(this.redis.hget(`${PREFIX}room:${id}`, 'record'));
    return record ? parseRecord(record) : undefined;
  }

  async roomByCode(code: string): Promise<RoomRecord | undefined> {
    const record = await this.run<string | null>('roomByCode', code);
    return record ? parseRecord(record) : undefined;
  }

  async listRooms(list: 'live' | 'ended', { limit, cursor }: { limit: number; cursor?: string }): Promise<RoomPage> {
    const found = await this.run<string[]>('listRooms', list, cursor ? `(${cursor}` : '+', limit + 1);
    const rooms = found.slice(0, limit).map(parseRecord);
    return { rooms, next: found.length > limit ? positionOf(rooms[limit - 1]) : null };
  }

  async silentRooms(silentMs: number, limit: number): Promise<RoomRecord[]> {
    return (await this.run<string[]>('silentRooms', silentMs, limit)).map(parseRecord);
  }

  async checkpoints(roomId: string): Promise<Uint8Array[]> {
    const found = await answerOf(this.redis.hmgetBuffer(`${PREFIX}room:${roomId}`, 'checkpoint', 'previous'));
    return found.filter((bytes) => bytes !== null);
  }

  readReplay(roomId: string, offset: number, length: number): Promise<Uint8Array> {
    return answerOf(this.redis.getrangeBuffer(`${PREFIX}replay:${roomId}`, offset, offset + length - 1));
  }

  async prune({ maxAgeMs, maxRooms, maxReplayBytes }: Retention): Promise<void> {
    while ((await this.run('prune', timeKey(Date.now() - maxAgeMs), maxRooms, maxReplayBytes)) === 1);
  }

  async takeResults(limit: number, holdMs: number): Promise<RoomRecord[]> {
    return (await this.run<string[]>('takeResults', limit, holdMs)).map(parseRecord);
  }

  async markDelivered(roomId: string): Promise<void> {
    await answerOf(this.redis.zrem(`${PREFIX}outbox`, roomId));
  }

  async get(key: string): Promise<string | undefined> {
    return (await answerOf(this.redis.get(`${PREFIX}value:${key}`))) ?? undefined;
  }

  async compareAndSet(
    key: string,
    expected: string | undefined,
    value: string,
    ttlMs?: number,
  ): Promise<string | undefined> {
    const ttl = ttlMs === undefined ? '' : Math.ceil(ttlMs);
    const comparison = expected === undefined ? [] : [expected];
    return (await this.run<string | null>('compareAndSet', key, value, ttl, ...comparison)) ?? undefined;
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
    subscriber.on('message', (_channel: string, record: string) => watcher.changed(parseRecord(record)));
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

  private run<T>(script: ScriptName, ...args: Argument[]): Promise<T> {
    return answerOf((this.redis as unknown as Scripts)[`${script}Script`](...args) as Promise<T>);
  }
}

const parseRecord = (json: string) => upgradeRecord(JSON.parse(json));

const asArgument = (bytes?: Uint8Array) => (bytes ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) : '');

async function answerOf<T>(call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    // Not as a cause: ioredis attaches the call's arguments, which hold secrets, and a log would print them.
    throw new DirectoryError(`Redis failed: ${(error as Error).message}`);
  }
}

import type { Logger } from 'pino';
import { systemClock } from './clock.js';
import { Directory } from './directory/directory.js';
import { FolderStore, readValues } from './directory/folder/store.js';

export * from './clock.js';
export * from './concurrency.js';
export * from './directory/directory.js';
export type { RoomFrames } from './directory/log-entry.js';
export { MemoryStore } from './directory/memory.js';
export { supersedes } from './directory/ownership.js';
export { ratedIdOf, ratingTableOf } from './directory/ratings.js';
export type * from './directory/records.js';
export type { Retention } from './directory/retention.js';
export { DirectoryError, type RoomProgress, type StoredMatch, type StoreUsage } from './directory/store.js';
export { StoredRecord } from './directory/stored-record.js';
export { LEASE_MS, LEASE_RENEWAL_MS, MAX_CALL_BYTES } from './limits.js';
export * from './pool.js';
export * from './remote.js';
export * from './secrets.js';
export * from './service.js';

interface Location {
  readonly dataDir: string;
  readonly redisUrl?: string;
}

export async function openDirectory({ dataDir, redisUrl, log }: Location & { log: Logger }): Promise<Directory> {
  if (redisUrl !== undefined) return openRedis(redisUrl, log);
  return new Directory(await FolderStore.open(dataDir, systemClock, log), systemClock);
}

/** Reads a value that is kept for good, beside a running server: it takes no lock on the data folder. */
export async function peekKey({ dataDir, redisUrl }: Location, key: string): Promise<string | undefined> {
  if (redisUrl === undefined) return (await readValues(dataDir))[key];
  const directory = await openRedis(redisUrl);
  return directory.store.get(key).finally(() => directory.close());
}

/** A single process is spared the time and memory of loading the Redis client. */
async function openRedis(url: string, log?: Logger): Promise<Directory> {
  const { RedisStore } = await import('./directory/redis/store.js');
  return new Directory(await RedisStore.open(url, log), systemClock);
}

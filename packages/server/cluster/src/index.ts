import type { Logger } from 'pino';
import type { Directory } from './directory/directory.js';
import { EmbeddedDirectory } from './directory/embedded/embedded.js';
import { DataFolder } from './directory/embedded/files.js';

export * from './clock.js';
export * from './directory/directory.js';
export type * from './directory/records.js';
export { LEASE_MS, LEASE_RENEWAL_MS, MAX_CALL_BYTES } from './limits.js';
export * from './pool.js';
export * from './remote.js';
export * from './secrets.js';
export * from './service.js';

interface Location {
  readonly dataDir: string;
  readonly redisUrl?: string;
}

export function openDirectory({ dataDir, redisUrl, log }: Location & { log: Logger }): Promise<Directory> {
  return redisUrl === undefined ? EmbeddedDirectory.open(dataDir, log) : openRedis(redisUrl);
}

/** Reads a value that is kept for good, beside a running server: it takes no lock and creates nothing. */
export async function peekKey({ dataDir, redisUrl }: Location, key: string): Promise<string | undefined> {
  if (redisUrl === undefined) return (await new DataFolder(dataDir).readValues())[key];
  const directory = await openRedis(redisUrl);
  return directory.get(key).finally(() => directory.close());
}

/** A single process is spared the time and memory of loading the Redis client. */
async function openRedis(url: string): Promise<Directory> {
  const { RedisDirectory } = await import('./directory/redis/redis.js');
  return RedisDirectory.open(url);
}

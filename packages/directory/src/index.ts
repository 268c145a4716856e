import type { Logger } from 'pino';
import type { Directory } from './directory.js';
import { EmbeddedDirectory } from './embedded/embedded.js';
import { DataFolder } from './embedded/files.js';

export * from './directory.js';
export { LEASE_MS } from './limits.js';
export type * from './records.js';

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
  const { RedisDirectory } = await import('./redis/redis.js');
  return RedisDirectory.open(url);
}

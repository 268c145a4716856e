import { Redis, ReplyError, type RedisOptions } from 'ioredis';
import { REDIS_DEADLINE_MS, REDIS_FIRST_CONNECT_MS, REDIS_RECONNECT_MS } from '../../limits.js';
import { DirectoryError, newerFormat, STORE_VERSION } from '../store.js';
import { readAddress } from './address.js';
import { PREFIX, SCRIPTS } from './scripts.js';

const ACL_RULES = `~${PREFIX}* &${PREFIX}* +@all -@dangerous +info`;

/** A connection that reconnects for ever, and on which a call fails at once while it is down. */
export async function connectRedis(address: string): Promise<Redis> {
  const { url = '', ...where } = readAddress(address);
  const options: RedisOptions = {
    ...where,
    scripts: SCRIPTS,
    commandTimeout: REDIS_DEADLINE_MS,
    connectTimeout: 2 * REDIS_DEADLINE_MS,
    socketTimeout: 2 * REDIS_DEADLINE_MS,
    disconnectTimeout: REDIS_RECONNECT_MS,
    retryStrategy: () => REDIS_RECONNECT_MS,
    enableOfflineQueue: false,
    // A call that was given up on must not be sent later, out of its order.
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    autoResubscribe: false,
    // After a failover, the address may lead to the new primary.
    reconnectOnError: (error) => error.message.includes('READONLY'),
    sentinelRetryStrategy: () => REDIS_RECONNECT_MS,
    sentinelCommandTimeout: REDIS_DEADLINE_MS,
    // Detects a Sentinel election at once, even while the old primary still answers.
    failoverDetector: true,
  };
  const redis = url ? new Redis(url, options) : new Redis(options);
  const failure = await firstConnection(redis);
  return failure === undefined ? redis : refuse(redis, failure);
}

/** Refuses a Redis that would answer, and then lose rooms or fail every create. */
export async function checkRedis(redis: Redis, channel: string): Promise<void> {
  const fault = await faultOf(redis, channel).catch(({ message }: Error) =>
    message.includes('NOPERM') ? `its user needs the ACL rules ${ACL_RULES}. ${message}` : message,
  );
  if (fault) refuse(redis, fault);
}

async function faultOf(redis: Redis, channel: string): Promise<string | undefined> {
  const info = await redis.info();
  const field = (name: string) => new RegExp(`^${name}:(.*?)\\r?$`, 'm').exec(info)?.[1] ?? '';
  if (/^(redis|server)_mode:sentinel/m.test(info)) return 'it is a Sentinel. Write redis+sentinel://host:26379/NAME';
  if (field('cluster_enabled') === '1') return 'it is a Redis Cluster. Use one primary, with replicas if you like';
  if (field('role') === 'slave') return "it is a replica. Give the primary's address";
  // Under a volatile policy only keys that expire are evicted, and Roomkeep can spare those.
  const policy = field('maxmemory_policy');
  if (policy.startsWith('allkeys')) return `its maxmemory-policy, ${policy}, would evict rooms. Set it to noeviction`;

  const version = Number(await redis.get(`${PREFIX}version`));
  if (version > STORE_VERSION) return newerFormat('it').message;
  if (version < STORE_VERSION) await redis.set(`${PREFIX}version`, STORE_VERSION);
  await redis.publish(channel, '');
  await redis.eval('return 1', 0);
  return undefined;
}

function refuse(redis: Redis, reason: string): never {
  const { path, host, port, sentinels, name } = redis.options;
  redis.disconnect();
  const where = sentinels ? `the Sentinels' primary "${name}"` : (path ?? `${host}:${port}`);
  throw new Error(`Cannot use Redis at ${where}: ${reason}`);
}

export async function answerOf<T>(call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    // Not as a cause: ioredis attaches the call's arguments, which hold secrets, and a log would print them.
    throw new DirectoryError(`Redis failed: ${(error as Error).message}`);
  }
}

/** Resolves to why it failed, if it did. Its listener stays, since later errors show in the calls that fail. */
function firstConnection(redis: Redis): Promise<string | undefined> {
  return new Promise((resolve) => {
    let reason = 'no answer';
    const timer = setTimeout(() => resolve(reason), REDIS_FIRST_CONNECT_MS);
    const settle = (failure?: string) => {
      clearTimeout(timer);
      resolve(failure);
    };
    redis.once('ready', () => settle());
    redis.on('error', (error: NodeJS.ErrnoException) => {
      reason = error.message || (error.code ?? reason);
      if (error instanceof ReplyError) settle(reason);
    });
  });
}

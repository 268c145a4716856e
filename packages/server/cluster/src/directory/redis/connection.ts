import { Redis, ReplyError } from 'ioredis';
import { REDIS_DEADLINE_MS, REDIS_FIRST_CONNECT_MS, REDIS_RECONNECT_MS } from '../../limits.js';
import { readAddress } from './address.js';
import { SCRIPTS } from './scripts.js';

/** A connection that reconnects for ever, and on which a call fails at once while it is down. */
export async function connectRedis(address: string): Promise<Redis> {
  const { url, tls } = readAddress(address);
  const redis = new Redis(url, {
    tls,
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
  });

  const { path, host, port } = redis.options;
  const failure = await firstConnection(redis);
  if (failure === undefined) return redis;
  redis.disconnect();
  throw new Error(`Cannot use Redis at ${path ?? `${host}:${port}`}: ${failure}`);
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

import { isIP } from 'node:net';
import type { RedisOptions } from 'ioredis';

/** A database's number and options. Anything else is the rest of a password. */
const AFTER_HOST = /^(\/\d*)?(\?[^@#]*)?$/;
const SENTINELS =
  /^(?:redis|valkey)(s?)\+sentinel:\/\/(?:([^:@/]*):([^@/]*)@)?([^@/]+)\/([\w.-]+)(?:\/(\d+))?(\?[^@#]*)?$/i;
const SENTINEL = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d+))?$/i;
const SENTINEL_PORT = 26379;
const BAD_ESCAPE = /%(?![\da-f]{2})/i;

/**
 * Reads `--redis` strictly, since the client guesses: it takes an unknown scheme for a socket's path and part of an
 * unescaped password for the host, and errors then quote them. It also uses TLS only for `rediss` in lower case.
 */
export function readAddress(given: string): RedisOptions & { url?: string } {
  if (/^\w+\+sentinel:/i.test(given)) return readSentinels(given);
  const path = /^(?:(?:redis\+)?unix:\/\/)?(\/[^/].*)/i.exec(given)?.[1];
  if (path) return { url: path };

  const text = given.includes('://') ? given.replace(/^valkey/i, 'redis') : `redis://${given}`;
  const url = URL.canParse(text) && !BAD_ESCAPE.test(text) ? new URL(text) : undefined;
  if (!url?.hostname || !/^rediss?:$/.test(url.protocol) || !AFTER_HOST.test(url.pathname + url.search + url.hash)) {
    throw new Error(
      "--redis is neither a socket's full path nor a URL like redis://:password@host:6379, with the password percent-encoded.",
    );
  }
  if (url.protocol === 'redis:') return { url: url.href };
  // Node sends no server name by itself, and hosted services route by it.
  const isName = !isIP(url.hostname.replace(/[[\]]/g, ''));
  return { url: url.href, tls: { servername: isName ? url.hostname : undefined } };
}

/** The user and password are the primary's. Sentinels that have their own take `sentinelUsername` and `sentinelPassword`. */
function readSentinels(given: string): RedisOptions {
  const [, secure, username = '', password = '', hosts = '', name, db = 0, query] = SENTINELS.exec(given) ?? [];
  const addresses = hosts.split(',').map((host) => SENTINEL.exec(host));
  if (addresses.includes(null) || BAD_ESCAPE.test(given)) {
    throw new Error(
      '--redis is not a URL like redis+sentinel://:password@one:26379,two:26379/NAME, with the password percent-encoded.',
    );
  }
  const parameters = new URLSearchParams(query);
  return {
    sentinels: addresses.map((parts) => ({ host: parts![1] ?? parts![2], port: Number(parts![3] ?? SENTINEL_PORT) })),
    name,
    db: Number(db),
    username: decodeURIComponent(username) || undefined,
    password: decodeURIComponent(password) || undefined,
    sentinelUsername: parameters.get('sentinelUsername') ?? undefined,
    sentinelPassword: parameters.get('sentinelPassword') ?? undefined,
    ...(secure && { tls: {}, sentinelTLS: {}, enableTLSForSentinelMode: true }),
  };
}

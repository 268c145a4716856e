import { isIP } from 'node:net';
import type { RedisOptions } from 'ioredis';

/** A database's number and options. Anything else is the rest of a password. */
const AFTER_HOST = /^(\/\d*)?(\?[^@#]*)?$/;

/**
 * Reads `--redis` strictly, since the client guesses: it takes an unknown scheme for a socket's path and part of an
 * unescaped password for the host, and errors then quote them. It also uses TLS only for `rediss` in lower case.
 */
export function readAddress(given: string): { url: string; tls?: RedisOptions['tls'] } {
  const path = /^(?:(?:redis\+)?unix:\/\/)?(\/[^/].*)/i.exec(given)?.[1];
  if (path) return { url: path };

  const text = given.includes('://') ? given.replace(/^valkey/i, 'redis') : `redis://${given}`;
  const url = URL.canParse(text) && !/%(?![\da-f]{2})/i.test(text) ? new URL(text) : undefined;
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

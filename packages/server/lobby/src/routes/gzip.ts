import { normalize } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { onSendAsyncHookHandler } from 'fastify';
import { LRUCache } from 'lru-cache';
import { MAX_GZIP_CACHE_BYTES, MAX_GZIP_SOURCE_BYTES } from '../limits.js';

const COMPRESSIBLE = /^text\/|javascript|json|xml|wasm/;
const ACCEPTS_GZIP = /\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))/i;

/** Compresses each version of a file once, and answers from memory afterwards. */
export function gzipOnce(): onSendAsyncHookHandler<Readable | string | Buffer> {
  const cache = new LRUCache<string, Buffer>({
    maxSize: MAX_GZIP_CACHE_BYTES,
    sizeCalculation: (bytes) => bytes.length,
  });

  return async (request, reply, body) => {
    const { etag, 'content-type': type = '', 'content-length': length = 0 } = reply.getHeaders();
    if (reply.statusCode !== 200 || !COMPRESSIBLE.test(`${type}`) || Number(length) > MAX_GZIP_SOURCE_BYTES)
      return body;
    reply.header('vary', 'accept-encoding');
    if (request.method !== 'GET' || !ACCEPTS_GZIP.test(request.headers['accept-encoding'] ?? '')) return body;

    // A file's tag is only its size and time, which two files may share. Its path has endless spellings.
    const { game, '*': path } = request.params as Record<string, string>;
    const isAsset = request.routeOptions.url!.includes('/assets/');
    const key = JSON.stringify(isAsset ? [etag, game, normalize(`/${path}`)] : [etag]);
    const bytes = cache.get(key) ?? (await promisify(gzip)(body instanceof Readable ? await buffer(body) : body));
    cache.set(key, bytes);
    if (body instanceof Readable) body.destroy();
    reply.headers({ 'content-encoding': 'gzip', 'content-length': bytes.length });
    return bytes;
  };
}

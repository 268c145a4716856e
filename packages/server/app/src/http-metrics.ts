import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import { Counter, Histogram, type Registry } from 'prom-client';
import { ERROR_STATUS, notFound, type ApiError } from '#core/api';
import type { HostPool } from '#server/cluster';
import { LimitError } from '#server/lobby';
import { MAX_SCRAPE_PAUSE_MS, MAX_SCRAPE_SHARE } from './limits.js';
import type { RequestSources } from './proxies.js';

export function refusalCounter(registry: Registry): (refusal: ApiError) => void {
  const counter = (name: string, help: string, label: string) =>
    new Counter({ name, help, labelNames: [label], registers: [registry] });
  const refusals = counter('roomkeep_http_refusals_total', 'Requests refused, by error code', 'code');
  const limited = counter('roomkeep_http_limited_total', 'Requests refused for passing a limit', 'limit');
  // Each series starts at 0, or `increase()` would miss its first rise.
  for (const code of Object.keys(ERROR_STATUS)) refusals.inc({ code }, 0);
  return (refusal) => {
    refusals.inc({ code: refusal.code });
    if (refusal instanceof LimitError) limited.inc({ limit: refusal.limit });
  };
}

/** Times the API's answers. The live list and the relay are left out, since they last as long as their client stays. */
export function timeRequests(app: FastifyInstance, registry: Registry): void {
  const durations = new Histogram({
    name: 'roomkeep_http_request_duration_seconds',
    help: 'Time to answer a request of the API',
    labelNames: ['method', 'route'],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10],
    registers: [registry],
  });
  app.addHook('onResponse', ({ method, routeOptions: { url: route = '' } }, reply, done) => {
    if (/^\/api\/(?!.*\/(watch|relay)$)/.test(route)) durations.observe({ method, route }, reply.elapsedTime / 1000);
    done();
  });
}

/** Anyone may ask, so renderings are spaced out, and those who wait share the next. None is given an old one. */
export function serveMetrics(app: FastifyInstance, registry: Registry): void {
  let rested: Promise<unknown> = Promise.resolve();
  let next: Promise<Buffer> | undefined;

  function render(): Promise<Buffer> {
    next = undefined;
    const startedMs = performance.now();
    const text = registry.metrics();
    const rest = () => sleep(Math.min((performance.now() - startedMs) / MAX_SCRAPE_SHARE, MAX_SCRAPE_PAUSE_MS));
    rested = text.then(rest, rest);
    return text.then((lines) => Buffer.from(lines));
  }

  app.get('/metrics', async (_, reply) => reply.type(registry.contentType).send(await (next ??= rested.then(render))));
}

/** Lists the hosts for Prometheus's `http_sd_configs`. Their addresses are not for the public, or a proxy's clients. */
export function addDiscovery(app: FastifyInstance, pool: HostPool, sources: RequestSources): void {
  app.get('/metrics/hosts', (request) => {
    if (!sources.isInside(request)) throw notFound();
    // A lapsed host may only be slow, and is then worth watching. If it was restarted, its successor has its address.
    const lapsedFirst = pool.hosts().toSorted((a, b) => Number(a.live) - Number(b.live));
    const idAt = new Map(lapsedFirst.map(({ id, url }) => [new URL(url).host, id]));
    return Array.from(idAt, ([address, host]) => ({ targets: [address], labels: { host } }));
  });
}

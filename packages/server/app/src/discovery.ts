import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { HostPool } from '#server/cluster';
import { notFound } from './refusals.js';

/** Lists the hosts for Prometheus's `http_sd_configs`. Their addresses are not for the public, or a proxy's clients. */
export function addDiscovery(
  app: FastifyInstance,
  pool: HostPool,
  isInside: (request: FastifyRequest) => boolean,
): void {
  app.get('/metrics/hosts', (request) => {
    if (!isInside(request)) throw notFound();
    // A lapsed host may only be slow, and is then worth watching. If it was restarted, its successor has its address.
    const lapsedFirst = pool.hosts().toSorted((a, b) => Number(a.live) - Number(b.live));
    const idAt = new Map(lapsedFirst.map(({ id, url }) => [new URL(url).host, id]));
    return Array.from(idAt, ([address, host]) => ({ targets: [address], labels: { host } }));
  });
}

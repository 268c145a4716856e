import { fastify } from 'fastify';
import { pino } from 'pino';
import { expect, it } from 'vitest';
import { RequestSources, routersIn } from '../src/proxies.js';

const ROUTES = `Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask
eth0\t00000000\t010012AC\t0003\t0\t0\t0\t00000000
eth0\t000012AC\t00000000\t0001\t0\t0\t0\t0000FFFF
`;

function container(trustProxy: string[] = []) {
  const warnings: string[] = [];
  const sources = new RequestSources(routersIn(ROUTES));
  const app = fastify();
  sources.warnOfSharedAddress(app, trustProxy, pino({}, { write: (line) => void warnings.push(JSON.parse(line).msg) }));
  app.get('/', (request) => sources.isInside(request));
  const isInside = async (remoteAddress: string, headers = {}) =>
    (await app.inject({ url: '/', remoteAddress, headers })).json();
  return { warnings, isInside };
}

it.each([
  ['another container', '172.18.0.5', {}, true],
  ['a pod', '::ffff:100.96.1.4', {}, true],
  ['the internet', '203.0.113.9', {}, false],
  ["Docker Desktop's published port", '::ffff:172.18.0.1', {}, false],
  ['a proxy that sets only X-Real-IP', '172.18.0.5', { 'x-real-ip': '203.0.113.9' }, false],
])('a request from %s counts as inside, or not', async (_, address, headers, expected) => {
  expect(await container().isInside(address, headers)).toBe(expected);
});

it('names once a proxy that is not trusted, and a Docker that hides addresses', async () => {
  const { warnings, isInside } = container();
  for (let count = 0; count < 2; count++) {
    await isInside('172.18.0.5', { 'x-forwarded-for': '203.0.113.9' });
    await isInside('172.18.0.1', { host: 'play.example:8080' });
  }
  expect(warnings).toEqual([
    expect.stringContaining('A proxy at 172.18.0.5 is not named in --trust-proxy'),
    expect.stringContaining('Requests come from 172.18.0.1'),
  ]);
});

it("says nothing of a trusted proxy, a stranger's header, or the machine's own user", async () => {
  const { warnings, isInside } = container(['172.18.0.5']);
  await isInside('172.18.0.5', { 'x-forwarded-for': '203.0.113.9' });
  await isInside('203.0.113.9', { 'x-forwarded-for': '10.0.0.1' });
  await isInside('172.18.0.1', { host: 'localhost:8080' });
  expect(warnings).toEqual([]);
});

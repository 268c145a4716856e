import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { AT_ONCE, PER_MINUTE } from '../../packages/lobby/src/limits.js';
import { scaled } from '../support/scale.js';
import { startTestServer } from '../support/server.js';
import { admin, close, create, join, OPTIONS, serverForTest, times } from './support.js';

const from = (address: string) => ({ headers: { 'x-forwarded-for': address } });
const relay = (server, path: string, token?: string) =>
  new WebSocket(`${server.url.replace('http', 'ws')}${path}`, token);

function sendRaw(server, bytes: string) {
  const socket = connect(server.port, '127.0.0.1');
  socket.write(bytes);
  return text(socket);
}

/** These take their ten seconds while the tests between run. */
let patient;
let slowAnswers;
beforeAll(async () => {
  patient = await startTestServer({ ...OPTIONS, hooks: { allowCreate: () => new Promise(() => {}) } });
  const unfinished = ['', 'GET / HT', 'POST /api/rooms HTTP/1.1\r\nhost: x\r\ncontent-length: 9\r\n\r\n{'];
  slowAnswers = [patient.post('/api/rooms', { game: 'quad' }), ...unfinished.map((bytes) => sendRaw(patient, bytes))];
});
afterAll(() => patient.stop());

it('R2: creates that are aborted in mid-request leave nothing behind', async () => {
  const aborts = Array.from({ length: 50 }, () => new AbortController());
  function allowCreate({ name }) {
    aborts[name]?.abort();
    return true;
  }
  const server = await serverForTest({ hooks: { allowCreate }, rateLimit: false, matchesPerThread: scaled(13, 1) });
  const threads = () => process.report.getReport().workers.length;
  const threadsBefore = threads();
  await Promise.allSettled(
    aborts.map(({ signal }, name) => server.post('/api/rooms', { game: 'quad', name: `${name}` }, { signal })),
  );

  const ended = async () => (await server.get('/api/results?limit=200')).body.rooms;
  await expect.poll(ended).toHaveLength(50);
  await expect.poll(() => server.metric('roomkeep_rooms')).toBe(0);
  expect((await server.get('/api/admin/rooms', admin)).body.rooms).toEqual([]);
  await expect.poll(threads, { interval: 250 }).toBeLessThanOrEqual(threadsBefore);
  for (const { udpPort } of await ended()) {
    const socket = createSocket('udp4').bind(udpPort, '127.0.0.1');
    await once(socket, 'listening');
    await once(socket.close(), 'close');
  }
});

it('ignores an offer of HTTP/2, which Java sends by default', async () => {
  const body = '{"game":"chess"}';
  const head = `POST /api/rooms HTTP/1.1\r\nhost: x\r\nconnection: upgrade, close\r\nupgrade: h2c`;
  expect(await sendRaw(patient, `${head}\r\ncontent-length: ${body.length}\r\n\r\n${body}`)).toContain('unknown_game');
});

describe('C10', () => {
  it('malformed requests are refused in one shape, and counted', async () => {
    const server = await serverForTest();
    const created = await create(server);
    const bodies = ['{', '', 'null', '[]', '"x"', '{"__proto__":{"game":"quad"}}', '{"game":{}}', '['.repeat(60_000)];
    for (const path of ['/api/rooms', '/api/quick-join', `${created.path}/join`, `${created.path}/kick`]) {
      for (const body of bodies)
        expect(await server.post(path, body)).toMatchObject({ status: 400, code: 'bad_request' });
    }
    for (const path of [
      '/api/rooms/%zz',
      '/api/rooms?limit=0',
      '/api/rooms?limit=1&limit=2',
      '/api/results?cursor=x',
    ]) {
      expect([path, (await server.get(path)).code]).toEqual([path, 'bad_request']);
    }
    expect(await sendRaw(server, 'NOT HTTP\r\n\r\n')).toMatch(/^HTTP\/1.1 400.*"bad_request"/s);
    expect(await server.metric('roomkeep_http_refusals_total', { code: 'bad_request' })).toBe(4 * bodies.length + 5);

    const huge =
      'POST /api/rooms HTTP/1.1\r\nhost: x\r\ncontent-type: application/json\r\ncontent-length: 9999999\r\n\r\n';
    expect(await sendRaw(server, huge)).toMatch(/^HTTP\/1.1 413.*"too_large"/s);
    expect(await server.get(`/api/rooms/${'x'.repeat(500)}`)).toMatchObject({ status: 400 });
    expect((await server.request('DELETE', created.path)).code).toBe('not_found');
    expect(await server.metric('roomkeep_http_refusals_total', { code: 'internal' })).toBe(0);

    const asCurlSends = { headers: { 'content-type': 'application/x-www-form-urlencoded' } };
    await join(server, created, {}, asCurlSends);
  });

  it('the relay takes only a seat, and only frames of a datagram', async () => {
    const server = await serverForTest();
    const created = await create(server);
    const { token } = await join(server, created);
    for (const [path, status] of [
      ['/api/rooms', 404],
      ['/api/rooms/none/relay', 404],
      [`${created.path}/relay`, 400],
    ]) {
      const [error] = await once(relay(server, path), 'error');
      expect(error.message).toContain(`${status}`);
    }
    const [code, reason] = await once(relay(server, `${created.path}/relay`, 'not-a-token'), 'close');
    expect([code, `${reason}`]).toEqual([4401, 'seat_expired']);

    const seated = relay(server, `${created.path}/relay`, token);
    await once(seated, 'open');
    seated.send(Buffer.alloc(100));
    await expect.poll(() => server.metric('roomkeep_packets_dropped_total')).toBe(1);
    seated.send(Buffer.alloc(100_000));
    await once(seated, 'close');
    expect((await server.get(created.path)).body.state).toBe('waiting');
  });
});

describe('limits for each address', () => {
  it('bound guesses, by IPv6 prefix, and count no right answer', async () => {
    const server = await serverForTest({ trustProxy: ['loopback'] });
    const { code } = await create(server, { private: true });
    const guess = (text, address) => server.get(`/api/codes/${text}`, from(address));
    for (let n = 0; n < 5; n++) await guess(code, '2001:db8::1');
    for (let n = 0; n < PER_MINUTE.guesses; n++) expect((await guess(`W${n}`, `2001:db8:0:1::${n}`)).status).toBe(404);

    const refused = await guess(code, '2001:db8::1');
    expect(refused).toMatchObject({ status: 429, code: 'rate_limited' });
    expect(Number(refused.headers.get('retry-after'))).toBeGreaterThan(0);
    expect((await guess(code, '2001:db8:1::1')).status).toBe(200);
    expect(await server.metric('roomkeep_http_limited_total', { limit: 'guesses' })).toBe(1);
  });

  it('believe no forwarded header unless told to', async () => {
    const server = await serverForTest();
    const guess = (n) => server.get('/api/admin/hosts', { token: 'wrong', ...from(`203.0.113.${n}`) });
    for (let n = 0; n < PER_MINUTE.admin_guesses; n++) expect((await guess(n)).status).toBe(401);
    expect((await guess(255)).status).toBe(429);
  });

  it('keep one address from filling a host, by create or by quick join, until a room of theirs ends', async () => {
    const server = await serverForTest({ trustProxy: ['127.0.0.1'] });
    const greedy = from('203.0.113.1');
    const rooms = await times(AT_ONCE.rooms, () => create(server, { private: true }, greedy));
    expect((await server.post('/api/rooms', { game: 'quad' }, greedy)).code).toBe('rate_limited');
    expect((await server.post('/api/quick-join', { game: 'quad', name: 'Bo' }, greedy)).code).toBe('rate_limited');
    await create(server, {}, from('203.0.113.2'));
    await close(server, rooms[0]);
    await create(server, {}, greedy);
  });

  it('bound watchers, until one goes', async () => {
    const server = await serverForTest();
    const watch = () => fetch(`${server.url}/api/rooms/watch`);
    const watchers = await times(AT_ONCE.watchers, watch);
    onTestFinished(() => Promise.allSettled(watchers.map(({ body }) => body.cancel())));
    expect((await watch()).status).toBe(429);
    await watchers[0].body.cancel();
    await expect.poll(() => server.metric('roomkeep_lobby_watchers')).toBe(AT_ONCE.watchers - 1);
    watchers.push(await watch());
    expect(watchers.at(-1).status).toBe(200);
  });
});

it('gives up on a hook that never answers, and on requests that never arrive whole', async () => {
  const [hooked, ...unfinished] = await Promise.all(slowAnswers);
  expect(hooked.code).toBe('unavailable');
  for (const answer of unfinished) expect(answer).toMatch(/^HTTP\/1.1 408/);
});

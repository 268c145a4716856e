import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { scaled } from '../support/scale.js';
import { startTestServer } from '../support/server.js';
import { admin, create, join, OPTIONS, relay, sendRaw, serverForTest } from './support.js';

/** These take their ten seconds while the tests between run. */
let patient;
let slowAnswers;
beforeAll(async () => {
  patient = await startTestServer({ ...OPTIONS, hooks: { allowCreate: () => new Promise(() => {}) } });
  const unfinished = ['', 'GET / HT', 'POST /api/rooms HTTP/1.1\r\nhost: x\r\ncontent-length: 9\r\n\r\n{'];
  slowAnswers = [patient.post('/api/rooms', { game: 'quad' }), ...unfinished.map((bytes) => sendRaw(patient, bytes))];
});
afterAll(() => patient.stop());

it('creates that are aborted in mid-request leave nothing behind', async () => {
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

describe('bad requests', () => {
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

    const latin1 = { method: 'POST', body: Buffer.from('{"name":"Zoë"}', 'latin1') };
    expect(await (await fetch(`${server.url}${created.path}/join`, latin1)).text()).toContain('must be UTF-8');
    await server.post(`${created.path}/join`, '\ufeff{"name":"Zoë"}');
    expect((await server.get(created.path)).body.members).toMatchObject([{ name: 'Zoë' }]);

    const asCurlSends = { headers: { 'content-type': 'application/x-www-form-urlencoded' } };
    await join(server, created, {}, asCurlSends);
  });

  it('a WebSocket that is refused is closed, whatever was wrong with it', async () => {
    const server = await serverForTest();
    const targets = ['GET /%zz', `GET /api/rooms/${'x'.repeat(500)}/relay`, 'GET /nothing', 'POST /api/rooms'];
    for (const target of targets) {
      const request = `${target} HTTP/1.1\r\nhost: x\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n`;
      expect(await sendRaw(server, request)).toMatch(/^HTTP\/1.1 40[04].*"error"/s);
    }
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

it('gives up on a hook that never answers, and on requests that never arrive whole', async () => {
  const [hooked, ...unfinished] = await Promise.all(slowAnswers);
  expect(hooked.code).toBe('unavailable');
  for (const answer of unfinished) expect(answer).toMatch(/^HTTP\/1.1 408/);
});

import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { scratchGames } from '../support/rules.js';
import { startTestServer } from '../support/server.js';
import { admin, close, create, gameFolders, join, OPTIONS, serverForTest, times } from './support.js';

const write = scratchGames();
let server;
beforeAll(async () => {
  server = await startTestServer({ ...OPTIONS, games: gameFolders('quad', 'hands', 'orders'), rateLimit: false });
});
afterAll(() => server.stop());

describe('games', () => {
  it('are listed with what a form needs', async () => {
    const [quad, hands, orders] = (await server.get('/api/games')).body.games;
    expect(quad).toMatchObject({ id: 'quad', title: 'Quad', maxPlayers: 4, hides: false, lockstep: null });
    expect(quad.options).toEqual([
      { name: 'level', kind: 'number', min: 1, max: 9, step: 1, default: 2 },
      { name: 'speed', kind: 'number', min: 0.5, max: 2, step: 0.1, default: 1 },
      { name: 'hard', kind: 'flag', min: 0, max: 1, step: 1, default: 0 },
    ]);
    expect(hands.hides).toBe(true);
    expect(orders.lockstep).toContainEqual(expect.objectContaining({ name: 'delayMs', default: 150 }));
  });

  it('have a schema and a catalogue, by build too', async () => {
    const { body } = await server.get('/api/games/quad');
    expect(body).toMatchObject({ catalogue: { colours: ['red', 'blue'] }, schema: { maxEntities: 8 } });
    expect(body.layout).toMatchObject({ hash: expect.any(Number), commands: [{ name: 'win' }, { name: 'lock' }] });
    expect((await server.get(`/api/games/quad?build=${body.build}`)).body).toEqual(body);
    expect((await server.get('/api/games/quad?build=0123456789abcdef')).code).toBe('build_not_found');
    expect((await server.get('/api/games/constructor')).code).toBe('unknown_game');
  });
});

describe('creating a room', () => {
  it('gives it defaults, a code and a key', async () => {
    const { room, code, creatorKey, path } = await create(server, { name: '', password: '', options: { level: 5 } });
    expect(room).toMatchObject({ name: 'Quad', state: 'waiting', players: 0, hasPassword: false, spectators: true });
    expect(room.options).toEqual({ level: 5, speed: 1, hard: 0 });
    expect(code).toMatch(/^[0-9A-Z]{8}$/);
    const read = await server.get(path);
    expect(read.body).toEqual(room);
    for (const secret of [code, creatorKey, 'Hash']) expect(read.text).not.toContain(secret);
  });

  it.each([
    [{ game: 'chess' }, 'unknown_game', /chess.*quad/],
    [{ options: { levle: 1 } }, 'bad_request', /levle/],
    [{ options: { level: 10 } }, 'bad_request', /level/],
    [{ options: { level: 1.5 } }, 'bad_request', /level/],
    [{ privat: true }, 'bad_request', /privat/],
    [{ name: 'x'.repeat(49) }, 'bad_request', /^name: .*48/],
    [{ password: { length: { toString: 0 } } }, 'bad_request', /^body: an object/],
    [{ lockstep: { delayMs: 200 } }, 'bad_request', /lockstep/],
    [{ game: 'orders', lockstep: { packetBytes: 5000 } }, 'bad_request', /packetBytes.*1200/],
  ])('refuses %j', async (settings, code, message) => {
    const { body } = await server.post('/api/rooms', { game: 'quad', ...settings });
    expect(body.error).toEqual({ code, message: expect.stringMatching(message) });
  });

  it('takes lockstep settings', async () => {
    const { room } = await create(server, { game: 'orders', lockstep: { delayMs: 300 } });
    expect(room.lockstep).toEqual({ delayMs: 300, packetBytes: 62, packetsPerSecond: 20 });
  });

  it('answers no_capacity when the host is full', async () => {
    const small = await serverForTest({ maxRooms: 1 });
    await create(small);
    expect(await small.post('/api/rooms', { game: 'quad' })).toMatchObject({ status: 503, code: 'no_capacity' });
  });
});

describe('lists', () => {
  it('filter, search and page', async () => {
    const own = await serverForTest({ games: gameFolders('quad', 'hands') });
    const rooms = [];
    for (const name of ['Café Ω', 'ΟΔΟΣ', '100% (a+b)', 'Plain']) rooms.unshift(await create(own, { name }));
    const hands = await create(own, { game: 'hands', name: 'Cards' });
    await times(4, () => join(own, rooms[0], { name: 'Björk' }));
    const names = async (query) =>
      (await own.get(`/api/rooms?${new URLSearchParams(query)}`)).body.rooms.map(({ name }) => name);

    expect(await names({ game: '', limit: '', cursor: '' })).toHaveLength(5);
    expect(await names({ game: 'hands' })).toEqual(['Cards']);
    expect(await names({ search: ' ω CAFE ' })).toEqual(['Café Ω']);
    expect(await names({ search: 'οδος' })).toEqual(['ΟΔΟΣ']);
    expect(await names({ search: '(a+' })).toEqual(['100% (a+b)']);
    expect(await names({ search: 'bjork' })).toEqual(['Plain']);
    expect(await names({ open: 'true' })).not.toContain('Plain');
    expect(await names({ state: 'playing' })).toEqual([]);

    const { next } = (await own.get('/api/rooms?limit=2')).body;
    await close(own, rooms[0]);
    expect(await names({ cursor: next })).toEqual(['100% (a+b)', 'ΟΔΟΣ', 'Café Ω']);
    expect((await own.get('/api/rooms?cursor=junk')).code).toBe('bad_request');

    for (const room of [rooms[1], hands, rooms[2]]) await close(own, room);
    await expect.poll(async () => (await own.get('/api/results')).body.rooms).toHaveLength(4);
    const results = [];
    for (let cursor = ''; cursor !== null;) {
      const { body } = await own.get(`/api/results?game=quad&limit=2&cursor=${encodeURIComponent(cursor)}`);
      results.push(body.rooms.map(({ name }) => name));
      cursor = body.next;
    }
    expect(results).toEqual([['ΟΔΟΣ', '100% (a+b)'], ['Plain']]);
  });
});

describe('the admin API', () => {
  it('needs its token', async () => {
    for (const token of [undefined, 'wrong'])
      expect((await server.get('/api/admin/rooms', { token })).status).toBe(401);
  });

  it('shows private rooms with their figures, and no secret', async () => {
    const created = await create(server, { private: true, name: 'Hidden' });
    const { body, text } = await server.get('/api/admin/rooms?search=hidden', admin);
    expect(body.rooms).toMatchObject([{ id: created.room.id, stats: { tick: 0 } }]);
    expect(text).not.toContain(created.code);
    // The room shows at the host's next renewal of its lease.
    const hosts = async () => (await server.get('/api/admin/hosts', admin)).body.hosts;
    await expect.poll(hosts).toEqual([
      {
        id: server.hostId,
        address: server.url,
        draining: false,
        rooms: expect.any(Number),
        maxRooms: 100,
        headroom: expect.any(Number),
        drainObstacle: 'No other host takes rooms.',
      },
    ]);
  });
});

describe('the server', () => {
  it('describes the API in OpenAPI', async () => {
    const {
      body: { paths, components },
      text,
    } = await server.get('/openapi.json');
    expect(Object.keys(paths)).toEqual(
      expect.arrayContaining(['/api/rooms/{id}/join', '/api/admin/hosts', '/api/rooms/watch']),
    );
    const ids = Object.values(paths).flatMap((path) => Object.values(path).map(({ operationId }) => operationId));
    expect(ids).toEqual([...new Set(ids)].filter((id) => /^\w+$/.test(id ?? '')));
    expect(ids).toEqual(expect.arrayContaining(['createRoom', 'joinRoom', 'getRoomStats']));
    for (const path of ['/api/rooms', '/api/rooms/{id}/join', '/api/quick-join']) {
      expect(paths[path].post.security).toEqual([{ bearer: [] }, {}]);
    }
    const referred = new Set(
      Array.from(text.matchAll(/"\$ref":"(.*?)"/g), ([, to]) => to.replace('#/components/schemas/', '')),
    );
    expect(Object.keys(components.schemas).sort()).toEqual([...referred].sort());
    expect(components.schemas.CreateRequestInput.required).toEqual(['game']);
    expect(components.schemas.Seat.properties.room.$ref).toBe('#/components/schemas/Room');
  });

  it.each(['/join/AB%', '/world/vault/caf%C3'])('answers %s, which was cut short, with the page', async (path) => {
    expect(await server.get(path)).toMatchObject({
      status: 200,
      text: expect.stringContaining('<base href="/"'),
    });
  });

  it('is healthy and ready', async () => {
    for (const path of ['/healthz', '/readyz']) expect((await server.get(path)).status).toBe(200);
    expect(await server.metric('process_resident_memory_bytes')).toBeGreaterThan(0);
  });

  it("shares the process's own metrics with another server, so that a closed one leaves no timer behind", async () => {
    const lagOf = ({ registry }) => registry.getSingleMetric('nodejs_eventloop_lag_p99_seconds');
    expect(lagOf(await serverForTest())).toBe(lagOf(server));
    expect(lagOf(server)).toBeDefined();
  });

  it("shows a stall as the event loop's delay, without the time between two samples", async () => {
    const delay = (statistic) => server.metric(`nodejs_eventloop_lag_${statistic}_seconds`);
    await expect.poll(() => delay('min'), { interval: 300 }).toBeLessThan(0.05);
    await sleep(250);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);
    expect(await delay('max')).toBeGreaterThan(0.29);
  });

  it('lets any origin call the API of players, and none that of operators', async () => {
    const headers = { origin: 'https://example.com', 'access-control-request-method': 'POST' };
    const allowed = async (method, path) =>
      (await server.request(method, path, { ...admin, headers })).headers.get('access-control-allow-origin');
    for (const method of ['OPTIONS', 'GET']) {
      for (const path of ['/api/rooms', '/api/rooms/none', '/api/games']) expect(await allowed(method, path)).toBe('*');
      for (const path of ['/api/admin/rooms', '/api/%61dmin/rooms', '/metrics'])
        expect(await allowed(method, path)).toBe(null);
    }
  });

  it('serves the page under a strict policy', async () => {
    for (const path of ['/', '/rooms/abc', '/join/ABCD', '/replays', '/replays/abc', '/admin']) {
      const { status, headers } = await server.get(path);
      expect([path, status, headers.get('content-type')]).toEqual([path, 200, 'text/html; charset=utf-8']);
      expect(headers.get('content-security-policy')).toMatch(/^default-src 'self'(?!.*'unsafe)/);
    }
  });

  it('serves each its own view, of two games with the same rules', async () => {
    const colours = ['crimson', 'teal'];
    const games = colours.map((colour) => write({ files: { 'view.ts': `export default () => '${colour}';` } }));
    const own = await serverForTest({ games });
    const modules = (await own.get('/api/games')).body.games.map(async ({ id, build }) => {
      const { text } = await own.get(`/games/${id}/builds/${build}.js`);
      return colours.filter((colour) => text.includes(colour));
    });
    expect(await Promise.all(modules)).toEqual([['crimson'], ['teal']]);
  });

  it("serves a game's module and assets, compressed and cacheable, and nothing else of its folder", async () => {
    const { build } = (await server.get('/api/games/quad')).body;
    for (const path of [`/games/quad/builds/${build}.js`, '/games/quad/assets/level%20one.json']) {
      const plain = await server.get(path, { headers: { 'accept-encoding': 'identity' } });
      expect([plain.status, plain.headers.get('content-encoding')]).toEqual([200, null]);
      for (const { text, headers } of [await server.get(path), await server.get(path)]) {
        expect([text, headers.get('content-encoding')]).toEqual([plain.text, 'gzip']);
      }
      expect(plain.headers.get('cache-control')).toMatch(/^public/);
      const headers = { 'if-none-match': plain.headers.get('etag'), 'cache-control': 'max-age=0' };
      expect((await server.get(path, { headers })).status).toBe(304);
    }
    for (const path of [
      'rules.ts',
      'assets/',
      'assets/..%2frules.ts',
      'assets/..%5crules.ts',
      'assets/%00',
      'builds/..%2fx.js',
    ]) {
      expect([path, (await server.get(`/games/quad/${path}`)).status]).toEqual([path, 404]);
    }
  });
});

import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startTestServer } from '../support/server.js';
import { admin, close, create, gameFolders, join, OPTIONS, serverForTest, times } from './support.js';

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

describe('joining', () => {
  it('gives each seat once, and frees one that is left', async () => {
    const created = await create(server);
    const answers = await times(6, (index) => server.post(`${created.path}/join`, { name: `P${index}` }));
    const seats = answers.filter(({ status }) => status === 200).map(({ body }) => body);
    expect(seats.map(({ player }) => player).sort()).toEqual([1, 2, 3, 4]);
    expect(answers.filter(({ status, code }) => status === 409 && code === 'room_full')).toHaveLength(2);
    expect(seats[0].udp).toEqual({ host: '127.0.0.1', port: created.room.udpPort });

    expect((await server.post(`${created.path}/leave`, undefined, seats[0])).status).toBe(204);
    expect((await server.post(`${created.path}/rejoin`, undefined, seats[0])).code).toBe('seat_expired');
    expect((await join(server, created)).player).toBe(seats[0].player);
  });

  it('shows names as typed, in any script', async () => {
    const created = await create(server);
    const names = ['<b>"Zoë"</b>', 'محمد', '👩‍👩‍👧 家族', '🎮'.repeat(24)];
    for (const name of names) await join(server, created, { name: `\u3000${name} ` });
    expect((await server.get(created.path)).body.members.map(({ name }) => name)).toEqual(names);
    for (const name of ['', ' ', '\u200b', '\u3164', 'a\nb', '\u001b[2J', 'a\u202e', '\ud800', 'x'.repeat(25), 7]) {
      expect((await server.post(`${created.path}/join`, { name })).body.error.message).toMatch(/^name: /);
    }
  });

  it('asks for the password, of all but the creator', async () => {
    const created = await create(server, { password: 'caf\u00e9' });
    for (const password of [undefined, '', 'cafe']) {
      expect((await server.post(`${created.path}/join`, { name: 'Bo', password })).status).toBe(403);
    }
    expect((await join(server, created, { password: 'cafe\u0301' })).creator).toBe(false);
    expect((await join(server, created, { creatorKey: created.creatorKey })).creator).toBe(true);
  });

  it('seats no spectator, and lets none into a game that hides things unless the creator does', async () => {
    const seat = await join(server, await create(server), { spectator: true });
    expect(seat).toMatchObject({ player: 0, room: { players: 0 } });
    const { path } = await create(server, { game: 'hands' });
    expect((await server.post(`${path}/join`, { name: 'Bo', spectator: true })).status).toBe(403);
    await join(server, await create(server, { game: 'hands', spectators: true }), { spectator: true });
  });

  it('renews a ticket for the same seat', async () => {
    const created = await create(server);
    const seat = await join(server, created);
    const { body } = await server.post(`${created.path}/rejoin`, undefined, seat);
    expect(body).toMatchObject({ player: seat.player, memberId: seat.memberId });
    expect(body.ticket).not.toBe(seat.ticket);
    expect((await server.post(`${created.path}/rejoin`)).status).toBe(401);
  });

  it('is refused once the room has ended', async () => {
    const created = await create(server);
    await close(server, created);
    expect(await server.post(`${created.path}/join`, { name: 'Bo' })).toMatchObject({
      status: 410,
      code: 'room_ended',
    });
    expect((await server.get(created.path)).body).toMatchObject({ state: 'ended', endReason: 'closed' });
  });
});

describe('a private room', () => {
  it('answers on every route as if it did not exist, before its end and after', async () => {
    const created = await create(server, { private: true });
    const other = await join(server, await create(server));
    const probe = (path) =>
      Promise.all(
        [undefined, other.token].flatMap((token) => [
          ...['', '/stats', '/replay', '/relay', `?code=${other.code}`].map((to) => server.get(path + to, { token })),
          ...['/rejoin', '/leave', '/start', '/again'].map((to) => server.post(path + to, undefined, { token })),
          server.post(`${path}/kick`, { memberId: 1 }, { token }),
          server.post(`${path}/join`, { name: 'Bo', code: other.code, creatorKey: token }),
          server.post(`${path}/rejoin`, undefined, { headers: { authorization: 'Basic eDp5' } }),
        ]),
      ).then((answers) => answers.map(({ status, text }) => `${status} ${text}`));

    const absent = await probe('/api/rooms/nosuchroom');
    expect(absent.filter((answer) => !answer.startsWith('404'))).toEqual([]);
    expect(await probe(created.path)).toEqual(absent);
    expect((await server.get('/api/rooms?limit=200')).text).not.toContain(created.room.id);
    await close(server, created);
    expect(await probe(created.path)).toEqual(absent);
    expect((await server.get('/api/results')).text).not.toContain(created.room.id);
  });

  it('opens to its code as people type it, and to a seat', async () => {
    const created = await create(server, { private: true });
    const code = ` ${created.code.slice(0, 4).toLowerCase()} - ${created.code.slice(4)}`;
    expect((await server.get(`/api/codes/${encodeURIComponent(code)}`)).body.id).toBe(created.room.id);
    expect((await server.get(`${created.path}?code=${encodeURIComponent(code)}`)).status).toBe(200);
    const seat = await join(server, created, { code });
    expect((await server.get(`${created.path}/stats`, seat)).body).toMatchObject({ tick: 0, entities: 0 });
    await close(server, created);
    expect((await server.get(created.path, seat)).body.state).toBe('ended');
  });
});

describe('the creator', () => {
  it('alone starts the match and removes players, by key or by seat', async () => {
    const created = await create(server, { holdStart: true, private: true });
    const { path, code, creatorKey } = created;
    const own = await join(server, created, { creatorKey });
    const guest = await join(server, created, { code });

    expect((await server.post(`${path}/start`, undefined, guest)).code).toBe('forbidden');
    expect((await server.post(`${path}/kick`, { memberId: own.memberId }, guest)).code).toBe('forbidden');
    expect((await server.post(`${path}/start`, undefined, { token: creatorKey })).status).toBe(204);
    expect((await server.post(`${path}/kick`, { memberId: guest.memberId }, own)).status).toBe(204);
    expect((await server.get(path, own)).body).toMatchObject({ holdStart: false, players: 1 });
    expect((await server.post(`${path}/rejoin`, undefined, guest)).code).toBe('kicked');
  });
});

describe('playing again', () => {
  it('takes the group to one new room with the same settings and creator', async () => {
    const settings = { name: 'Friday', private: true, password: 'pw', holdStart: true, options: { level: 7 } };
    const created = await create(server, settings);
    const invited = { code: created.code, password: 'pw' };
    const seats = [
      await join(server, created, { ...invited, name: 'Bo' }),
      await join(server, created, { ...invited, name: 'Cy', spectator: true }),
      await join(server, created, { creatorKey: created.creatorKey }),
    ];
    const again = (seat) => server.post(`${created.path}/again`, undefined, seat);
    expect((await again(seats[0])).code).toBe('room_not_ended');
    await close(server, created);

    const next = (await Promise.all(seats.map(again))).map(({ body }) => body);
    expect(new Set(next.map(({ room }) => room.id)).size).toBe(1);
    expect(next.map(({ creator, player }) => [creator, player === 0])).toEqual([
      [false, false],
      [false, true],
      [true, false],
    ]);
    expect(next[0].room).toMatchObject({
      name: 'Friday',
      private: true,
      hasPassword: true,
      holdStart: true,
      options: { level: 7 },
    });
  });
});

describe('quick join', () => {
  const quickJoin = async (at, request = {}) =>
    (await at.post('/api/quick-join', { game: 'quad', name: 'Q', ...request })).body;

  it('picks the fullest room that is open to anyone and has the options', async () => {
    const own = await serverForTest();
    for (const closed of [{ private: true }, { password: 'pw' }, { holdStart: true }]) {
      const created = await create(own, closed);
      await times(3, () => join(own, created, { code: created.code, password: 'pw' }));
    }
    const [emptier, fuller] = [await create(own, { options: { speed: 1.3 } }), await create(own)];
    await join(own, fuller);
    expect((await quickJoin(own)).room.id).toBe(fuller.room.id);
    expect((await quickJoin(own, { options: { speed: 1.3 } })).room.id).toBe(emptier.room.id);
    expect((await quickJoin(own, { options: { hard: 1 } })).room).toMatchObject({ players: 1, options: { hard: 1 } });
  });

  it('seats a party together or not at all', async () => {
    const party = (size) => ({
      options: { level: 9 },
      party: Array.from({ length: size - 1 }, (_, n) => ({ name: `F${n}` })),
    });
    const first = await quickJoin(server, party(3));
    const second = await quickJoin(server, party(2));
    expect(first.party.map(({ room, player }) => [room.id, player])).toEqual([
      [first.room.id, 2],
      [first.room.id, 3],
    ]);
    expect(second.room.id).not.toBe(first.room.id);
    expect((await server.get(`/api/rooms/${first.room.id}`)).body.players).toBe(3);
    expect((await quickJoin(server, party(5))).error.message).toMatch(/4 seats/);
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
    const { hosts } = (await server.get('/api/admin/hosts', admin)).body;
    expect(hosts).toEqual([
      {
        id: server.hostId,
        address: server.url,
        draining: false,
        rooms: expect.any(Number),
        maxRooms: 100,
        headroom: expect.any(Number),
      },
    ]);
  });
});

describe('the rest', () => {
  it('describes the API in OpenAPI', async () => {
    const { paths } = (await server.get('/openapi.json')).body;
    expect(Object.keys(paths)).toEqual(
      expect.arrayContaining(['/api/rooms/{id}/join', '/api/admin/hosts', '/api/rooms/watch']),
    );
    expect(paths['/api/rooms'].post.requestBody.content['application/json'].schema.required).toEqual(['game']);
  });

  it('is healthy and ready', async () => {
    for (const path of ['/healthz', '/readyz']) expect((await server.get(path)).status).toBe(200);
    expect(await server.metric('process_resident_memory_bytes')).toBeGreaterThan(0);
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
      expect(headers.get('content-security-policy')).toMatch(/^default-src 'self'(?!.*unsafe)/);
    }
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

import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startTestServer } from '../support/server.js';
import { close, create, gameFolders, join, OPTIONS, serverForTest, times } from './support.js';

let server;
beforeAll(async () => {
  server = await startTestServer({ ...OPTIONS, games: gameFolders('quad', 'hands'), rateLimit: false });
});
afterAll(() => server.stop());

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

  it('seats nobody where a spectator would see what the rules hide', async () => {
    const watched = await create(server, { game: 'hands', spectators: true });
    await times(5, () => join(server, watched));
    expect((await quickJoin(server, { game: 'hands' })).room.spectators).toBe(false);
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

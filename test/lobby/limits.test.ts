import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { HostPool } from '#server/cluster';
import { AT_ONCE, AT_ONCE_WHEN_BUSY, PER_MINUTE } from '../../packages/server/lobby/src/limits.js';
import { MAX_FRAMES_PER_SECOND } from '../../packages/server/app/src/limits.js';
import { fromRoot } from '../support/server.js';
import { admin, close, create, join, relay, sendRaw, serverForTest, times } from './support.js';

const from = (address: string) => ({ headers: { 'x-forwarded-for': address } });
const limited = (server, limit: string) => server.metric('roomkeep_http_limited_total', { limit });

/** So that a test gives the same on any machine, whatever else runs on it. */
function idleHosts(cores: number) {
  const capacity = vi.spyOn(HostPool.prototype, 'capacity').mockReturnValue({ cores, headroom: 1 });
  onTestFinished(() => capacity.mockRestore());
}

async function inBatches(count: number, act: (index: number) => Promise<unknown>) {
  for (let done = 0; done < count; done += 20) await times(Math.min(20, count - done), (n) => act(done + n));
}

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

  it.each([
    [1, 25],
    [2, 40],
    [8, 64],
  ])('on %d cores bound rooms to %d, by create or by quick join, until one ends', async (cores, most) => {
    idleHosts(cores);
    const server = await serverForTest({ trustProxy: ['127.0.0.1'] });
    const greedy = from('203.0.113.1');
    const rooms = await times(most, () => create(server, { private: true }, greedy));
    expect((await server.post('/api/rooms', { game: 'quad' }, greedy)).code).toBe('rate_limited');
    expect((await server.post('/api/quick-join', { game: 'quad', name: 'Bo' }, greedy)).code).toBe('rate_limited');
    expect(await limited(server, 'rooms')).toBe(2);
    await create(server, {}, from('203.0.113.2'));
    await close(server, rooms[0]);
    await create(server, {}, greedy);
  });

  it('let in a party of 250, four to a room, where the hosts have room to spare', async () => {
    idleHosts(8);
    const server = await serverForTest();
    const quickJoin = (n) => server.post('/api/quick-join', { game: 'quad', name: `P${n}` });
    await inBatches(250, async (n) => expect((await quickJoin(n)).status).toBe(200));
    expect(await server.metric('roomkeep_rooms')).toBe(63);
  });

  it('keep the last third of a host for those who hold little, until it is free again', async () => {
    const server = await serverForTest({ trustProxy: ['loopback'], maxRooms: 48 });
    const [greedy, modest] = [from('203.0.113.1'), from('203.0.113.2')];
    const own = await times(AT_ONCE_WHEN_BUSY.rooms, () => create(server, {}, greedy));
    await inBatches(AT_ONCE_WHEN_BUSY.seats, (n) => join(server, own[n % own.length], {}, greedy));
    const others = await times(17, (n) => create(server, {}, from(`198.51.100.${n}`)));
    const headroom = async () => (await server.get('/api/admin/hosts', admin)).body.hosts[0].headroom;
    await expect.poll(headroom).toBeLessThan(1 / 3);

    const askForRoom = () => server.post('/api/rooms', { game: 'quad' }, greedy);
    expect(await askForRoom()).toMatchObject({
      status: 429,
      body: { error: { message: 'While the server is this busy, one address may have at most 16 rooms.' } },
    });
    expect((await server.post(`${others[0].path}/join`, { name: 'Bo' }, greedy)).status).toBe(429);
    expect([await limited(server, 'rooms_when_busy'), await limited(server, 'seats_when_busy')]).toEqual([1, 1]);
    await join(server, await create(server, {}, modest), {}, modest);

    await Promise.all(others.map((room) => close(server, room)));
    await expect.poll(async () => (await askForRoom()).status, { interval: 250 }).toBe(201);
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

  it('count a room that ticks fast as several', async () => {
    idleHosts(2);
    const server = await serverForTest({ games: [fromRoot('apps/games/arena')] });
    await times(10, () => create(server, { game: 'arena' }));
    const refused = await server.post('/api/rooms', { game: 'arena' });
    expect(refused.body.error.message).toBe('One address may have at most 10 such rooms at once.');
  });

  it('bound creates by every route, whatever port a proxy forwards', async () => {
    const server = await serverForTest({ trustProxy: ['loopback'], hooks: { allowCreate: () => false } });
    const ask = (path, body, port) => server.post(path, { game: 'quad', ...body }, from(`203.0.113.1:${port}`));
    for (let n = 0; n < PER_MINUTE.creates; n += 2) {
      expect((await ask('/api/rooms', {}, n)).code).toBe('forbidden');
      expect((await ask('/api/quick-join', { name: 'Bo' }, n)).code).toBe('forbidden');
    }
    expect((await ask('/api/rooms', {}, 1)).status).toBe(429);
    expect((await ask('/api/quick-join', { name: 'Bo' }, 1)).status).toBe(429);
    expect(await limited(server, 'creates')).toBe(2);
  });

  it.each([
    ['results', ['/api/results']],
    ['replays', ['/api/rooms/none/replay', '/api/games/quad?build=0', '/games/quad/builds/0.js']],
  ])('bound reads of %s', async (limit, paths) => {
    const server = await serverForTest();
    await inBatches(PER_MINUTE[limit], (n) => server.get(paths[n % paths.length]));
    expect(await limited(server, limit)).toBe(0);
    for (const path of paths) expect((await server.get(path)).status).toBe(429);
    const { build } = (await server.get('/api/games/quad')).body;
    expect((await server.get(`/api/games/quad?build=${build}`)).status).toBe(200);
  });

  it('bound passwords to hash, though none is wrong', async () => {
    const server = await serverForTest();
    const ended = await create(server);
    await close(server, ended);
    const tryPassword = () => server.post(`${ended.path}/join`, { name: 'Bo', password: 'right' });
    await inBatches(PER_MINUTE.passwords, async () => expect((await tryPassword()).code).toBe('room_ended'));
    expect((await tryPassword()).status).toBe(429);
    expect((await server.post('/api/rooms', { game: 'quad', password: 'new' })).status).toBe(429);
    expect(await limited(server, 'passwords')).toBe(2);
  });

  it('bound seats, spectators included, and their sockets', async () => {
    idleHosts(2);
    const server = await serverForTest();
    const rooms = await times(AT_ONCE.seats / 30, () => create(server));
    const seats = [];
    for (const room of rooms) seats.push(...(await times(30, () => join(server, room, { spectator: true }))));
    expect((await server.post(`${rooms[0].path}/join`, { name: 'Bo' })).status).toBe(429);
    expect(await limited(server, 'seats')).toBe(1);

    const open = ({ room, token }) => relay(server, `/api/rooms/${room.id}/relay`, token);
    const sockets = [];
    await inBatches(AT_ONCE.sockets, (n) => once((sockets[n] = open(seats[n % seats.length])), 'open'));
    expect((await once(open(seats[0]), 'error'))[0].message).toContain('429');
    expect(await limited(server, 'sockets')).toBe(1);

    await server.post(`${rooms[0].path}/leave`, undefined, seats[0]);
    await join(server, rooms[0]);
    for (const socket of sockets) socket.terminate();
  });

  it('bound connections, until one closes', async () => {
    const server = await serverForTest();
    const idle = [];
    onTestFinished(() => idle.forEach((socket) => socket.destroy()));
    async function open() {
      const socket = connect(server.port, '127.0.0.1');
      idle.push(socket);
      // Once it has been answered, a connection may idle for longer than this test takes.
      socket.write('GET /healthz HTTP/1.1\r\nhost: x\r\n\r\n');
      return once(socket, 'data').then(String, String);
    }
    await inBatches(AT_ONCE.connections, open);
    expect(await text(connect(server.port, '127.0.0.1'))).toMatch(/^HTTP\/1.1 429/);
    idle[0].destroy();
    await expect.poll(open).toMatch(/^HTTP\/1.1 200/);
  });
});

it('closes a socket that sends frames far faster than a player', async () => {
  const server = await serverForTest();
  const created = await create(server);
  const socket = relay(server, `${created.path}/relay`, (await join(server, created)).token);
  await once(socket, 'open');
  for (let n = 0; n < 5 * MAX_FRAMES_PER_SECOND; n++) socket.pong();
  await once(socket, 'close');
  expect(await limited(server, 'frames')).toBe(1);
});

it('renders the metrics once for all who are waiting', async () => {
  const server = await serverForTest();
  const render = vi.spyOn(server.registry, 'metrics');
  const request = 'GET /metrics HTTP/1.1\r\nhost: x\r\n';
  const answers = await sendRaw(server, `${request}\r\n`.repeat(49) + `${request}connection: close\r\n\r\n`);
  expect(answers.match(/^roomkeep_rooms 0$/gm)).toHaveLength(50);
  expect(render.mock.calls.length).toBeLessThan(5);
});

// A studio's back end and a persistent world, through the SDK and a real server.
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { connect } from 'roomkeep/client';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ADMIN_TOKEN, runCommand } from '../support/server.js';
import { admin, close, gameFolders, httpServer, serverForTest, times } from './support.js';

const VAULT = { games: gameFolders('vault'), webrtc: false };

/** A back end that keeps each player's coins, and can be made to refuse reports. */
function studio(more = {}) {
  const state = { coins: new Map(), heard: [], isDown: false, refused: 0 };
  const hooks = {
    authenticate: ({ token }) => ({ identity: token }),
    loadPlayer: ({ identity }) => ({ coins: state.coins.get(identity) ?? 0 }),
    onReport(report) {
      if (state.isDown && ++state.refused) throw new Error('down');
      if (state.heard.some(({ id }) => id === report.id)) return;
      state.heard.push(report);
      state.coins.set(report.identity, report.values.coins);
    },
    onResult: ({ endReason }) => void state.heard.push({ name: endReason }),
    ...more,
  };
  return { state, hooks };
}

async function enter(server, identity, key = 'north') {
  const connection = await connect(server.url, { auth: identity }).quickJoin('vault', { name: identity, key });
  onTestFinished(() => connection.leave());
  await expect.poll(() => purse(connection)).toBeDefined();
  return connection;
}
const purse = (connection) => connection.state()?.players.find(({ player }) => player === connection.player)?.coins;
const pot = (connection) => connection.state().match.pot;
const sleepers = async (server) => (await server.get('/api/admin/rooms?asleep=true', admin)).body.rooms;

describe('a room with a key', () => {
  it('is one room however many ask at once, and is unlisted and passed over by a quick join', async () => {
    const seen = [];
    const { hooks } = studio({
      allowCreate: ({ key }) => seen.push(`create ${key}`) > 0,
      allowJoin: ({ key }) => seen.push(`join ${key}`) > 0,
    });
    const server = await serverForTest({ ...VAULT, hooks });
    const reserve = (auth, key) => connect(server.url, { auth }).quickReserve({ game: 'vault', name: 'A', key });
    const seats = await times(4, (index) => reserve(`p${index}`, index % 2 ? ' café' : 'cafe\u0301 '));
    expect(new Set(seats.map(({ room }) => `${room.id} ${room.key}`))).toEqual(new Set([`${seats[0].room.id} café`]));
    expect(seen.toSorted()).toEqual(['create café', ...Array(4).fill('join café')]);
    await expect(reserve('fifth', 'café')).rejects.toMatchObject({ code: 'room_full' });
    await expect(reserve('fifth', ' ')).rejects.toMatchObject({ code: 'bad_request' });

    const other = await reserve('p0', 'Café');
    expect((await server.get('/api/rooms')).body.rooms).toEqual([]);
    expect(new Set([seats[0], other, await reserve('p0')].map(({ room }) => room.id)).size).toBe(3);
  });

  it('is moved to another server as a file, and put back to it', async () => {
    const folder = await mkdtemp(join(tmpdir(), 'roomkeep-'));
    onTestFinished(() => rm(folder, { recursive: true, force: true }));
    const file = join(folder, 'north.world');
    const [from, to] = await times(2, () => serverForTest({ ...VAULT, hooks: studio().hooks, emptyTimeout: 1 }));
    const run = ({ url }, ...args) => runCommand([...args, '--url', url, '--admin-token', ADMIN_TOKEN]);
    const ann = await enter(from, 'ann');
    const { id } = ann.seat.room;
    await from.rooms.send(id, 'gift', { coins: 5 });
    expect((await from.get(`/api/admin/rooms/${id}/export`, admin)).body.error.message).toMatch(/is in use/);
    await ann.leave();
    await expect.poll(() => sleepers(from)).toHaveLength(1);
    expect((await run(from, 'rooms', '--asleep')).stdout).toMatch(new RegExp(`${id} +vault .* north`));
    expect((await run(from, 'export', id, file)).code).toBe(0);

    const world = JSON.parse(await readFile(file, 'utf8'));
    const refusal = async (body) => (await to.post('/api/admin/rooms/import', body, admin)).body.error.message;
    expect(await refusal({ ...world, checkpoint: world.checkpoint.slice(0, -8) })).toMatch(/checkpoint is damaged/);
    expect(await refusal({ name: 'other' })).toMatch(/not a file from `roomkeep export`/);
    expect(await refusal({ ...world, record: { ...world.record, members: [{}] } })).toMatch(/members\.0\.id/);
    expect((await run(to, 'import', file)).stdout).toContain(`"north" of vault is now room ${id}`);
    expect(await refusal(world)).toContain(`Close room ${id} first`);
    await to.rooms.send(id, 'gift', { coins: 2 });
    expect(pot(await enter(to, 'bo'))).toBe(7);

    await to.post(`/api/admin/rooms/${id}/close`, undefined, admin);
    const again = (await to.post('/api/admin/rooms/import', world, admin)).body;
    const cy = await enter(to, 'cy');
    expect([cy.seat.room.id, pot(cy)]).toEqual([again.id, 5]);
  });

  it('sleeps when empty, outlasts a restart, and wakes as it was for a join or a command', async () => {
    const dataDir = await mkdtemp(join(tmpdir(), 'roomkeep-'));
    onTestFinished(() => rm(dataDir, { recursive: true, force: true }));
    const { hooks } = studio();
    const first = await serverForTest({ ...VAULT, hooks, dataDir, emptyTimeout: 1 });
    const ann = await enter(first, 'ann');
    const { id } = ann.seat.room;
    await first.rooms.send(id, 'gift', { coins: 5 }, { id: 'once' });
    await ann.leave();
    await expect.poll(() => sleepers(first)).toMatchObject([{ id, key: 'north', asleep: true }]);
    expect([(await first.get('/api/admin/rooms', admin)).body.rooms, await first.metric('roomkeep_rooms')]).toEqual([
      [],
      0,
    ]);
    await first.stop();

    const second = await serverForTest({ ...VAULT, hooks, dataDir });
    await second.rooms.send(id, 'gift', { coins: 5 }, { id: 'once' });
    await second.rooms.send(id, 'gift', { coins: 2 });
    const bo = await enter(second, 'bo');
    expect([bo.seat.room.id, pot(bo)]).toEqual([id, 7]);

    await second.post(`/api/admin/rooms/${id}/close`, undefined, admin);
    const cy = await enter(second, 'cy');
    expect([cy.seat.room.id === id, pot(cy)]).toEqual([false, 0]);
  });

  it('outlives a fault in its rules, and its players come back to it', async () => {
    const { hooks, state } = studio();
    const server = await serverForTest({ ...VAULT, hooks });
    const ann = await enter(server, 'ann');
    ann.command('earn', { times: 3 });
    await expect.poll(() => state.coins.get('ann')).toBe(3);
    const { id } = ann.seat.room;
    ann.command('crash');
    await expect.poll(() => server.metric('roomkeep_world_failures_total')).toBe(1);
    await ann.leave();
    await expect.poll(() => enter(server, 'bo').then(({ seat }) => seat.room.id)).toBe(id);
    expect(state.heard.map(({ name }) => name)).not.toContain('crashed');
  });

  it('can be closed by an operator while it cannot be woken: after a fault, or without its game', async () => {
    const dataDir = await mkdtemp(join(tmpdir(), 'roomkeep-'));
    onTestFinished(() => rm(dataDir, { recursive: true, force: true }));
    const first = await serverForTest({ ...VAULT, hooks: studio().hooks, dataDir });
    const [ann, bo] = [await enter(first, 'ann'), await enter(first, 'bo', 'south')];
    await bo.leave();
    ann.command('crash');
    await expect.poll(() => first.metric('roomkeep_world_failures_total')).toBe(1);
    expect((await close(first, ann.seat)).body).toMatchObject({ endReason: 'closed' });
    await expect.poll(() => sleepers(first)).toMatchObject([{ key: 'south' }]);
    await first.stop();

    const second = await serverForTest({ dataDir, webrtc: false });
    await expect.poll(async () => (await close(second, bo.seat)).body).toMatchObject({ endReason: 'closed' });
    expect(await sleepers(second)).toEqual([]);
  });
});

describe('reports', () => {
  it('come in order with their identity, from a leave and from the last tick too, and before the result', async () => {
    const { hooks, state } = studio();
    state.coins.set('ann', 10);
    const server = await serverForTest({ ...VAULT, hooks });
    const [ann, bo] = [await enter(server, 'ann'), await enter(server, 'bo')];
    state.isDown = true;
    ann.command('earn', { times: 2 });
    await expect.poll(() => purse(ann)).toBe(12);
    await ann.leave();
    await expect.poll(() => bo.state().players).toHaveLength(1);
    bo.command('win');
    await expect.poll(() => bo.closeReason).toBe('finished');
    await expect(enter(server, 'ann')).rejects.toMatchObject({ code: 'unavailable' });
    state.isDown = false;

    await expect
      .poll(() => state.heard.map(({ name, identity, values }) => [name, identity, values]))
      .toEqual([
        ['purse', 'ann', { coins: 11 }],
        ['purse', 'ann', { coins: 12 }],
        ['left', 'ann', { who: ann.seat.memberId, coins: 12 }],
        ['purse', 'bo', { coins: 1 }],
        ['finished', undefined, undefined],
      ]);
    expect(purse(await enter(server, 'ann'))).toBe(12);
  });

  it('are all delivered before a player who returns at once is loaded, in this world or another', async () => {
    const { hooks, state } = studio();
    const server = await serverForTest({ ...VAULT, hooks });
    for (let visit = 0; visit < 4; visit++) {
      const ann = await enter(server, 'ann', `world ${visit >> 1}`);
      expect(purse(ann)).toBe(11 * visit);
      await server.rooms.send(ann.seat.room.id, 'gift', { to: ann.seat.memberId, coins: 11 });
      await ann.leave();
    }
    await expect.poll(() => state.coins.get('ann')).toBe(44);
  });

  it('pause the match at their bound, and none is lost', async () => {
    const { hooks, state } = studio();
    const server = await serverForTest({ ...VAULT, hooks });
    const ann = await enter(server, 'ann');
    state.isDown = true;
    for (let count = 0; count < 22; count++) ann.command('earn', { times: 50 });
    await expect.poll(() => server.metric('roomkeep_rooms_backed_up')).toBe(1);
    const tick = async () => (await server.get(`/api/admin/rooms/${ann.seat.room.id}`, admin)).body.stats.tick;
    const [pausedAt, { refused }] = [await tick(), state];
    await expect.poll(() => state.refused).toBeGreaterThan(refused + 1);
    expect(await tick()).toBe(pausedAt);
    state.isDown = false;
    await expect.poll(() => state.heard.length).toBe(1100);
    expect(state.heard.map(({ values }) => values.coins)).toEqual(
      Array.from({ length: 1100 }, (_, index) => index + 1),
    );
    await expect.poll(tick).toBeGreaterThan(pausedAt);
  });
});

describe('a back end in any language', () => {
  it('brings its own players, teams and arrivals, sends commands, and gets reports by webhook', async () => {
    const events = [];
    const webhookUrl = await httpServer(async (request, response) => {
      events.push({ header: request.headers['webhook-id'], ...(await json(request)) });
      response.end();
    });
    const server = await serverForTest({ ...VAULT, webhookUrl, webhookSecret: `whsec_${btoa('a'.repeat(32))}` });
    const seats = [
      { name: 'Ann', identity: 'a', team: 2, arrival: { coins: 30 } },
      { name: 'Bo', identity: 'b', team: 2 },
    ];
    const made = await server.post('/api/admin/rooms', { game: 'vault', key: 'guild', seats }, admin);
    const { id } = made.body.room;
    const send = (body) => server.post(`/api/admin/rooms/${id}/commands`, body, admin);
    expect([made.status, (await send({ name: 'gift' })).code]).toEqual([201, 'not_started']);
    const lobby = connect(server.url);
    await expect(lobby.quickJoin('vault', { name: 'X', key: 'guild' })).rejects.toMatchObject({ code: 'not_joinable' });

    const [ann, bo] = await Promise.all(made.body.seats.map((seat) => lobby.enter(seat)));
    await expect.poll(() => [purse(ann), purse(bo)]).toEqual([30, 0]);
    expect(ann.roster().map(({ team }) => team)).toEqual([2, 2]);
    const gift = { name: 'gift', values: { to: bo.seat.memberId, coins: 4 }, id: 'order 1' };
    expect((await times(3, () => send(gift))).map(({ status }) => status)).toEqual([204, 204, 204]);
    await bo.leave();
    await expect.poll(() => events).toHaveLength(1);
    expect(events[0]).toMatchObject({
      header: `report_${events[0].data.id}`,
      type: 'room.report',
      data: { room: id, game: 'vault', key: 'guild', name: 'left', identity: 'b', values: { coins: 4 } },
    });
    await ann.leave();
  });

  it('is the only one to make a room again whose arrivals it gave', async () => {
    const server = await serverForTest(VAULT);
    const made = await server.rooms.create({ game: 'vault', seats: [{ name: 'Ann', arrival: { coins: 30 } }] });
    await close(server, made);
    await expect(connect(server.url).playAgain(made.seats[0])).rejects.toMatchObject({ code: 'not_joinable' });
  });

  it("gets no stranger's room for its key, and its own are unlisted and unwatched", async () => {
    const server = await serverForTest({ ...VAULT, hooks: studio().hooks });
    const { seat } = await enter(server, 'stranger', 'guild');
    expect((await server.get(`/api/codes/${seat.code}`)).code).toBe('room_not_found');
    await expect(server.rooms.create({ game: 'vault', key: 'guild', seats: [] })).rejects.toThrow(/a player made room/);
    const { room } = await server.rooms.create({ game: 'vault', seats: [] });
    expect(room).toMatchObject({ private: true, spectators: false });
  });

  it("has its hook's mistakes kept from the player", async () => {
    const server = await serverForTest({ ...VAULT, hooks: studio({ loadPlayer: () => ({ coins: -5 }) }).hooks });
    await expect(enter(server, 'ann')).rejects.toMatchObject({ code: 'internal' });
  });

  it('is told which field is wrong, and no player can do what it does', async () => {
    const server = await serverForTest({ ...VAULT, hooks: studio().hooks });
    const { id } = (await enter(server, 'ann')).seat.room;
    const why = async (path, body) => (await server.post(`/api/admin/${path}`, body, admin)).body.error.message;
    const create = (seat) => why('rooms', { game: 'vault', seats: [{ name: 'A', ...seat }] });
    expect(await create({ arrival: { coins: 10_000 } })).toMatch(/^seats\.0: arrival\.coins must be/);
    expect(await create({ team: 3 })).toBe('seats.0.team: must be from 1 to 2');
    expect(await why(`rooms/${id}/commands`, { name: 'gift', values: { coin: 1 } })).toMatch(/no field "coin"/);
    expect(await why(`rooms/${id}/commands`, { name: 'gifts' })).toMatch(/no server command "gifts"; it has gift/);
    await expect(server.rooms.create({ game: 'vault' })).rejects.toThrow(/^seats: /);

    expect((await server.post(`/api/admin/rooms/${id}/commands`, { name: 'gift' }, { token: 'ann' })).status).toBe(401);
    const cheat = { game: 'vault', name: 'X', key: 'north', arrival: { coins: 9999 } };
    expect((await server.post('/api/quick-join', cheat, { token: 'x' })).code).toBe('bad_request');
  });
});

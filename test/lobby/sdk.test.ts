import { once } from 'node:events';
import { connect as connectTcp, createServer } from 'node:net';
import { connect } from 'roomkeep/client';
import { expect, it, onTestFinished, vi } from 'vitest';
import { HEARTBEAT_MS } from '../../packages/server/lobby/src/limits.js';
import { close, serverForTest } from './support.js';

function watch(url: string, filter = {}) {
  const seen = { names: undefined, errors: [] };
  const onPage = ({ rooms }) => (seen.names = rooms.map(({ name, players }) => `${name} ${players}`));
  onTestFinished(connect(url).watch(filter, onPage, (error) => seen.errors.push(error.code)));
  return seen;
}

it('takes a group from a link to a result, and on to the next match', async () => {
  const server = await serverForTest({ hooks: { authenticate: ({ token }) => ({ identity: token }) } });
  const [ada, bo] = [
    connect(`${server.url}/`, { auth: 'ada' }),
    connect(` 127.0.0.1:${server.port} `, { auth: () => 'bo' }),
  ];
  const created = await ada.create({ game: 'quad', private: true, holdStart: true });
  const { id } = await bo.find(created.code.toLowerCase());
  const host = await ada.join(id, { name: 'Ada', creatorKey: created.creatorKey, transport: 'udp' });
  const before = await bo.join(id, { name: 'Bo', code: created.code, transport: 'ws' });
  onTestFinished(() => Promise.allSettled([host.leave(), before.leave()]));

  const guest = await bo.rejoin(JSON.parse(JSON.stringify({ room: { id }, token: before.seat.token })), {
    transport: 'ws',
  });
  onTestFinished(() => guest.leave());
  expect(guest.player).toBe(before.player);
  expect((await bo.room(id, guest.seat)).state).toBe('waiting');
  await expect(bo.replay(id, guest.seat)).rejects.toMatchObject({ code: 'room_not_ended', status: 409 });

  await ada.start(created);
  await expect.poll(() => guest.phase).toBe('playing');
  guest.command('lock');
  await expect.poll(async () => (await bo.room(id, guest.seat)).joinable).toBe(false);
  await expect(connect(server.url).reserve(id, { name: 'Cy', code: created.code })).rejects.toMatchObject({
    code: 'not_joinable',
  });
  guest.command('win');
  await expect.poll(() => guest.closeReason).toBe('finished');

  const { room, bytes, moduleUrl } = await bo.replay(id, guest.seat);
  expect(room.result.players).toContainEqual({
    player: guest.player,
    name: 'Bo',
    team: 0,
    bot: false,
    identity: 'bo',
    score: 7,
  });
  expect(bytes.length).toBeGreaterThan(0);
  expect((await fetch(moduleUrl)).status).toBe(200);
  const [next, same] = await Promise.all([bo.playAgain(guest.seat), ada.playAgain(host.seat)]);
  expect(same.room.id).toBe(next.room.id);
});

it('starts the next match only when the group is in, and keeps strangers out until then', async () => {
  const lobby = connect((await serverForTest()).url);
  const [ada, bo] = [await lobby.quickJoin('quad', { name: 'Ada' }), await lobby.quickJoin('quad', { name: 'Bo' })];
  await expect.poll(() => bo.phase).toBe('playing');
  bo.command('win');
  await expect.poll(() => ada.closeReason).toBe('finished');

  const first = await lobby.enter(await lobby.playAgain(ada.seat));
  onTestFinished(() => first.leave());
  const { id } = first.seat.room;
  expect((await lobby.quickReserve({ game: 'quad', name: 'Cy' })).room.id).not.toBe(id);
  expect(await lobby.room(id)).toMatchObject({ state: 'waiting', holdStart: false });
  const second = await lobby.enter(await lobby.playAgain(bo.seat));
  onTestFinished(() => second.leave());
  await expect.poll(() => first.state().players.map(({ name }) => name)).toEqual(['Ada', 'Bo']);
});

it("rejects with the server's code and words, or says that there was no answer", async () => {
  const server = await serverForTest();
  const lobby = connect(server.url);
  const refusal = { name: 'LobbyError', code: 'unknown_game', status: 404, message: expect.stringContaining('chess') };
  await expect(lobby.quickJoin('chess', { name: 'Bo' })).rejects.toMatchObject(refusal);
  await server.stop();
  await expect(lobby.games()).rejects.toMatchObject({ code: 'unreachable', status: 0 });
});

it('follows a page of the list, through a restart too', async () => {
  const server = await serverForTest();
  const lobby = connect(server.url);
  const seen = watch(server.url, { search: 'room', limit: 2 });
  await expect.poll(() => seen.names).toEqual([]);

  const first = await lobby.create({ game: 'quad', name: 'Room 一' });
  const second = await lobby.create({ game: 'quad', name: 'Room 二' });
  for (const other of [{ name: 'Room 三' }, { name: 'Other' }, { name: 'Room', private: true }]) {
    await lobby.create({ game: 'quad', ...other });
  }
  await expect.poll(() => seen.names).toEqual(['Room 三 0', 'Room 二 0']);
  await lobby.reserve(first.room.id, { name: 'Bo' });
  await close(server, second);
  await expect.poll(() => seen.names).toEqual(['Room 三 0', 'Room 一 1']);

  await server.stop();
  await serverForTest({ port: server.port });
  await expect.poll(() => seen.names).toEqual([]);
  expect(seen.errors).toContain('unreachable');
});

it('the live list stays open behind a proxy that closes what is idle for 60 s', async () => {
  // Minutes pass on a simulated clock for the heartbeat and the proxy; the sockets are real.
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const server = await serverForTest();
  let lastTrafficMs = Date.now();
  let connections = 0;
  const proxy = createServer((client) => {
    connections++;
    const upstream = connectTcp(server.port, '127.0.0.1').on('data', () => (lastTrafficMs = Date.now()));
    const idleCheck = setInterval(() => Date.now() - lastTrafficMs >= 60_000 && client.destroy(), 1000);
    client.on('error', () => {}).on('close', () => (clearInterval(idleCheck), upstream.destroy()));
    client.pipe(upstream).pipe(client);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void proxy.close());
  await once(proxy, 'listening');

  const seen = watch(`127.0.0.1:${proxy.address().port}`);
  await vi.waitFor(() => expect(seen.names).toEqual([]), 30_000);
  for (let passedMs = 0; passedMs < 300_000; passedMs += HEARTBEAT_MS) {
    const beforeMs = lastTrafficMs;
    await vi.advanceTimersByTimeAsync(HEARTBEAT_MS);
    await vi.waitFor(() => expect(lastTrafficMs).toBeGreaterThan(beforeMs), { timeout: 30_000, interval: 5 });
  }
  expect({ connections, errors: seen.errors }).toEqual({ connections: 1, errors: [] });
});

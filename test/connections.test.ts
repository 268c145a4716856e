// The SDK against a real server, over real sockets.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect } from 'roomkeep/client';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import coins from '../examples/coins/rules.js';
import { scaled } from './support/scale.js';
import { startTestServer } from './support/server.js';

let server;
let lobby;
beforeAll(async () => {
  server = await startTestServer({ matchesPerThread: scaled(16, 1) });
  lobby = connect(server.url);
});
afterAll(() => server.stop());

async function reserve(name = 'Ada', roomId?) {
  return lobby.reserve(roomId ?? (await lobby.create({ game: 'coins' })).room.id, { name });
}

async function enter(seat, options = {}) {
  const connection = await lobby.enter(seat, options);
  onTestFinished(() => connection.leave());
  return connection;
}

const runnerOf = (connection, player = connection.player) =>
  connection.state().entities.find(({ owner }) => owner === player);

async function ticksPass(connection) {
  const { tick } = connection.state();
  await expect.poll(() => connection.state().tick).toBeGreaterThan(tick + 10);
}

/** Stands between a client and a room's UDP port, as a home router does. */
async function router(seat) {
  const bound = async () => {
    const socket = createSocket('udp4').bind(0, '127.0.0.1');
    onTestFinished(() => {
      box.blocked = true;
      socket.close();
    });
    await once(socket, 'listening');
    return socket;
  };
  let outside;
  let clientPort;
  const box = {
    blocked: false,
    seat,
    async renumber() {
      const socket = await bound();
      socket.on(
        'message',
        (datagram) => socket === outside && !box.blocked && inside.send(datagram, clientPort, '127.0.0.1'),
      );
      outside = socket;
    },
  };
  const inside = await bound();
  box.seat = { ...seat, udp: { host: '127.0.0.1', port: inside.address().port } };
  await box.renumber();
  inside.on('message', (datagram, { port }) => {
    clientPort = port;
    if (!box.blocked) outside.send(datagram, seat.udp.port, '127.0.0.1');
  });
  return box;
}

describe.each(['udp', 'ws'])('over %s', (transport) => {
  it('plays, hears of others, and leaves', async () => {
    const first = await enter(await reserve(), { transport, game: coins, link: { latencyMs: 20, loss: 0.05 } });
    const heard = [];
    for (const event of ['join', 'leave']) first.on(event, (player) => heard.push([event, player]));
    const second = await enter(await reserve('Bo', first.seat.room.id), { transport });

    first.setInput({ dx: -1, dy: 1 });
    await expect.poll(() => runnerOf(second, first.player)?.components.Position).toEqual({ x: 0, y: 32 });
    expect(first.stats.transport).toBe(transport);
    expect(first.stats.rttMs).toBeGreaterThan(39);

    await second.leave();
    expect([second.status, second.closeReason]).toEqual(['closed', 'left']);
    await expect
      .poll(() => heard)
      .toEqual([
        ['join', 1],
        ['join', 2],
        ['leave', 2],
      ]);
    await expect.poll(async () => (await lobby.room(first.seat.room.id)).players).toBe(1);
  });

  it('a rejoin takes the seat from a connection that is still open', async () => {
    const old = await enter(await reserve(), { transport });
    await expect.poll(() => runnerOf(old)).toBeDefined();
    const fresh = await enter(await lobby.renew(old.seat), { transport });
    await expect.poll(() => old.closeReason).toBe('replaced');
    await old.leave();
    await ticksPass(fresh);
    expect([fresh.player, runnerOf(fresh).id, fresh.roster()[0].connected]).toEqual([
      old.player,
      runnerOf(old).id,
      true,
    ]);
  });
});

it('refuses a ticket that has been used', async () => {
  const seat = await reserve();
  await enter(seat);
  await expect(lobby.enter(seat)).rejects.toThrow('This ticket has been used');
});

it('names the cause when the rules passed in are of another schema', async () => {
  const game = { ...coins, schema: { ...coins.schema, maxEntities: 65 } };
  await expect(lobby.quickJoin('coins', { name: 'Ada', game })).rejects.toThrow('its schema');
});

it('a change of address needs no new ticket', async () => {
  const box = await router(await reserve());
  const connection = await enter(box.seat, { transport: 'udp' });
  await ticksPass(connection);
  await box.renumber();
  await ticksPass(connection);
  expect(connection.seat.ticket).toBe(box.seat.ticket);
});

it('with UDP blocked, `auto` is on WebSocket with the same ticket', async () => {
  const box = await router(await reserve());
  box.blocked = true;
  const connection = await enter(box.seat);
  await ticksPass(connection);
  expect([connection.stats.transport, connection.seat.ticket]).toEqual(['ws', box.seat.ticket]);
});

it('`auto` keeps to UDP after a ticket that led nowhere by either way', async () => {
  const seat = await reserve();
  // A newer ticket voids this one, which is then as silent as a host that has died.
  await lobby.renew(seat);
  const connection = await enter(seat);
  expect(connection.seat.ticket).not.toBe(seat.ticket);
  expect(connection.stats.transport).toBe('udp');
});

it('rejoins by itself when its way to the room dies, and nobody sees it leave', async () => {
  const box = await router(await reserve());
  const connection = await enter(box.seat, { transport: 'udp' });
  const friend = await enter(await reserve('Bo', box.seat.room.id));
  const heard = [];
  connection.on('status', (status) => heard.push(status));
  friend.on('leave', () => heard.push('leave'));
  await expect.poll(() => runnerOf(connection)).toBeDefined();
  const { id } = runnerOf(connection);

  box.blocked = true;
  await expect.poll(() => connection.seat.ticket).not.toBe(box.seat.ticket);
  await ticksPass(connection);
  expect([heard.slice(-2), runnerOf(connection).id]).toEqual([['reconnecting', 'connected'], id]);
  expect(heard).not.toContain('leave');
});

it("keeps trying through a proxy's 404", async () => {
  const box = await router(await reserve());
  const connection = await enter(box.seat, { transport: 'udp' });
  const fetching = vi.spyOn(globalThis, 'fetch').mockResolvedValueOnce(new Response('no route', { status: 404 }));
  onTestFinished(() => fetching.mockRestore());
  box.blocked = true;
  await expect.poll(() => connection.closeReason ?? connection.seat.ticket).not.toBe(box.seat.ticket);
  expect(connection.closeReason).toBeUndefined();
  await ticksPass(connection);
});

it('learns from the lobby how a room ended while it was cut off', async () => {
  const box = await router(await reserve());
  const connection = await enter(box.seat, { transport: 'udp' });
  box.blocked = true;
  await server.post(`/api/admin/rooms/${box.seat.room.id}/close`, {}, { token: server.options.adminToken });
  await expect.poll(() => connection.closeReason).toBe('closed');
});

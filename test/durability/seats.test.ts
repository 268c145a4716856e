import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect as connectTcp } from 'node:net';
import { WebSocket } from 'ws';
import { connect } from 'roomkeep/client';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Host } from '#server/host';
import { tempFolder } from '../support/cluster.js';
import { scaled } from '../support/scale.js';
import { ADMIN_TOKEN, fromRoot, startTestServer } from '../support/server.js';

it('a join while the room closes is refused clearly, and no listing or port is left', async () => {
  const server = await startTestServer({ maxRooms: 1, rateLimit: false, webrtc: false });
  onTestFinished(server.stop);
  const lobby = connect(server.url);
  const ports = new Set<number>();

  for (let round = 0; round < scaled(4, 100); round++) {
    const { room } = await lobby.create({ game: 'coins' });
    ports.add(room.udpPort);
    const join = (transport: 'udp' | 'ws') => lobby.join(room.id, { name: 'Ann', transport }).catch((error) => error);
    const early = [join('udp'), join('ws')];
    if (round % 2) await lobby.room(room.id);
    const closed = server.post(`/api/admin/rooms/${room.id}/close`, undefined, { token: ADMIN_TOKEN });
    const racing = [join('udp'), join('ws')];
    await closed;

    expect(await join('udp')).toMatchObject({ code: 'room_ended', status: 410 });
    for (const outcome of await Promise.all([...early, ...racing])) {
      if (outcome instanceof Error) expect(outcome).toMatchObject({ code: 'room_ended' });
      else await expect.poll(() => outcome.closeReason).toBe('closed');
    }
    expect((await lobby.list()).rooms).toEqual([]);
  }

  for (const port of ports) await expect.poll(() => isFree(port)).toBe(true);
});

it("holds a dropped player's seat in a private room until its timeout, and says who stayed and who went", async () => {
  const hooks = { authenticate: ({ token }) => ({ identity: token }) };
  const server = await startTestServer({
    games: [fromRoot('test/games/tally')],
    rejoinTimeout: 0.2,
    hooks,
    webrtc: false,
  });
  onTestFinished(server.stop);
  const lobby = connect(server.url, { auth: 'ann' });
  const { room, code } = await lobby.create({ game: 'tally', private: true });
  const join = (name: string, how = {}) =>
    connect(server.url, { auth: name.toLowerCase() }).join(room.id, { name, code, ...how });
  const ann = await join('Ann');
  const link = { loss: 0 };
  const bob = await join('Bob', { transport: 'ws', link });
  const cy = await join('Cy');
  await expect.poll(() => ann.state().players).toHaveLength(3);
  await cy.leave();

  // From here Bob's packets are lost, and two more sockets for his seat close the one that he had.
  link.loss = 1;
  const relay = `${server.url.replace('http', 'ws')}/api/rooms/${bob.seat.room.id}/relay`;
  for (const socket of [1, 2].map(() => new WebSocket(relay, bob.seat.token))) socket.on('error', () => {});
  await expect.poll(() => bob.closeReason).toBe('timed-out');
  await expect.poll(() => ann.state().players).toHaveLength(1);

  ann.command('finish');
  await expect
    .poll(async () => (await server.get(`/api/admin/rooms/${room.id}`, { token: ADMIN_TOKEN })).body)
    .toMatchObject({
      result: { players: [{ player: 1, name: 'Ann', identity: 'ann' }] },
      departed: [
        { player: 3, name: 'Cy', identity: 'cy', reason: 'left' },
        { player: 2, name: 'Bob', identity: 'bob', reason: 'timed-out' },
      ],
    });
});

it("grants no ticket for a rejoin that was given up during a restore, which would void the client's next", async (test) => {
  const dataDir = tempFolder(test);
  const first = await startTestServer({ dataDir, webrtc: false });
  const { room, token } = (await first.post('/api/quick-join', { game: 'coins', name: 'Ann' })).body;
  await first.stop();
  const server = await startTestServer({ dataDir, webrtc: false });
  onTestFinished(server.stop);
  const path = `/api/rooms/${room.id}/rejoin`;
  const impatient = connectTcp(server.port, '127.0.0.1');

  const { restore } = Host.prototype;
  const restoring = vi.spyOn(Host.prototype, 'restore').mockImplementationOnce(async function (request) {
    await once(impatient.end().resume(), 'close');
    await restore.call(this, request);
  });
  const rejoining = vi.spyOn(Host.prototype, 'command');
  onTestFinished(() => void vi.restoreAllMocks());
  impatient.write(`POST ${path} HTTP/1.1\r\nhost: x\r\nauthorization: Bearer ${token}\r\n\r\n`);
  await expect.poll(() => restoring.mock.settledResults).toMatchObject([{ type: 'fulfilled' }]);

  expect((await server.post(path, undefined, { token })).status).toBe(200);
  expect(rejoining).toHaveBeenCalledOnce();
});

function isFree(port: number) {
  const socket = createSocket('udp4');
  return once(socket.bind(port, '127.0.0.1'), 'listening')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.close());
}

import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { WebSocket } from 'ws';
import { connect } from 'roomkeep/client';
import { expect, it, onTestFinished } from 'vitest';
import { scaled } from '../support/scale.js';
import { ADMIN_TOKEN, fromRoot, startTestServer } from '../support/server.js';

it('R6: a join while the room closes is refused clearly, and no listing or port is left', async () => {
  const server = await startTestServer({ maxRooms: 1, rateLimit: false });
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

it("holds a dropped player's seat until its timeout, and names the others in the result", async () => {
  const hooks = { authenticate: ({ token }) => ({ identity: token }) };
  const server = await startTestServer({ games: [fromRoot('test/games/tally')], rejoinTimeout: 0.2, hooks });
  onTestFinished(server.stop);
  const lobby = connect(server.url, { auth: 'ann' });
  const ann = await lobby.quickJoin('tally', { name: 'Ann' });
  const link = { loss: 0 };
  const bob = await connect(server.url, { auth: 'bob' }).quickJoin('tally', { name: 'Bob', transport: 'ws', link });
  await expect.poll(() => ann.state().players).toHaveLength(2);

  // From here Bob's packets are lost, and two more sockets for his seat close the one that he had.
  link.loss = 1;
  const relay = `${server.url.replace('http', 'ws')}/api/rooms/${bob.seat.room.id}/relay`;
  for (const socket of [1, 2].map(() => new WebSocket(relay, bob.seat.token))) socket.on('error', () => {});
  await expect.poll(() => bob.closeReason).toBe('timed-out');
  await expect.poll(() => ann.state().players).toHaveLength(1);

  ann.command('finish');
  const result = async () => (await lobby.room(ann.seat.room.id)).result;
  await expect.poll(result).toMatchObject({ players: [{ player: 1, name: 'Ann', identity: 'ann' }] });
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

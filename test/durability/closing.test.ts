import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect } from 'roomkeep/client';
import { expect, it, onTestFinished } from 'vitest';
import { scaled } from '../support/scale.js';
import { ADMIN_TOKEN, startTestServer } from '../support/server.js';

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

function isFree(port: number) {
  const socket = createSocket('udp4');
  return once(socket.bind(port, '127.0.0.1'), 'listening')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.close());
}

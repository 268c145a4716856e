import { connect } from 'roomkeep/client';
import { defineGame } from 'roomkeep/game';
import { expect, it, onTestFinished } from 'vitest';
import quad from './games/quad/rules.js';
import { serverForTest } from './support.js';

it('refuses a client with another schema or protocol, and tells one with stale rules', async () => {
  const server = await serverForTest();
  const lobby = connect(server.url);
  const { room } = await lobby.create({ game: 'quad' });
  const outdated = { code: 'outdated_client', message: expect.stringContaining('update') };

  const otherSchema = defineGame({ ...quad.schema, maxEntities: quad.schema.maxEntities + 1 }, quad.rules);
  await expect(lobby.join(room.id, { name: 'Ada', game: otherSchema })).rejects.toMatchObject(outdated);

  const seat = await lobby.reserve(room.id, { name: 'Bo' });
  const ticket = Buffer.from(seat.ticket, 'base64');
  expect([ticket.length, ticket[0]++]).toEqual([67, 2]);
  await expect(lobby.enter({ ...seat, ticket: ticket.toString('base64') })).rejects.toMatchObject(outdated);

  const told = [];
  for (const build of [room.build, 'stale']) {
    const connection = await lobby.join(room.id, { name: 'Cy', game: quad, build });
    onTestFinished(() => connection.leave());
    connection.on('build', (current) => told.push([build, current]));
  }
  await expect.poll(() => told).toEqual([['stale', room.build]]);
});

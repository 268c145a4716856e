// A client must not give up a connection on which its welcome is still arriving.
import { TestRoom } from 'roomkeep/testing';
import { expect, it } from 'vitest';
import { buildGame } from '#server/builds';
import { fromRoot } from '../support/server.js';
import game from './games/crowd/rules.js';
import { runStory } from './story.js';

it.each([375, 1100])('a test client enters a room of 24 at 1,200 bytes a second, %i ms away', (latencyMs) => {
  const room = new TestRoom(game);
  for (let count = 0; count < 23; count++) room.join({ rules: false });
  const client = room.join({ link: { latencyMs } });
  room.runUntil(() => client.status === 'connected', 30_000);
  expect([client.status, client.roster().length]).toEqual(['connected', 24]);
});

it('the SDK enters a room whose roster takes longer than an attempt to connect', async () => {
  const built = await buildGame(fromRoot('test/cluster-sim/games/crowd'));
  await runStory(built, {}, async (_, lobbyOf) => {
    const lobby = lobbyOf('device');
    const { room } = await lobby.create({ game: built.id });
    const join = () => lobby.join(room.id, { name: 'Ada' });
    await Promise.all(Array.from({ length: 39 }, join));
    expect((await join()).roster()).toHaveLength(40);
  });
});

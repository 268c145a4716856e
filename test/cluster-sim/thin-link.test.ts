// A client must not give up a connection on which its welcome is still arriving.
import { TestRoom } from 'roomkeep/testing';
import { expect, it } from 'vitest';
import { buildGame } from '#server/builds';
import { Chance } from '../stress/chance.js';
import { fromRoot } from '../support/server.js';
import { SimulatedCluster } from './cluster.js';
import { Device } from './device.js';
import game from './games/crowd/rules.js';

it.each([375, 1100])('a test client enters a room of 24 at 1,200 bytes a second, %i ms away', (latencyMs) => {
  const room = new TestRoom(game);
  for (let count = 0; count < 23; count++) room.join({ rules: false });
  const client = room.join({ link: { latencyMs } });
  room.runUntil(() => client.status === 'connected', 30_000);
  expect([client.status, client.roster().length]).toEqual(['connected', 24]);
});

it('the SDK enters a room whose roster takes longer than an attempt to connect', async () => {
  const built = await buildGame(fromRoot('test/cluster-sim/games/crowd'));
  const studio = { hooks: () => ({}), hostOptions: () => ({}) };
  const cluster = new SimulatedCluster(new Chance(1), new Map([[built.id, built]]), studio);
  await cluster.timeline.run(async () => {
    await cluster.startHost();
    await cluster.startLobby();
    const { lobby } = new Device(cluster, 'device', {});
    const { room } = await lobby.create({ game: built.id });
    const join = () => lobby.join(room.id, { name: 'Ada' });
    await Promise.all(Array.from({ length: 39 }, join));
    expect((await join()).roster()).toHaveLength(40);
  });
  cluster.lobbies[0].lobby.stop();
});

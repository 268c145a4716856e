// Rooms with a key, in a simulated cluster.
import { expect, it } from 'vitest';
import { buildGame } from '#server/builds';
import { NoCapacityError } from '#server/runtime';
import { Chance } from '../stress/chance.js';
import { fromRoot } from '../support/server.js';
import { SimulatedCluster } from './cluster.js';
import { Device } from './device.js';

const built = await buildGame(fromRoot('test/lobby/games/vault'));

/** Runs the story in a cluster with two lobbies. */
async function simulate({ hosts = 1, seed = 1, hooks = {}, hostOptions = {} }, story) {
  const cluster = new SimulatedCluster(new Chance(seed), new Map([['vault', built]]), {
    hooks: () => ({ authenticate: ({ token }) => ({ identity: token }), ...hooks }),
    hostOptions: () => hostOptions,
  });
  const lobbyOf = (name) => new Device(cluster, name, { auth: name }).lobby;
  await cluster.timeline.run(async () => {
    for (let count = 0; count < hosts; count++) await cluster.startHost();
    for (let count = 0; count < 2; count++) await cluster.startLobby();
    await story(cluster, lobbyOf);
  });
  for (const { lobby } of cluster.lobbies) lobby.stop();
}

const reserve = (lobby, key = 'north') => lobby.quickReserve({ game: 'vault', name: 'A', key });

/** A host reserves a thread just after it has claimed a new room. */
function afterFirstClaim({ hosts }, mishap) {
  let hasHappened = false;
  for (const process of hosts) {
    const reserveThread = process.manager.reserve.bind(process.manager);
    process.manager.reserve = async (match) => {
      if (!hasHappened) {
        hasHappened = true;
        await mishap(process);
      }
      return reserveThread(match);
    };
  }
}

it('a key is free at once after a create that failed', async () => {
  await simulate({}, async (cluster, lobbyOf) => {
    afterFirstClaim(cluster, () => Promise.reject(new NoCapacityError('No port is free')));
    await expect(reserve(lobbyOf('ann'))).rejects.toMatchObject({ code: 'no_capacity' });
    const startMs = cluster.timeline.nowMs;
    const seats = await Promise.all(['ann', 'bo', 'cy'].map((name) => reserve(lobbyOf(name))));
    expect(new Set(seats.map(({ room }) => room.id)).size).toBe(1);
    expect(cluster.timeline.nowMs - startMs).toBeLessThan(2000);
  });
});

it.each([1, 2])(
  'a key has one room after a create that was given up on and ended late, with %i hosts',
  async (hosts) => {
    await simulate({ hosts }, async (cluster, lobbyOf) => {
      afterFirstClaim(cluster, (process) => process.sleep(14_000));
      const asking = ['ann', 'bo', 'cy'].map(async (name, place) => {
        await cluster.timeline.sleep(place * 6000);
        return reserve(lobbyOf(name)).catch(() => undefined);
      });
      const late = (await Promise.all(asking)).at(-1);
      await cluster.timeline.sleep(3000);
      expect((await reserve(lobbyOf('di'))).room).toMatchObject({ id: late.room.id });
      expect(cluster.hosts.filter(({ manager }) => manager.runs(late.room.id))).toHaveLength(1);
    });
  },
);

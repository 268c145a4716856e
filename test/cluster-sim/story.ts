// For tests that say exactly what happens in a cluster, where a trial draws it from a seed.
import { Chance } from '../stress/chance.js';
import { SimulatedCluster } from './cluster.js';
import { Device } from './device.js';

/** Starts a cluster that offers one built game, and calls `story(cluster, lobbyOf)` on its clock. */
export async function runStory(built, { hosts = 1, lobbies = 1, seed = 1, hooks = {}, hostOptions = {} }, story) {
  const studio = { hooks: () => hooks, hostOptions: () => hostOptions };
  const cluster = new SimulatedCluster(new Chance(seed), new Map([[built.id, built]]), studio);
  const lobbyOf = (name) => new Device(cluster, name, hooks.authenticate ? { auth: name } : {}).lobby;
  try {
    await cluster.timeline.run(async () => {
      for (let count = 0; count < hosts; count++) await cluster.startHost();
      for (let count = 0; count < lobbies; count++) await cluster.startLobby();
      await story(cluster, lobbyOf);
    });
  } finally {
    for (const { lobby } of cluster.lobbies) lobby?.stop();
  }
}

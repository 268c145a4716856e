// For tests that say exactly what happens in a cluster, where a trial draws it from a seed.
import { Chance } from '../stress/chance.js';
import { SimulatedCluster } from './cluster.js';
import { Device } from './device.js';

/** Starts a cluster that offers a built game, or several, and resolves as `story(cluster, lobbyOf)` does on its clock. */
export async function runStory(built, options, story) {
  const { hosts = 1, lobbies = 1, seed = 1, chance = new Chance(seed), hooks = {}, hostOptions = {} } = options;
  const games = new Map([built].flat().map((game) => [game.id, game]));
  const cluster = new SimulatedCluster(chance, games, { hooks: () => hooks, hostOptions: () => hostOptions });
  const lobbyOf = (name) => new Device(cluster, name, hooks.authenticate ? { auth: name } : {}).lobby;
  let outcome;
  try {
    await cluster.timeline.run(async () => {
      for (let count = 0; count < hosts; count++) await cluster.startHost();
      for (let count = 0; count < lobbies; count++) await cluster.startLobby();
      outcome = await story(cluster, lobbyOf);
    });
    return outcome;
  } catch (error) {
    // Not enumerable, or a failed test would print all of it.
    throw Object.defineProperty(error, 'journal', { value: cluster.timeline.journal });
  } finally {
    for (const { lobby } of cluster.lobbies) lobby?.stop();
  }
}

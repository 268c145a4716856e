import { simulateCluster } from '../cluster-sim/trial.js';
import { fuzzGatewayMessages, fuzzHostAnswers, fuzzKeySets, fuzzTokens, fuzzWebhookAnswers } from './answers.js';
import { Chance } from './chance.js';
import {
  fuzzBuilds,
  fuzzCheckpoints,
  fuzzFolders,
  fuzzIncrements,
  fuzzOffers,
  fuzzRatings,
  fuzzReplays,
  fuzzTickets,
  fuzzWorlds,
} from './files.js';
import { fuzzCalls, fuzzEntries, fuzzHookAnswers, fuzzRecords } from './nodes.js';
import { fuzzPackets } from './packets.js';
import { fuzzProxyHeaders, fuzzRequests, fuzzUrls } from './requests.js';
import { fuzzLobbyAnswers } from './sdk.js';
import { keepSecrets } from './secrets.js';
import { simulateRoom } from './simulation.js';

/** A seed is some thousands of inputs, and takes some tens of milliseconds. These catch only what is unbounded. */
const MAX_SEED_CPU_MS = 10_000;
const MAX_BUFFER_BYTES = 512 * 2 ** 20;

/** Each runs one seed, and returns how many inputs it tried. `count` is how many the long form tries. */
export const TRIALS = {
  'client-packets': { count: 3_500_000, run: (chance) => fuzzPackets('client', chance) },
  'room-packets': { count: 3_000_000, run: (chance) => fuzzPackets('room', chance) },
  tickets: { count: 1_500_000, run: fuzzTickets },
  offers: { count: 500_000, run: fuzzOffers },
  requests: { count: 20_000, run: fuzzRequests },
  urls: { count: 30_000, run: fuzzUrls },
  'proxy-headers': { count: 50_000, run: fuzzProxyHeaders },
  checkpoints: { count: 1_500_000, run: fuzzCheckpoints },
  increments: { count: 30_000, run: fuzzIncrements },
  worlds: { count: 200_000, run: fuzzWorlds },
  replays: { count: 300_000, run: fuzzReplays },
  ratings: { count: 5000, run: fuzzRatings },
  folders: { count: 3000, run: fuzzFolders },
  builds: { count: 10_000, run: fuzzBuilds },
  records: { count: 9000, run: fuzzRecords },
  entries: { count: 6000, run: fuzzEntries },
  calls: { count: 6000, run: fuzzCalls },
  hooks: { count: 3000, run: fuzzHookAnswers },
  tokens: { count: 50_000, run: fuzzTokens },
  'key-sets': { count: 3000, run: fuzzKeySets },
  'webhook-answers': { count: 5000, run: fuzzWebhookAnswers },
  'host-answers': { count: 10_000, run: fuzzHostAnswers },
  'lobby-answers': { count: 4000, run: fuzzLobbyAnswers },
  'gateway-messages': { count: 100_000, run: fuzzGatewayMessages },
  rooms: { count: 10_000, run: simulateRoom },
  // Its inputs are faults, and a seed may wait out a quarter of an hour.
  cluster: { count: 1000, maxSeedCpuMs: 60_000, run: async (chance) => (await simulateCluster(chance)).faults },
  secrets: { count: 5000, run: keepSecrets },
};

/** Runs seeds from `firstSeed` on until `count` inputs have been tried. */
export async function runTrial(name, count, firstSeed = 1, afterSeed = () => {}) {
  const report = { inputs: 0, seeds: 0, cpuMs: 0, slowestSeedMs: 0, failures: [] };
  for (let seed = firstSeed; report.inputs < count && report.failures.length < 10; seed++) {
    report.seeds++;
    const before = process.cpuUsage();
    try {
      report.inputs += await TRIALS[name].run(new Chance(seed));
      const { user, system } = process.cpuUsage(before);
      const cpuMs = (user + system) / 1000;
      report.cpuMs += cpuMs;
      report.slowestSeedMs = Math.max(report.slowestSeedMs, cpuMs);
      if (cpuMs > (TRIALS[name].maxSeedCpuMs ?? MAX_SEED_CPU_MS)) throw new Error(`it took ${cpuMs} ms of CPU`);
      if (seed % 64 === 0 && process.memoryUsage().arrayBuffers > MAX_BUFFER_BYTES) throw new Error('memory has grown');
    } catch (error) {
      report.inputs++;
      if (count === 1 && error.journal) console.log(error.journal.join('\n'));
      report.failures.push(`Seed ${seed} fails (npm run stress -- ${name} 1 ${seed}): ${error.stack}`);
    }
    afterSeed(report);
  }
  return report;
}

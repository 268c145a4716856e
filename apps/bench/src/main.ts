import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { Command } from 'commander';
import { measureAttachment } from './attachment.js';
import { BROWSER_TRIALS } from './browser/trials.js';
import { measureBurst } from './burst.js';
import { chart } from './chart.js';
import { measureCluster, ROOMS_PER_HOST } from './cluster/measure.js';
import { measureLobby } from './lobby.js';
import { measure } from './measure.js';
import type { Measurement } from './measure.js';
import { measureApart } from './processes.js';
import { measurePass, simulatePlayers } from './queues.js';
import { report } from './report.js';
import { fromRoot } from './setting.js';
import { TINY, TRIALS } from './trials.js';
import type { Contender } from './workload.js';
import { measureWorlds } from './worlds.js';

const COLYSEUS_NODE = 22;

const command = new Command('npm run bench --')
  .description('Measures Roomkeep beside Colyseus. It needs Linux, and two cores with nothing else to do.')
  .argument('[only]', 'a pattern for the names of the trials to run', '')
  .option('--runs <count>', 'of each trial', '3')
  .option('--chart <file>', 'writes an SVG')
  .option('--tiny', 'one small run of Roomkeep, to see that the benchmark works')
  .parse();
const options = command.opts<{ runs: string; chart?: string; tiny?: boolean }>();
if (!/^[1-9]\d*$/.test(options.runs)) command.error(`--runs takes a whole number from 1 up, not ${options.runs}.`);
const only = new RegExp(command.processedArgs[0] as string, 'i');
const job = ({ name, contender }: { name: string; contender?: Contender }, run: () => Promise<Measurement>) => ({
  name,
  needsColyseus: contender !== undefined && contender !== 'roomkeep',
  run,
});
const everyJob = [
  ...BROWSER_TRIALS.map((trial) => job(trial, () => measureApart('browser/run', trial))),
  job({ name: 'gateway' }, () => measureApart('gateway')),
  ...TRIALS.map((trial) => job(trial, () => measure(trial))),
  ...[1, 16, 128].map((towers) => job({ name: `attachment: ${8 * towers} boxes` }, () => measureAttachment(towers))),
  ...[25, 250].map((hosts) =>
    job({ name: `cluster: ${(hosts * ROOMS_PER_HOST).toLocaleString('en')} rooms on ${hosts} hosts` }, () =>
      measureCluster(hosts),
    ),
  ),
  ...[1000, 10_000, 100_000].map((entries) =>
    job({ name: `queue pass: ${entries.toLocaleString('en')} entries` }, async () => measurePass(entries)),
  ),
  ...[5, 20, 80].map((matches) =>
    job({ name: `queue players: ${matches} matches each` }, async () => simulatePlayers(matches)),
  ),
  job({ name: 'worlds' }, measureWorlds),
  job({ name: 'burst' }, measureBurst),
  job({ name: 'lobby' }, measureLobby),
];
const jobs = options.tiny ? [job(TINY, () => measure(TINY))] : everyJob.filter(({ name }) => only.test(name));
if (jobs.length === 0) command.error(`No trial matches. They are:\n${everyJob.map(({ name }) => name).join('\n')}`);

if (jobs.some(({ needsColyseus }) => needsColyseus)) {
  if (Number.parseInt(process.versions.node) < COLYSEUS_NODE) {
    command.error(
      `Colyseus needs Node ${COLYSEUS_NODE} or later, and both must run on the same. Try: npx -p node@24 -c 'npm run bench'`,
    );
  }
  const cwd = fromRoot('apps/bench/colyseus');
  if (!existsSync(`${cwd}/node_modules`)) execFileSync('npm', ['ci'], { cwd, stdio: ['ignore', 2, 2] });
}

// Runs are interleaved, so that a slow spell of the machine falls on every trial alike.
const results = new Map(jobs.map(({ name }) => [name, [] as Measurement[]]));
for (let run = 1; run <= (options.tiny ? 1 : Number(options.runs)); run++) {
  for (const { name, run: measureOnce } of jobs) {
    const measurement = await measureOnce().catch((error: Error) => ({ figures: {}, flaws: [error.message] }));
    results.get(name)!.push(measurement);
    console.error(
      `${name}, run ${run}: ${JSON.stringify(measurement, (_, value) => (typeof value === 'number' ? Number(value.toFixed(2)) : value))}`,
    );
  }
}

console.log(`Node ${process.version} on ${process.arch}, ${cpus().length} cores\n\n${report(results)}`);
if (options.chart) writeFileSync(options.chart, chart(results));

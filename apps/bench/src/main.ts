import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { Command } from 'commander';
import { chart } from './chart.js';
import { measureLobby } from './lobby.js';
import { measure } from './measure.js';
import type { Measurement } from './measure.js';
import { report } from './report.js';
import { fromRoot } from './setting.js';
import { TINY, TRIALS } from './trials.js';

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
const trials = options.tiny ? [TINY] : TRIALS.filter(({ name }) => only.test(name));
const jobs = new Map(trials.map((trial) => [trial.name, () => measure(trial)]));
if (!options.tiny && only.test('lobby')) jobs.set('lobby', measureLobby);
if (jobs.size === 0) command.error(`No trial matches. They are:\n${TRIALS.map(({ name }) => name).join('\n')}\nlobby`);

if (trials.some(({ contender }) => contender === 'colyseus')) {
  if (Number.parseInt(process.versions.node) < COLYSEUS_NODE) {
    command.error(
      `Colyseus needs Node ${COLYSEUS_NODE} or later, and both must run on the same. Try: npx -p node@24 -c 'npm run bench'`,
    );
  }
  const cwd = fromRoot('apps/bench/colyseus');
  if (!existsSync(`${cwd}/node_modules`)) execFileSync('npm', ['ci'], { cwd, stdio: ['ignore', 2, 2] });
}

// Runs are interleaved, so that a slow spell of the machine falls on every trial alike.
const results = new Map([...jobs.keys()].map((name) => [name, [] as Measurement[]]));
for (let run = 1; run <= (options.tiny ? 1 : Number(options.runs)); run++) {
  for (const [name, job] of jobs) {
    const measurement = await job().catch((error: Error) => ({ figures: {}, flaws: [error.message] }));
    results.get(name)!.push(measurement);
    console.error(
      `${name}, run ${run}: ${JSON.stringify(measurement, (_, value) => (typeof value === 'number' ? Number(value.toFixed(1)) : value))}`,
    );
  }
}

console.log(`Node ${process.version} on ${process.arch}, ${cpus().length} cores\n\n${report(results)}`);
if (options.chart) writeFileSync(options.chart, chart(results));

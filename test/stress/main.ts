// npm run stress -- [TRIAL [COUNT [FIRST_SEED]]]
import { runTrial, TRIALS } from './trials.js';

const PROGRESS_MS = 30_000;

const [only, count, firstSeed = 1] = process.argv.slice(2);
if (only && !Object.hasOwn(TRIALS, only)) throw new Error(`The trials are ${Object.keys(TRIALS).join(', ')}.`);
// Most inputs are refused, and a stack costs more than the rest of a refusal. A run of one seed keeps them.
if (count !== '1') Error.stackTraceLimit = 0;

function summary({ inputs, seeds, cpuMs, slowestSeedMs, failures }) {
  const cost = `${(cpuMs / 1000).toFixed(1)} s of CPU, slowest seed ${Math.round(slowestSeedMs)} ms`;
  const memory = `peak memory ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`;
  return `${inputs} inputs, ${seeds} seeds, ${failures.length} failures; ${cost}, ${memory}`;
}

for (const name of only ? [only] : Object.keys(TRIALS)) {
  let [toldMs, toldFailures] = [performance.now(), 0];
  const report = await runTrial(name, Number(count ?? TRIALS[name].count), Number(firstSeed), (soFar) => {
    if (soFar.failures.length > toldFailures) console.error(soFar.failures[toldFailures++]);
    if (performance.now() - toldMs < PROGRESS_MS) return;
    toldMs = performance.now();
    console.log(`  so far ${summary(soFar)}`);
  });
  console.log(`${name}: ${summary(report)}`);
  if (report.failures.length > 0) process.exitCode = 1;
}

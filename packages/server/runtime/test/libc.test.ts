import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { expect, it } from 'vitest';
import '../src/libc.js';

const THREADS = 12;

async function mapsAfterThreads() {
  for (let thread = 0; thread < THREADS; thread++)
    await once(new Worker('./dist/worker.cjs', { execArgv: [] }), 'exit');
  return readFileSync('/proc/self/maps', 'utf8').split('\n').length;
}

// Linux allows a process 65,530, so a few for each thread would end a busy host within days.
it.runIf(process.platform === 'linux')("a thread's native libraries leave no memory maps behind", async () => {
  const settled = await mapsAfterThreads();
  expect((await mapsAfterThreads()) - settled).toBeLessThan(THREADS);
});

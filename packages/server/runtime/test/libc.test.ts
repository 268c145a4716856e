import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { Worker } from 'node:worker_threads';
import { expect, it } from 'vitest';
import { hasNativeCipher } from '#core/sodium';
import { headStart } from '../src/head-start.js';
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

// Otherwise threads would still work, but each would search for them again.
it.runIf(hasNativeCipher)('finds both native addons for the threads that are to come', () => {
  const files = headStart().addons.map(({ addon }) => basename(addon));
  expect(files.toSorted()).toEqual(['koffi.node', 'sodium-native.node']);
});

// The program of a process that runs one job. It plays in a worker, so that this thread can see where a hang is.
import { Worker } from 'node:worker_threads';
import { whereRulesRun } from '../running-stack.js';
import { STARVED_PLAY_MS } from './limits.js';
import type { Job, CheckRun } from './run.js';

process.once('message', (job: Job) => {
  const worker = new Worker(new URL('./thread.js', import.meta.url), { workerData: job });
  let where = Promise.resolve('');
  worker.on('exit', (code) => code === 0 || process.exit(code));
  worker.on('message', (message: CheckRun | 'playing') => {
    if (message !== 'playing') return void finish(message);
    const overdueMs = job.playMs + STARVED_PLAY_MS + job.hangMs / 2;
    setTimeout(() => void (where = whereRulesRun(worker.threadId)), overdueMs);
  });

  async function finish(run: CheckRun): Promise<void> {
    if (run.fault?.kind === 'hang') {
      const [system, ...frames] = (await where).split('\n');
      const error = Object.assign(new Error(run.fault.error.message + system), { stack: frames.join('\n') });
      run.fault = { ...run.fault, system: system.replace(', in ', '') || undefined, error };
    }
    process.send?.(run, () => process.exit(0));
  }
});

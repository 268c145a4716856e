import { fork } from 'node:child_process';
import { join } from 'node:path';
import { packageFolder } from '../folders.js';
import { HANG_CLOCK_MS, PROCESS_GRACE_MS } from './limits.js';
import type { Job, CheckRun } from './run.js';

export class ProcessDied extends Error {
  override readonly name = 'ProcessDied';
}

/** A process and not a thread, because rules that allocate one huge array would take a thread's whole process down. */
export function runInFreshProcess(job: Job): Promise<CheckRun> {
  return new Promise((resolve, reject) => {
    const child = fork(join(packageFolder(), 'dist/packages/server/builds/src/check/main.js'), {
      // With any flag of V8's, Node would compile its own modules anew, and a heap size would override the worker's.
      execArgv: [],
      env: { ...process.env, NODE_OPTIONS: undefined },
      serialization: 'advanced',
      stdio: 'ignore',
      timeout: job.playMs + HANG_CLOCK_MS + PROCESS_GRACE_MS,
      killSignal: 'SIGKILL',
    });
    let run: CheckRun | undefined;
    child.once('message', (message: CheckRun) => (run = message));
    child.on('error', (error) => reject(new ProcessDied(`the process for the rules failed: ${error.message}`)));
    child.once('close', (code, signal) => {
      if (run) return resolve(run);
      reject(
        new ProcessDied(
          `the process that ran the rules ended with ${signal ?? `code ${code}`}: they may have run out of memory`,
        ),
      );
    });
    child.send(job);
  });
}

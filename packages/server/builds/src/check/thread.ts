// The worker that plays a job.
import { parentPort, workerData } from 'node:worker_threads';
import { type Job, runJob } from './run.js';

parentPort!.postMessage(await runJob(workerData as Job, () => parentPort!.postMessage('playing')));

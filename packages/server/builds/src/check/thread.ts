// The worker that plays a job.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { type Job, runJob } from './run.js';

const { job, progress } = workerData as { job: Job; progress: MessagePort };
parentPort!.postMessage(await runJob(job, (news) => progress.postMessage(news)));

// The program of a process that runs one job.
import { type Job, runJob } from './run.js';

process.once('message', (job: Job) => process.send?.(runJob(job), () => process.exit(0)));

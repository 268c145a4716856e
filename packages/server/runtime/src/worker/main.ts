// The one task that piscina gives a thread. Keep zod, pino and prom-client out of all that this imports: they would
// add half again to each thread's memory and start-up time.
import { threadId } from 'node:worker_threads';
import type { ThreadMessage, ThreadTask } from '../protocol.js';
import { Loop } from './loop.js';
import { warmUpJit } from './jit-warmup.js';

/** Never settles: the main thread aborts the task when it is done with the thread. */
export default function serve(task: ThreadTask): Promise<never> {
  warmUpJit();
  task.port.postMessage({ type: 'ready', threadId } satisfies ThreadMessage);
  new Loop(task).run();
  return new Promise(() => {});
}

// What piscina loads in a thread. It runs the thread's bundle, with the head start that it is given.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { threadId } from 'node:worker_threads';
import type { ThreadMessage, ThreadTask } from '../protocol.js';
import type * as Main from './main.js';

/** Never settles: the main thread aborts the task when it is done with the thread. */
export default function serve(task: ThreadTask): Promise<never> {
  const load = createRequire(__filename);
  for (const { addon, loader } of task.addons) {
    load(addon);
    load.cache[loader] = load.cache[addon];
  }
  const filename = join(__dirname, 'worker.cjs');
  const source = `(function (module, require, __filename) {${readFileSync(filename, 'utf8')}\n})`;
  const script = new Script(source, { filename, cachedData: task.codeCache });
  const bundle = { exports: {} as typeof Main };
  script.runInThisContext()(bundle, require, filename);

  bundle.exports.warmUpJit();
  const codeCache = task.codeCache ? undefined : script.createCachedData();
  task.port.postMessage({ type: 'ready', threadId, codeCache } satisfies ThreadMessage);
  new bundle.exports.Loop(task).run();
  return new Promise(() => {});
}

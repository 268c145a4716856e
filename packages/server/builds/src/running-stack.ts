// Where a thread that does not answer is stuck. Only the inspector can interrupt a loop to ask.
import { RUNNING_STACK_TIMEOUT_MS } from './limits.js';
import { scriptName } from './load.js';

const READ_STACK = `{
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 100;
  const { stack } = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  stack;
}`;

/**
 * The end of a message about a worker that hangs: the system that it is in, and then the rules' frames, as in
 * ", in move\n    at …". Empty if it is not in the rules, or cannot be asked.
 */
export async function whereRulesRun(threadId: number): Promise<string> {
  const stack = await stackOfWorker(threadId).catch(() => '');
  const frames = stack.split('\n').filter((line) => line.includes(scriptName('')));
  const system = /at (?:Object\.)?([^\s(]+) .*\(?roomkeep-build/.exec(frames.at(-1) ?? '')?.[1];
  return [system ? `, in ${system}` : '', ...frames].join('\n');
}

async function stackOfWorker(threadId: number): Promise<string> {
  // A Node that was built without the inspector throws at this import.
  const { Session } = await import('node:inspector');
  const session = new Session();
  session.connect();
  let timeout: NodeJS.Timeout | undefined;
  try {
    return await new Promise((resolve) => {
      timeout = setTimeout(resolve, RUNNING_STACK_TIMEOUT_MS, '');
      session.on('NodeWorker.attachedToWorker', ({ params: { sessionId, workerInfo } }) => {
        if (!workerInfo.title.startsWith(`[worker ${threadId}]`)) return;
        const message = JSON.stringify({ id: 1, method: 'Runtime.evaluate', params: { expression: READ_STACK } });
        setImmediate(() => session.post('NodeWorker.sendMessageToWorker', { sessionId, message }));
      });
      session.on('NodeWorker.receivedMessageFromWorker', ({ params: { message } }) => {
        const answer = JSON.parse(message) as { result?: { result: { value?: string } } };
        if (answer.result) setImmediate(resolve, answer.result.result.value ?? '');
      });
      session.post('NodeWorker.enable', { waitForDebuggerOnStart: false });
    });
  } finally {
    clearTimeout(timeout);
    session.disconnect();
  }
}

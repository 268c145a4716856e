// The program of a process that runs one job. It plays in a worker, so that this thread can see a hang, and where it is.
import { setTimeout as sleep } from 'node:timers/promises';
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { HANG_CLOCK_MS, HANG_CPU_MS, HEAP_MEGABYTES, WATCH_INTERVAL_MS } from './limits.js';
import type { CheckRun, Job, RunProgress } from './run.js';

process.once('message', (job: Job) => {
  const { port1, port2: progress } = new MessageChannel();
  const worker = new Worker(new URL('./thread.js', import.meta.url), {
    workerData: { job, progress },
    transferList: [progress],
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MEGABYTES },
  });
  const finish = (run: CheckRun) => process.send?.(run, () => process.exit(0));
  worker.on('exit', (code) => code === 0 || process.exit(code));
  worker.once('message', finish);
  void playedUntilHang(port1).then(async ({ hashes, saves }) => {
    const tick = (job.from?.tick ?? 0) + hashes.length + 1;
    // Imported on use, since it loads the engine, which this thread has no other need of.
    const { whereRulesRun } = await import('../running-stack.js');
    const [system, ...frames] = (await whereRulesRun(worker.threadId)).split('\n');
    const error = new Error(`tick ${tick} was still running after ${HANG_CPU_MS} ms${system}`);
    error.stack = frames.join('\n');
    const fault = { kind: 'hang', tick, system: system.replace(', in ', '') || undefined, error } as const;
    finish({ hashes, saves, fault, tickMs: [], stages: [], clamped: new Map() });
  });
});

/** Resolves only if the match stops advancing. Rules that never finish loading are left to the process's timeout. */
async function playedUntilHang(port: MessagePort): Promise<Pick<CheckRun, 'hashes' | 'saves'>> {
  const played = { hashes: [] as number[], saves: [] as CheckRun['saves'] };
  let silence: { rounds: number; readonly usage: NodeJS.CpuUsage } | undefined;
  for (;;) {
    await sleep(WATCH_INTERVAL_MS);
    const news = [...waitingNews(port)];
    for (const { hash, saves } of news) {
      if (hash !== undefined) played.hashes.push(hash);
      if (saves) played.saves = saves;
    }
    if (news.length > 0) silence = { rounds: 0, usage: process.cpuUsage() };
    else if (silence) {
      const { user, system } = process.cpuUsage(silence.usage);
      // The clock is counted in rounds, so that a machine that was suspended has waited for only one.
      if ((user + system) / 1000 >= HANG_CPU_MS || ++silence.rounds * WATCH_INTERVAL_MS >= HANG_CLOCK_MS) return played;
    }
  }
}

/** A listener would wake this thread on every tick. */
function* waitingNews(port: MessagePort): Generator<RunProgress> {
  for (let received; (received = receiveMessageOnPort(port));) yield received.message as RunProgress;
}

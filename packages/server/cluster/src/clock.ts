// Lobbies and hosts take their time from a `Clock`, so that a whole cluster can run on a simulated one.

export interface Clock {
  /** Never goes back. For durations and deadlines within this process. */
  nowMs(): number;
  /** Since 1970. For times that are stored, or shown. */
  wallMs(): number;
  /** Runs the job once. Returns the function that cancels it. The timer does not keep the process alive. */
  after(delayMs: number, job: () => void): () => void;
}

/** A longer timer would fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  nowMs: () => performance.now(),
  wallMs: () => Date.now(),
  after(delayMs, job) {
    const timer = setTimeout(job, Math.min(Math.ceil(delayMs), MAX_TIMER_MS)).unref();
    return () => clearTimeout(timer);
  },
};

export const sleep = (clock: Clock, ms: number): Promise<undefined> =>
  new Promise((resolve) => clock.after(ms, () => resolve(undefined)));

/** The promise's value, or undefined if it takes longer. */
export function within<T>(clock: Clock, ms: number, promise: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const cancel = clock.after(ms, () => resolve(undefined));
    promise.finally(cancel).then(resolve, reject);
  });
}

/** Runs the job at each interval, unless it is still running. It must not reject. Returns the function that stops it. */
export function repeat(clock: Clock, intervalMs: number, job: () => unknown): () => void {
  let running = false;
  let cancel = clock.after(intervalMs, function run() {
    cancel = clock.after(intervalMs, run);
    if (running) return;
    running = true;
    void Promise.resolve(job()).finally(() => (running = false));
  });
  return () => cancel();
}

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

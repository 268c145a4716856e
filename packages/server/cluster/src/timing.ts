/** A longer timer would fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface Deadline {
  readonly key: string;
  readonly afterMs: number;
  readonly expire: () => void;
}

/** Timers that follow from some state: each runs from the first time that it is wanted until it no longer is. */
export class Deadlines {
  private readonly timers = new Map<string, { timer: NodeJS.Timeout; firstDueMs: number }>();

  keepOnly(wanted: readonly Deadline[]): void {
    const keys = new Set(wanted.map(({ key }) => key));
    for (const [key, { timer }] of this.timers) {
      if (keys.has(key)) continue;
      clearTimeout(timer);
      this.timers.delete(key);
    }
    for (const { key, afterMs, expire } of wanted) {
      if (this.timers.has(key)) continue;
      const timer = setTimeout(expire, Math.min(afterMs, MAX_TIMER_MS)).unref();
      this.timers.set(key, { timer, firstDueMs: performance.now() + afterMs });
    }
  }

  /** Only until it was first due, so that nobody can put it off for ever. */
  restart(key: string): void {
    const deadline = this.timers.get(key);
    if (deadline && performance.now() < deadline.firstDueMs) deadline.timer.refresh();
  }
}

/** The promise's value, or undefined if it takes longer. */
export function within<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), Math.min(ms, MAX_TIMER_MS));
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

/** Runs the job at each interval, unless it is still running. Returns the function that stops it. */
export function repeat(intervalMs: number, job: () => Promise<unknown>, failed: (error: Error) => void): () => void {
  let running = false;
  const timer = setInterval(() => {
    if (running) return;
    running = true;
    void job()
      .catch(failed)
      .finally(() => (running = false));
  }, intervalMs).unref();
  return () => clearInterval(timer);
}

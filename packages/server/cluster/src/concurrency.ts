/** Runs the jobs of one key one at a time, in the order of their calls, and those of different keys side by side. */
export class KeyedMutex {
  private readonly lastJobs = new Map<string, Promise<unknown>>();

  /** Keys that have a job running. */
  get size(): number {
    return this.lastJobs.size;
  }

  isLocked(key: string): boolean {
    return this.lastJobs.has(key);
  }

  async run<T>(key: string, job: () => T | Promise<T>): Promise<T> {
    const done = (this.lastJobs.get(key) ?? Promise.resolve()).then(job, job);
    this.lastJobs.set(key, done);
    try {
      return await done;
    } finally {
      if (this.lastJobs.get(key) === done) this.lastJobs.delete(key);
    }
  }

  /** Resolves when the jobs that were given so far, for that key or for all, are over. */
  async idle(key?: string): Promise<void> {
    await Promise.allSettled(key === undefined ? this.lastJobs.values() : [this.lastJobs.get(key)]);
  }
}

/** Returns a function that runs the job, one run at a time. All calls that come during a run share the next one. */
export function coalesce<T>(job: () => Promise<T>): () => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  let next: Promise<T> | undefined;
  const run = () => {
    next = undefined;
    return job();
  };
  return () => (last = next ??= last.then(run, run));
}

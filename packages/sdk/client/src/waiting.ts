import type { Environment } from './platform.js';

/** Rejects as soon as the signal aborts. What the work yields after that is handed to `undo`. */
export function unlessAborted<T>(
  signal: AbortSignal | undefined,
  work: () => Promise<T>,
  undo: (value: T) => unknown,
): Promise<T> {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) return reject(signal.reason);
    const abort = (): void => reject(signal!.reason);
    signal?.addEventListener('abort', abort);
    void work()
      .then((value) => (signal?.aborted ? undo(value) : resolve(value)))
      .catch(reject)
      .finally(() => signal?.removeEventListener('abort', abort));
  });
}

/** Conditions that are being awaited. They are evaluated whenever `check` is called. */
export class Conditions {
  private readonly checks = new Set<() => void>();

  constructor(private readonly environment: Environment) {}

  check(): void {
    for (const check of this.checks) check();
  }

  /** Resolves to whether the condition came true in time. */
  until(condition: () => boolean, timeoutMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      const settle = (inTime: boolean): void => {
        cancelTimer();
        this.checks.delete(check);
        resolve(inTime);
      };
      const check = (): void => void (condition() && settle(true));
      const cancelTimer = this.environment.after(timeoutMs, () => settle(false));
      this.checks.add(check);
      check();
    });
  }
}

/** Undefined if the promise takes longer. */
export function within<T>(timeoutMs: number, promise: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), timeoutMs);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Conditions that somebody awaits. They are looked at whenever `check` is called. */
export class Conditions {
  private readonly checks = new Set<() => void>();

  check(): void {
    for (const check of this.checks) check();
  }

  /** Resolves to whether the condition came true in time. */
  async until(condition: () => boolean, timeoutMs: number): Promise<boolean> {
    let check!: () => void;
    const met = new Promise<true>((resolve) => (check = () => condition() && resolve(true)));
    this.checks.add(check);
    check();
    const inTime = await within(timeoutMs, met);
    this.checks.delete(check);
    return inTime === true;
  }
}

/** Conditions that somebody awaits. They are looked at whenever `check` is called. */
export class Conditions {
  private readonly checks = new Set<() => void>();

  check(): void {
    for (const check of this.checks) check();
  }

  /** Resolves to whether the condition came true in time. */
  until(condition: () => boolean, timeoutMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      const settle = (inTime: boolean): void => {
        clearTimeout(timer);
        this.checks.delete(check);
        resolve(inTime);
      };
      const check = (): void => void (condition() && settle(true));
      const timer = setTimeout(settle, timeoutMs, false);
      this.checks.add(check);
      check();
    });
  }
}

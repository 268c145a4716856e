const CLEAR_LINE = '\r\x1b[K';
const LOG_INTERVAL_MS = 3000;

/** Progress on standard error. On a terminal each line replaces the last. In a log they pile up, so few are written. */
export class ProgressLine {
  private loggedMs = -Infinity;

  show(text: string): void {
    if (process.stderr.isTTY) return void process.stderr.write(CLEAR_LINE + text);
    if (performance.now() - this.loggedMs < LOG_INTERVAL_MS) return;
    this.loggedMs = performance.now();
    process.stderr.write(`${text}\n`);
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  }
}

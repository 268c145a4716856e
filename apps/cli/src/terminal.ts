// Output for people to read: failures, tables, and a line of progress.
import { stripVTControlCharacters } from 'node:util';

const CLEAR_LINE = '\r\x1b[K';
const LOG_INTERVAL_MS = 3000;

/** Something that the user can fix. The command prints its message alone, and exits with 1. */
export class Failure extends Error {
  override readonly name = 'Failure';
}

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

/** Columns are as wide as their longest cell. The last is not padded, so put text of any script there. */
export function table(head: string[], rows: (string | number)[][]): string {
  const lines = [head, ...rows].map((row) => row.map((cell) => stripVTControlCharacters(`${cell}`)));
  const widths = head.map((_, column) => Math.max(...lines.map((line) => line[column].length)));
  const pad = (cell: string, column: number) => cell.padEnd(widths[column]);
  return lines.map((line) => line.map(pad).join('  ').trimEnd()).join('\n');
}

import { stripVTControlCharacters } from 'node:util';

/** Columns are as wide as their longest cell. The last is not padded, so put text of any script there. */
export function table(head: string[], rows: (string | number)[][]): string {
  const lines = [head, ...rows].map((row) => row.map((cell) => stripVTControlCharacters(`${cell}`)));
  const widths = head.map((_, column) => Math.max(...lines.map((line) => line[column].length)));
  const pad = (cell: string, column: number) => cell.padEnd(widths[column]);
  return lines.map((line) => line.map(pad).join('  ').trimEnd()).join('\n');
}

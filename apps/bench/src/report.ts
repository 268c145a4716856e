import type { Measurement } from './measure.js';

/** Every run of each trial, by its name: `group: variant`. */
export type Results = ReadonlyMap<string, readonly Measurement[]>;

const TITLES: Record<string, string> = {
  tickMicroseconds: 'µs a room-tick',
  corePercent: '% of the core',
  rooms: 'Rooms',
  memoryMb: 'MB',
  roomMb: 'MB a room',
  lateMs: 'Lateness, p99 ms',
  ticksPerSecond: 'Hz',
  tickBytes: 'Bytes a client-tick',
  secondBytes: 'Bytes a client-second',
  staleTicks: 'Staleness, p99 ticks',
  firstViewTicks: 'First full view, ticks',
  createMs: 'A create, ms',
  joinsPerSecond: 'Joins a second',
};

/** Which trials share a table, by how their names begin, and which figures it shows. */
const TABLES: readonly [prefixes: string[], figures: string[]][] = [
  [
    ['40 rooms', '64 players', 'bad neighbour', 'tiny'],
    ['tickMicroseconds', 'memoryMb', 'lateMs', 'ticksPerSecond'],
  ],
  [
    ['bytes', 'tiny'],
    ['tickBytes', 'staleTicks', 'firstViewTicks'],
  ],
  [['scaling'], ['corePercent']],
  [['games'], ['rooms', 'corePercent', 'secondBytes', 'roomMb', 'lateMs', 'ticksPerSecond']],
  [['lobby'], ['createMs', 'joinsPerSecond']],
];

export const median = (values: readonly number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

export const show = (value: number): string =>
  value.toLocaleString('en', { maximumFractionDigits: value < 100 ? 1 : 0 });

/** Of the runs that count. */
export const valuesOf = (runs: readonly Measurement[], figure: string): number[] =>
  runs.flatMap(({ figures, flaws }) => (flaws.length === 0 ? (figures[figure] ?? []) : []));

function cell(values: readonly number[]): string {
  if (values.length === 0) return '';
  const [least, most] = [Math.min(...values), Math.max(...values)].map(show);
  return least === most ? least : `${show(median(values))} (${least}–${most})`;
}

/** Markdown: each figure's median, with its least and its most. */
export function report(results: Results): string {
  const row = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;
  const tables = TABLES.flatMap(([prefixes, figures]) => {
    const trials = [...results].filter(([name]) => prefixes.some((prefix) => name.startsWith(prefix)));
    const head = [row(['', ...figures.map((figure) => TITLES[figure])]), row(['', ...figures].map(() => '---'))];
    const body = trials.map(([name, runs]) => row([name, ...figures.map((figure) => cell(valuesOf(runs, figure)))]));
    return trials.length > 0 ? [[...head, ...body].join('\n')] : [];
  });
  const flaws = [...results].flatMap(([name, runs]) =>
    runs.flatMap(({ flaws }, run) => (flaws.length > 0 ? [`- ${name}, run ${run + 1}: ${flaws.join('; ')}`] : [])),
  );
  return [...tables, ...(flaws.length > 0 ? ['These runs do not count:', flaws.join('\n')] : [])].join('\n\n');
}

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
  stepMs: 'A step, ms',
  saveMs: 'A save, ms',
  loadMs: 'A restore, ms',
  savedKb: 'Checkpoint, kB',
  createMs: 'A create, ms',
  joinsPerSecond: 'Joins a second',
  gapsPerMinute: 'Gaps over 100 ms a minute',
  snapshotLateMs: "A snapshot's lateness, p99 ms",
  snapshotsPerSecond: 'Snapshots a second',
  inputPercent: '% of inputs on their tick',
  interpolatedPercent: '% of frames interpolated',
  changeoverMs: 'Changed over after, ms',
  astrayPercent: '% of snapshots after a fallback',
  queueMs: 'Queue, p99 ms',
  kilobitsPerSecond: 'kbit/s',
  largestPacketBytes: 'Largest IPv4 packet',
  packetMicroseconds: 'µs a packet each way',
  peerMb: 'MB a peer',
  redisPercent: 'Redis, % of a core',
  roomMicroseconds: 'µs a room-second',
  redisMb: 'Redis, MB',
  roomKb: 'kB a room',
  listMs: 'A list, ms',
  quickJoinMs: 'A quick join, ms',
  wakeMs: 'A wake, ms',
  longestWakeMs: 'The longest',
  reportMs: 'A report, p99 ms',
  sleepersPercent: '10,000 asleep: % of a core more on a host',
  sleepersMb: 'MB more',
  sleepersLobbyMb: 'MB more on a lobby',
  passMs: 'A pass, ms',
  waitSeconds: 'A wait, s',
  longWaitSeconds: 'A wait, p99',
  gapPoints: 'A gap, points',
  wideGapPoints: 'A gap, p99',
  rankCorrelation: 'Rank correlation of rating and skill',
  churnMb: 'MB more after 2,000 connections',
  churnDescriptors: 'Descriptors more',
};

/** Which trials share a table, by how their names begin, and which figures it shows. */
const TABLES: readonly [prefixes: string[], figures: string[]][] = [
  [
    ['lossy line'],
    ['gapsPerMinute', 'snapshotLateMs', 'tickBytes', 'changeoverMs', 'astrayPercent', 'largestPacketBytes'],
  ],
  [['raid on'], ['inputPercent', 'interpolatedPercent']],
  [['thin line'], ['kilobitsPerSecond', 'queueMs', 'snapshotsPerSecond', 'astrayPercent']],
  [['gateway'], ['packetMicroseconds', 'memoryMb', 'peerMb', 'churnMb', 'churnDescriptors']],
  [
    ['40 rooms', '64 players', 'bad neighbour', 'tiny'],
    ['tickMicroseconds', 'memoryMb', 'lateMs', 'ticksPerSecond'],
  ],
  [
    ['bytes', 'tiny'],
    ['tickBytes', 'staleTicks', 'firstViewTicks'],
  ],
  [['scaling', 'bots'], ['corePercent']],
  [['large world'], ['tickMicroseconds', 'savedKb', 'lateMs']],
  [['burst'], ['rooms', 'ticksPerSecond']],
  [['queue pass'], ['passMs']],
  [['queue players'], ['waitSeconds', 'longWaitSeconds', 'gapPoints', 'wideGapPoints', 'rankCorrelation']],
  [['games'], ['rooms', 'corePercent', 'secondBytes', 'savedKb', 'roomMb', 'lateMs', 'ticksPerSecond']],
  [['attachment'], ['savedKb', 'saveMs', 'loadMs', 'stepMs']],
  [
    ['cluster'],
    ['redisPercent', 'roomMicroseconds', 'redisMb', 'roomKb', 'listMs', 'createMs', 'quickJoinMs', 'memoryMb'],
  ],
  [['worlds'], ['wakeMs', 'longestWakeMs', 'reportMs', 'sleepersPercent', 'sleepersMb', 'sleepersLobbyMb']],
  [['lobby'], ['createMs', 'joinsPerSecond']],
];

export const percentile = (values: readonly number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];

export const median = (values: readonly number[]): number => percentile(values, 0.5);

export const show = (value: number): string =>
  value.toLocaleString('en', { maximumFractionDigits: value < 1 ? 2 : value < 100 ? 1 : 0 });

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

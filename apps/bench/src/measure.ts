import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { BUCKET_SECONDS } from '#server/runtime';
import { spawnPinned, startServer, stop } from './processes.js';
import type { BenchServer } from './processes.js';
import { fromRoot } from './setting.js';
import type { Trial, TrialVerdict, Workload } from './workload.js';

const MIN_SHARE = 0.99;
/** Fewer are lost in the noise of the main thread's heap. */
const MIN_ROOMS_TO_WEIGH = 10;

export interface Measurement {
  readonly figures: Readonly<Record<string, number | undefined>>;
  /** Why the run does not count, if it does not. */
  readonly flaws: readonly string[];
}

export async function measure(trial: Trial): Promise<Measurement> {
  const { workload } = trial;
  const server = await startServer(trial, workload.burnMs ? [workload.game, 'burner'] : [workload.game]);
  const idleMb = server.memoryMb();
  const load = spawnPinned('clients', [
    fromRoot(trial.contender === 'roomkeep' ? 'dist/apps/bench/src/load.js' : 'apps/bench/colyseus/load.js'),
    JSON.stringify({ url: server.url, workload, plain: trial.contender === 'plain colyseus' }),
  ]);
  try {
    const rooms = (await nextMessage(load)) as number;
    await sleep(trial.warmUpSeconds * 1000);
    const before = await read(server, workload.game);
    await sleep(trial.seconds * 1000);
    const after = await read(server, workload.game);
    const [memoryMb, savedKb] = [server.memoryMb(), server.checkpointKb()];
    if (!load.connected) throw new Error('The clients have exited.');
    load.send('end');
    const verdict = (await nextMessage(load)) as TrialVerdict;
    return summarise(
      { ...workload, rooms },
      (name) => after(name) - before(name),
      verdict,
      { memoryMb, savedKb, roomMb: rooms >= MIN_ROOMS_TO_WEIGH ? (memoryMb - idleMb) / rooms : undefined },
      await tickRateOf(trial, server),
    );
  } finally {
    await Promise.all([stop(load), server.stop()]);
  }
}

function summarise(
  workload: Workload,
  rise: Reading,
  verdict: TrialVerdict,
  memory: Measurement['figures'],
  tickRate: number,
): Measurement {
  const { wrongStates, staleTicks, firstViewTicks } = verdict;
  const ticks = rise('room_ticks_total');
  const ticksPerSecond = ticks / workload.rooms / rise('seconds');
  const missed = rise('room_inputs_missed_total');
  const inputShare = 1 - Math.max(0, missed) / Math.max(1, missed + rise('room_inputs_on_time_total'));
  const clientBytes = rise('room_sent_bytes_total') / workload.players;
  const flaws = [
    wrongStates > 0 && `${wrongStates} states were wrong`,
    inputShare < MIN_SHARE && `${(100 * inputShare).toFixed(1)}% of inputs were applied`,
    !(ticksPerSecond >= MIN_SHARE * tickRate) && `it ran at ${ticksPerSecond.toFixed(1)} Hz`,
  ];
  const figures = {
    tickMicroseconds: (rise('cpuSeconds') * 1e6) / ticks,
    corePercent: (100 * rise('cpuSeconds')) / rise('seconds'),
    rooms: workload.rooms,
    ...memory,
    lateMs: latenessMs(rise),
    ticksPerSecond,
    tickBytes: clientBytes / ticks,
    secondBytes: clientBytes / workload.rooms / rise('seconds'),
    staleTicks,
    firstViewTicks,
  };
  return { figures, flaws: flaws.filter((flaw) => flaw !== false) };
}

/** The 99th percentile, interpolated within its bucket as Prometheus would. */
function latenessMs(rise: Reading): number {
  const rank = 0.99 * rise('tick_lateness_seconds_count');
  const counts = BUCKET_SECONDS.map((seconds) => rise(`tick_lateness_seconds_bucket ${seconds}`));
  const bucket = counts.findIndex((count) => count >= rank);
  if (bucket < 0) return Infinity;
  const [low, below] = bucket === 0 ? [0, 0] : [BUCKET_SECONDS[bucket - 1], counts[bucket - 1]];
  return 1000 * (low + ((BUCKET_SECONDS[bucket] - low) * (rank - below)) / (counts[bucket] - below));
}

type Reading = (name: string) => number;

/** The sum of each of a game's metrics, with the time and the CPU used. */
export async function read(server: BenchServer, game: string): Promise<Reading> {
  const text = await (await fetch(server.metricsUrl)).text();
  const sums = new Map([
    ['seconds', performance.now() / 1000],
    ['cpuSeconds', server.cpuSeconds()],
  ]);
  for (const [, name, labels, value] of text.matchAll(/^roomkeep_(\w+)\{(.*)\} (\S+)$/gm)) {
    const key = `${name} ${/le="(.*?)"/.exec(labels)?.[1] ?? ''}`.trim();
    if (labels.includes(`game="${game}"`)) sums.set(key, (sums.get(key) ?? 0) + Number(value));
  }
  return (name) => sums.get(name) ?? 0;
}

async function tickRateOf({ contender, workload }: Trial, { url }: BenchServer): Promise<number> {
  if (contender !== 'roomkeep') return 60;
  return ((await (await fetch(`${url}/api/games/${workload.game}`)).json()) as { tickRate: number }).tickRate;
}

export function nextMessage(child: ChildProcess): Promise<unknown> {
  return new Promise((resolve, reject) => {
    child.once('message', resolve).once('exit', (code) => reject(new Error(`The clients exited with ${code}.`)));
  });
}

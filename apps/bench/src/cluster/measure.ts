// Real lobbies and a real Redis, under the traffic of many hosts.
import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { connect, type Lobby } from 'roomkeep/client';
import { CHECKPOINT_INTERVAL_MS } from '#core/room';
import { checkpointSpacing } from '#server/cluster';
import { nextMessage, type Measurement } from '../measure.js';
import { cpuSecondsOf, freePort, spawnChild, startRedis, startServer, stop } from '../processes.js';
import { percentile } from '../report.js';
import { fromRoot } from '../setting.js';
import { GAME, sampleRoom, type RoomSample } from './sample.js';
import type { StandInConfig, StandInCounts } from './stand-ins.js';

export const ROOMS_PER_HOST = 100;
const LOBBIES = 2;
const MEASURE_MS = 20_000;
/** For each kind of request. They are sent on time whether or not the last has been answered. */
const REQUESTS_PER_SECOND = 20;

const REQUESTS = {
  listMs: (lobby: Lobby, turn: number) => lobby.list([{}, { game: GAME, open: true }, { search: 'nobody' }][turn % 3]),
  createMs: (lobby: Lobby) => lobby.create({ game: GAME }),
  quickJoinMs: (lobby: Lobby) => lobby.quickReserve({ game: GAME, name: 'Ada' }),
};

let sampled: Promise<RoomSample> | undefined;

async function timeRequests(lobbies: Lobby[], durationMs: number): Promise<Record<string, number>> {
  const kinds = Object.entries(REQUESTS).map(async ([name, request], kind) => {
    const times: Promise<number>[] = [];
    const gapMs = 1000 / REQUESTS_PER_SECOND;
    await sleep((kind * gapMs) / 3);
    for (const endMs = performance.now() + durationMs; performance.now() < endMs; await sleep(gapMs)) {
      const [turn, startMs] = [times.length, performance.now()];
      const answered = request(lobbies[turn % lobbies.length], turn);
      times.push(
        answered.then(
          () => performance.now() - startMs,
          () => Infinity,
        ),
      );
    }
    return [name, percentile(await Promise.all(times), 0.99)];
  });
  return Object.fromEntries(await Promise.all(kinds));
}

export async function measureCluster(hosts: number): Promise<Measurement> {
  const sample = await (sampled ??= sampleRoom());
  const redis = await startRedis();
  const client = new Redis(redis.url);
  const answererUrl = `http://127.0.0.1:${await freePort()}`;
  const config: StandInConfig = { redisUrl: redis.url, hosts, roomsPerHost: ROOMS_PER_HOST, answererUrl, sample };
  const run = (script: string, ...prefix: string[]): ChildProcess =>
    spawnChild(
      [...prefix, process.execPath, fromRoot(`dist/apps/bench/src/cluster/${script}.js`), JSON.stringify(config)],
      ['ignore', 'inherit', 'inherit', 'ipc'],
    );
  // The stand-ins give way to what is measured, as they would be on other machines.
  const [answerer, standIns] = [run('answerer'), run('stand-ins', 'nice', '-n', '5')];
  const ready = Promise.all([nextMessage(answerer), nextMessage(standIns)]);
  const lobby = { contender: 'roomkeep', pinned: false, flags: { redis: redis.url, role: 'lobby' } } as const;
  const servers = await Promise.all(Array.from({ length: LOBBIES }, () => startServer(lobby, [GAME])));

  async function read() {
    standIns.send('counts');
    const counts = (await nextMessage(standIns)) as StandInCounts;
    return { ...counts, atMs: performance.now(), redis: cpuSecondsOf(redis.pid), lobby: servers[0].cpuSeconds() };
  }

  try {
    await ready;
    const lobbies = servers.map(({ url }) => connect(url));
    // By the end the logs have their full length, and every room has all the checkpoints that it keeps.
    await timeRequests(lobbies, checkpointSpacing(hosts * ROOMS_PER_HOST) * CHECKPOINT_INTERVAL_MS);
    const before = await read();
    const times = await timeRequests(lobbies, MEASURE_MS);
    const after = await read();
    const rise = (figure: keyof typeof after) => after[figure] - before[figure];
    const rooms = hosts * ROOMS_PER_HOST;
    const redisBytes = Number(/used_memory:(\d+)/.exec(await client.info('memory'))![1]);
    const redisShare = (1000 * rise('redis')) / rise('atMs');
    const missed = rise('skipped') + rise('failed');
    const figures = {
      redisPercent: 100 * redisShare,
      roomMicroseconds: (1e6 * redisShare) / rooms,
      redisMb: redisBytes / 2 ** 20,
      roomKb: redisBytes / 1024 / rooms,
      lobbyPercent: (100_000 * rise('lobby')) / rise('atMs'),
      memoryMb: servers[0].memoryMb(),
      callsPerSecond: (1000 * rise('made')) / rise('atMs'),
      checkpointBytes: sample.checkpointBytes,
      incrementBytes: sample.incrementBytes,
      replayBytes: sample.replayBytes,
      ...times,
    };
    return { figures, flaws: missed > 0.01 * rise('made') ? [`the stand-ins missed ${missed} calls`] : [] };
  } finally {
    client.disconnect();
    await Promise.all([stop(answerer), stop(standIns), ...servers.map((server) => server.stop()), redis.stop()]);
  }
}

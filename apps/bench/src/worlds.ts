// Persistent worlds on a lobby, a host and Redis: how soon one wakes and reports, and what sleeping ones cost.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { pino } from 'pino';
import { connect, type Lobby } from 'roomkeep/client';
import type { Schema } from '#core/sim';
import { openDirectory, type Directory } from '#server/cluster';
import type { Measurement } from './measure.js';
import { startRedis, startServer, type BenchServer } from './processes.js';
import { median, percentile } from './report.js';

const GAME = 'world';
const KEYS = Array.from({ length: 8 }, (_, index) => `world ${index}`);
const SLEEPERS = 10_000;
const REPORTS = { count: 300, gapMs: 23 };
/** Time for the host to have another warm thread. */
const WAKE_GAP_MS = 500;
const IDLE_MS = 4000;

/** A new host for each reading, since one that has run matches goes on freeing memory for a long time. */
async function idle(starting: Promise<BenchServer>): Promise<{ percent: number; memoryMb: number }> {
  const host = await starting;
  await sleep(IDLE_MS);
  const before = host.cpuSeconds();
  await sleep(IDLE_MS);
  const use = { percent: (100_000 * (host.cpuSeconds() - before)) / IDLE_MS, memoryMb: host.memoryMb() };
  await host.stop();
  return use;
}

/** Makes a world for each key. Once they sleep, it resolves to a function that stores many copies of one. */
async function putToSleep(lobby: Lobby, directory: Directory): Promise<() => Promise<void>> {
  const ids: string[] = [];
  for (const key of KEYS) {
    const connection = await lobby.quickJoin(GAME, { name: 'Ada', key });
    ids.push(connection.seat.room.id);
    await connection.leave();
  }
  for (const id of ids) while (!(await directory.room(id))?.asleepUntilMs) await sleep(100);
  const record = (await directory.room(ids[0]))!;
  const [checkpoint] = (await directory.store.readMatch(record.id)).checkpoints;
  return async () => {
    for (let count = 0; count < SLEEPERS; count++) {
      const id = randomBytes(8).toString('hex');
      const copy = { ...record, id, code: id, settings: { ...record.settings, key: id } };
      await directory.writeRoom(copy, { checkpoint, replay: { offset: 0, bytes: new Uint8Array() } });
    }
  };
}

async function timeWakes(lobby: Lobby): Promise<number[]> {
  const times: number[] = [];
  for (const key of KEYS) {
    const startMs = performance.now();
    await lobby.quickReserve({ game: GAME, name: 'Ada', key });
    times.push(performance.now() - startMs);
    await sleep(WAKE_GAP_MS);
  }
  return times;
}

/** From the client's command to the webhook. */
async function timeReports(lobby: Lobby, receivedMs: ReadonlyMap<number, number>): Promise<number[]> {
  const connection = await lobby.quickJoin<Schema>(GAME, { name: 'Bo', key: KEYS[0] });
  while (connection.phase !== 'playing') await sleep(50);
  const sentMs: number[] = [];
  for (let number = 0; number < REPORTS.count; number++) {
    sentMs.push(performance.now());
    connection.command('note', { number });
    await sleep(REPORTS.gapMs);
  }
  await sleep(1000);
  await connection.leave();
  return sentMs.map((atMs, number) => (receivedMs.get(number) ?? Infinity) - atMs);
}

export async function measureWorlds(): Promise<Measurement> {
  const receivedMs = new Map<number, number>();
  const hook = createServer((request, response) => {
    void json(request).then((event) => {
      const number = (event as { data: { values?: { number: number } } }).data.values?.number;
      if (number !== undefined && !receivedMs.has(number)) receivedMs.set(number, performance.now());
      response.end();
    });
  });
  await once(hook.listen(0, '127.0.0.1'), 'listening');
  const redis = await startRedis();
  const start = (flags: Record<string, string>) =>
    startServer({ contender: 'roomkeep', pinned: false, flags: { redis: redis.url, ...flags } }, [GAME]);
  const [front, host] = await Promise.all([
    start({ role: 'lobby' }),
    start({
      role: 'host',
      'webhook-url': `http://127.0.0.1:${(hook.address() as AddressInfo).port}`,
      'webhook-secret': randomBytes(32).toString('base64'),
    }),
  ]);
  const directory = await openDirectory({ dataDir: '', redisUrl: redis.url, log: pino({ enabled: false }) });
  try {
    const lobby = connect(front.url);
    const addSleepers = await putToSleep(lobby, directory);
    const wakes = await timeWakes(lobby);
    const reports = await timeReports(lobby, receivedMs);
    await host.stop();
    const [few, lobbyMb] = [await idle(start({ role: 'host' })), front.memoryMb()];
    await addSleepers();
    const many = await idle(start({ role: 'host' }));
    const sleepersLobbyMb = front.memoryMb() - lobbyMb;
    const figures = {
      wakeMs: median(wakes),
      longestWakeMs: Math.max(...wakes),
      reportMs: percentile(reports, 0.99),
      sleepersPercent: many.percent - few.percent,
      sleepersMb: many.memoryMb - few.memoryMb,
      sleepersLobbyMb,
    };
    return { figures, flaws: [] };
  } finally {
    hook.close();
    await Promise.all([directory.close(), front.stop(), host.stop(), redis.stop()]);
  }
}

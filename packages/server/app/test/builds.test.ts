import { mkdirSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { pino } from 'pino';
import { expect, it, onTestFinished } from 'vitest';
import { BuildStore } from '#server/builds';
import type { Directory } from '#server/cluster';
import { describeWith } from '../../../../test/support/programs.js';
import { startRedis } from '../../../../test/support/redis.js';
import { ended, keepAll, open, room, tempFolder } from '../../cluster/test/support.js';
import { pruneBuilds } from '../src/builds.js';

const [FORMER, PRESENT, UNUSED] = ['a', 'b', 'c'].map((digit) => digit.repeat(16));
const RECORD = ended(room('1', { build: PRESENT, formerBuilds: [FORMER] }));
const cutShort = (value: object) => JSON.stringify(value).slice(0, -3);

async function buildsAfterPruning(directory: Directory) {
  const folder = tempFolder();
  for (const build of [FORMER, PRESENT, UNUSED]) {
    mkdirSync(join(folder, build));
    utimesSync(join(folder, build), 0, 0);
  }
  const stop = await pruneBuilds(new BuildStore(folder), directory, 1, pino({ enabled: false }));
  stop();
  return readdirSync(folder).sort();
}

it('keeps the builds of a record in the data folder that cannot be read', async () => {
  const dataDir = tempFolder();
  mkdirSync(join(dataDir, 'rooms'));
  writeFileSync(join(dataDir, 'rooms/1.json'), cutShort({ record: RECORD }));
  expect(await buildsAfterPruning(await open({ dataDir }))).toEqual([FORMER, PRESENT]);
});

describeWith('redis-server', 'a record in Redis that cannot be read', (program) => {
  it('keeps its builds, also once it is in no list', async () => {
    const { url, stop } = await startRedis(program);
    onTestFinished(stop);
    const [directory, client] = [await open({ redisUrl: url }), new Redis(url)];
    onTestFinished(() => client.disconnect());
    await directory.writeRoom(RECORD);
    await client.hset('roomkeep:room:1', 'record', cutShort(RECORD));
    await directory.prune({ ...keepAll, maxAgeMs: -60_000, maxRooms: 0 });
    expect(await buildsAfterPruning(directory)).toEqual([FORMER, PRESENT]);
  });
});

import { Redis } from 'ioredis';
import { expect, it, onTestFinished, vi } from 'vitest';
import { openDirectory } from '#server/cluster';
import { Chance } from '../../../../test/stress/chance.js';
import { describeWith } from '../../../../test/support/programs.js';
import { startRedis } from '../../../../test/support/redis.js';
import { encodeLogEntry, framesInLog } from '../src/directory/log-entry.js';
import { ended, frames, ids, keepAll, lease, room } from './support.js';

describeWith('redis-server', 'damage in Redis', (program) => {
  async function start() {
    const { url, stop } = await startRedis(program);
    onTestFinished(stop);
    const warn = vi.fn();
    const [directory, client] = [await openDirectory({ redisUrl: url, log: { warn } }), new Redis(url)];
    onTestFinished(() => (client.disconnect(), directory.close()));
    return { directory, client, warn };
  }

  it('to a record costs that room alone, and is named once', async () => {
    const { directory, client, warn } = await start();
    for (const id of ['1', '2', '3', '4', '5']) await directory.writeRoom(ended(room(id), { announce: id < '4' }));
    await client.hset('roomkeep:room:1', 'record', '{"code":"CODE1');
    await client.hset('roomkeep:room:4', 'record', JSON.stringify(room('4', { members: [null] })));

    await expect(directory.room('1')).rejects.toThrow(/^The record of room 1 cannot be read/);
    const page = await directory.listRooms('ended', { limit: 2 });
    const rest = await directory.listRooms('ended', { limit: 2, cursor: page.next });
    expect([ids(page.rooms), ids(rest.rooms), rest.next]).toEqual([['5', '3'], ['2'], null]);
    expect(ids(await directory.takeResults(10, 0))).toEqual(['2', '3']);
    await directory.prune({ ...keepAll, maxRooms: 0 });
    expect(await directory.room('5')).toBeUndefined();
    expect(warn.mock.calls.map(([{ room }]) => room)).toEqual(['4', '1']);
  });

  it("or a newer release's record does not stop those who watch", async () => {
    const { directory, client } = await start();
    const changed = vi.fn();
    await directory.store.watch({ changed, interrupted() {} });
    await client.publish('roomkeep:changes:0', JSON.stringify(room('1', { version: 3 })));
    await directory.writeRoom(room('2'));
    await expect.poll(() => changed.mock.calls).toEqual([[room('2')]]);
  });

  it('to a lease hides no other host', async () => {
    const { directory, client } = await start();
    const chance = new Chance(1);
    for (const id of ['a', 'b']) await directory.renewLease(lease(id));
    for (let count = 0; count < 100; count++) {
      await client.hset('roomkeep:hosts', 'a', chance.mutateJsonText({ version: 2, lease: lease('a') }));
      expect((await directory.hosts()).filter(({ id }) => id !== 'a')).toMatchObject([lease('b')]);
    }
  });

  it("to a log's entry holds up no takeover, and loses what it would in a data folder", async () => {
    const { directory, client } = await start();
    const chance = new Chance(1);
    for (let count = 0; count < 100; count++) {
      const record = room(`${count}`, { host: `host${count}` });
      const entry = encodeLogEntry([room('other'), record].map((record) => ({ record, frames: Buffer.from('tick') })));
      const entries = [Buffer.from(chance.mutate(entry)), entry];
      await directory.writeRoom(record);
      await client.rpush(`roomkeep:log:${record.host}`, ...entries);
      expect(await directory.claimRoom({ ...record, epoch: 2, host: 'c' })).toBe(true);
      expect(await frames(directory, record.id)).toBe(`${framesInLog(entries, record)}`);
    }
  });
});

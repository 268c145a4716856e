import { Redis } from 'ioredis';
import { expect, it, onTestFinished, vi } from 'vitest';
import { NEW_STANDING, ratingChanges } from '#core/ranking';
import { openDirectory, ratingTableOf, StoredRecord } from '#server/cluster';
import { Chance } from '../../../../test/stress/chance.js';
import { describeWith } from '../../../../test/support/programs.js';
import { startRedis } from '../../../../test/support/redis.js';
import { scaled } from '../../../../test/support/scale.js';
import { encodeLogEntry, framesInLog } from '../src/directory/log-entry.js';
import { LAPSED_HOST_KEPT_MS, MAX_NAMED_RECORDS } from '../src/limits.js';
import { ended, frames, ids, keepAll, lease, log, progress, room, SETTINGS, text } from './support.js';

const newer = (record) => JSON.stringify({ ...record, version: 3 });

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

  it('to the records that are due first, or their deletion, holds up no sweep', async () => {
    const { directory, client } = await start();
    for (let id = 10; id < 64; id++) await directory.writeRoom(room(`${id}`));
    for (let id = 10; id < 60; id++) await client.hset(`roomkeep:room:${id}`, 'record', newer(room(`${id}`)));
    await client.del('roomkeep:room:61');
    expect(ids(await directory.silentRooms(-60_000, 50))).toEqual(['60', '62', '63']);
    expect(ids(await directory.silentRooms(-60_000, 2))).toEqual(['60', '62']);
  });

  it("to a record keeps its replay, at no other replay's cost", async () => {
    const { directory, client } = await start();
    const [first, second] = ['1', '2'].map((id) => ended(room(id)));
    await directory.writeRoom(first, progress(0, 'a long replay'));
    await directory.writeRoom(second, progress(0, 'short'));
    await client.hset('roomkeep:room:1', 'record', newer(first));
    const replays = () => Promise.all(['1', '2'].map((id) => directory.store.readReplay(id, 0, 99).then(text)));
    const counted = async () => (await directory.store.usage()).replayBytes.concluded;

    await directory.prune({ ...keepAll, maxReplayBytes: 10 });
    expect([await replays(), await counted()]).toEqual([['a long replay', 'short'], 5]);

    await client.hset('roomkeep:room:1', 'record', JSON.stringify(first));
    await directory.prune({ ...keepAll, maxRooms: 1 });
    expect([await replays(), await counted()]).toEqual([['', 'short'], 5]);
  });

  it('to very many records names only the first', async () => {
    const { directory, client, warn } = await start();
    const writes = client.pipeline();
    for (let id = 0; id < MAX_NAMED_RECORDS + 5; id++)
      writes.hset(`roomkeep:room:${id}`, 'record', '{').zadd('roomkeep:live', 0, `1-${id}`);
    await writes.exec();
    for (let count = 0; count < 2; count++) await directory.listRooms('live', { limit: 50 });
    expect(warn).toHaveBeenCalledTimes(MAX_NAMED_RECORDS + 1);
    expect(warn).toHaveBeenLastCalledWith(expect.stringContaining('No more will be named'));
  });

  it("to a rating's row costs that person's rating alone, and the row stays", async () => {
    const { directory, client } = await start();
    const chance = new Chance(1);
    const table = ratingTableOf('tally', 'ranked');
    const honest = { version: 2, name: 'Ada', skill: 2.5, certainty: 0.5, matches: 4 };
    const settings = { ...SETTINGS, queue: { name: 'ranked', rated: true } };
    const result = { match: { winner: 2 }, players: [{ player: 1 }, { player: 2 }] };
    const flags = { team: 0, ready: true, bot: false, hasKey: false, creator: false, entered: true, tokens: [] };
    async function seated(name: string, index: number) {
      const { skill, certainty } = (await directory.store.rating(table, `guest:${name}`)) ?? NEW_STANDING;
      return { ...flags, id: index + 1, player: index + 1, name, guest: name, standing: { skill, certainty } };
    }
    await client.zadd(`roomkeep:ranking:${table}`, honest.skill, 'guest:Ada');
    const leftAlone = [
      newer(honest),
      '',
      'false',
      '{"version":2,"name":"Ada"',
      JSON.stringify({ ...honest, skill: '1' }),
    ];

    for (let count = 0, matches = 0; count < scaled(20, 5000); count++) {
      const mutant = leftAlone[count] ?? chance.mutateJsonText(honest);
      await client.hset(`roomkeep:ratings:${table}`, 'guest:Ada', mutant);
      const members = await Promise.all(['Ada', 'Bo'].map(seated));
      const record = ended(room(`${count}`, { settings, members }), { result });
      expect(StoredRecord.safeParse(record).error, `${mutant}`).toBeUndefined();
      await directory.writeRoom(record);
      expect((await directory.store.usage()).lists.ended.count, `${mutant}`).toBe(count + 1);

      if (ratingChanges(record, record.end).length > 0) matches++;
      const board = await directory.store.bestRated(table, 0, 9);
      expect(board, `${mutant}`).toHaveLength(2);
      expect(board).toContainEqual(expect.objectContaining({ name: 'Bo', matches }));
      if (count >= leftAlone.length) continue;
      expect(board).toContain(undefined);
      expect(await client.hget(`roomkeep:ratings:${table}`, 'guest:Ada')).toBe(mutant);
    }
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

  it.each([{ games: null }, { games: [null] }, { url: 'a' }, { rooms: '1' }])(
    'to a lease, as %j, leaves out a host that would break placing a room or listing the hosts',
    async (damage) => {
      const { directory, client } = await start();
      for (const id of ['a', 'b']) await directory.renewLease(lease(id));
      await client.hset('roomkeep:hosts', 'a', JSON.stringify({ version: 2, lease: { ...lease('a'), ...damage } }));
      expect(await directory.hosts()).toMatchObject([lease('b')]);
    },
  );

  it.each(['{"version":2,"lea', ''])('to a lease, as %j, is pruned once its host is long gone', async (damaged) => {
    const { directory, client } = await start();
    await directory.renewLease(lease('b'));
    await directory.writeRoom(room('1'));
    await log(directory, 'b', [[room('1'), 'tick']]);
    await client.hset('roomkeep:hosts', 'b', damaged);
    await directory.prune(keepAll);
    expect(await client.hkeys('roomkeep:hosts')).toEqual(['b']);

    await client.zadd('roomkeep:leases', Date.now() - 2 * LAPSED_HOST_KEPT_MS, 'b');
    await directory.prune(keepAll);
    expect(await client.exists('roomkeep:hosts', 'roomkeep:leases', 'roomkeep:log:b')).toBe(0);
    expect(await frames(directory, '1')).toBe('tick');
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

import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Directory, MemoryStore, systemClock, type RoomRecord } from '#server/cluster';
import { describeWith } from '../../../../test/support/programs.js';
import { startRedis } from '../../../../test/support/redis.js';
import {
  checkpoints,
  ended,
  frames,
  ids,
  keepAll,
  log,
  lease,
  open,
  progress,
  room,
  tempFolder,
  text,
} from './support.js';

describe('a directory in memory', () => contract(async () => new Directory(new MemoryStore(systemClock), systemClock)));

describe('a directory in a folder', () => contract(() => open({ dataDir: tempFolder() })));

describeWith('redis-server', 'a directory in Redis', (program) => {
  let redis: Awaited<ReturnType<typeof startRedis>>;
  let databases = 0;
  beforeAll(async () => void (redis = await startRedis(program, '--databases', '64')));
  afterAll(() => redis.stop());
  contract(() => open({ redisUrl: `${redis.url}?db=${databases++}` }));
});

function contract(fresh: () => Promise<Directory>) {
  const listed = async (directory: Directory, list: 'live' | 'ended') =>
    ids((await directory.listRooms(list, { limit: 1000 })).rooms);

  it('keeps a lease until it is released', async () => {
    const directory = await fresh();
    expect(await directory.renewLease(lease('a'))).toBe(false);
    expect(await directory.renewLease(lease('a'))).toBe(true);
    expect(await directory.hosts()).toEqual([{ ...lease('a'), live: true }]);
    await directory.store.removeHost('a');
    expect(await directory.hosts()).toEqual([]);
  });

  it('gives each epoch to one claimant, and each code to one room', async () => {
    const directory = await fresh();
    const race = (epoch: number) => ['a', 'b', 'c'].map((host) => directory.claimRoom(room('1', { epoch, host })));
    expect(await Promise.all(race(1))).toEqual([true, false, false]);
    expect(await Promise.all(race(2))).toEqual([true, false, false]);
    expect(await directory.claimRoom(room('2', { code: 'CODE1' }))).toBe(false);
    expect(await directory.roomByCode('CODE1')).toEqual(room('1', { epoch: 2, host: 'a' }));
    expect(await directory.roomByCode('CODE2')).toBeUndefined();
  });

  it('refuses a claim on a room that has changed since it was read', async () => {
    const directory = await fresh();
    await directory.writeRoom(room('1', { revision: 4 }));
    const read = (await directory.room('1'))!;
    await directory.writeRoom(room('1', { revision: 5 }));
    expect(await directory.claimRoom({ ...read, epoch: 2, host: 'c' })).toBe(false);
    expect(await directory.claimRoom({ ...(await directory.room('1'))!, epoch: 2, host: 'c' })).toBe(true);
  });

  it("keeps an owner's newer write when an older one arrives late", async () => {
    const directory = await fresh();
    await directory.writeRoom(room('1', { revision: 5 }), progress(0, '', 'newer'));
    await directory.writeRoom(room('1', { revision: 4 }), progress(0, '', 'older'));
    expect([(await directory.room('1'))!.revision, await checkpoints(directory, '1')]).toEqual([5, ['newer']]);
  });

  it("passes a room's code to the one that follows it, from that one's first write", async () => {
    const directory = await fresh();
    const first = ended(room('1'));
    const [unused, second, third] = ['2', '3', '4'].map((id) => room(id, { code: 'CODE1', follows: '1' }));
    const holder = async () => (await directory.roomByCode('CODE1'))?.id;
    await directory.writeRoom(first);
    expect([await directory.claimRoom(unused), await holder()]).toEqual([true, '1']);
    expect(await directory.claimRoom(second)).toBe(true);
    await directory.writeRoom(second);
    expect([await directory.claimRoom(third), await holder()]).toEqual([false, '3']);
    expect(await directory.writeRoom(unused)).toBe('superseded');

    await directory.writeRoom(first);
    await directory.prune({ ...keepAll, maxRooms: 0 });
    expect([await directory.room('1'), await holder()]).toEqual([undefined, '3']);
  });

  it('gives the next owner the frames that the last one logged, and tells that one', async () => {
    const directory = await fresh();
    const [one, ten] = [room('1'), room('10')];
    await expect(log(directory, 'b', [[one, 'no lease']])).rejects.toThrow(/may have lost/);
    for (const host of ['b', 'c']) await directory.renewLease(lease(host));
    for (const record of [one, ten]) await directory.writeRoom(record, progress(0, '', 'checkpoint'));
    await log(directory, 'b', [
      [ten, 'x'],
      [one, 'a'],
    ]);
    expect(
      await log(
        directory,
        'b',
        [
          [one, 'b'],
          [ten, 'y'],
        ],
        2,
        true,
      ),
    ).toEqual([]);

    const taken = { ...one, epoch: 2, host: 'c' };
    await directory.claimRoom(taken);
    expect(
      await log(directory, 'b', [
        [one, 'too late'],
        [ten, 'z'],
      ]),
    ).toEqual(['1']);
    await log(directory, 'c', [[taken, 'c']]);
    await directory.store.removeHost('b');
    await directory.claimRoom({ ...one, epoch: 3, host: 'd' });
    expect([await frames(directory, '1'), await frames(directory, '10')]).toEqual(['abc', 'xyz']);

    await directory.writeRoom({ ...one, epoch: 3, host: 'd' }, progress(0, '', 'next'));
    expect(await frames(directory, '1')).toBe('');
  });

  it("gives each of a dead host's many rooms its own frames once, and its two newest checkpoints", async () => {
    const directory = await fresh();
    await directory.renewLease(lease('b'));
    const rooms = Array.from({ length: 12 }, (_, index) => room(`${index}`));
    for (const [index, record] of rooms.entries()) {
      for (let count = 0; count <= index + 1; count++) await directory.writeRoom(record, progress(0, '', `${count}`));
    }
    for (const entry of 'ab')
      await log(
        directory,
        'b',
        rooms.map((record) => [record, entry + record.id]),
      );
    for (const [index, record] of rooms.entries()) {
      await directory.claimRoom({ ...record, epoch: 2, host: 'c' });
      expect(await frames(directory, record.id)).toBe(`a${index}b${index}`);
      expect(await checkpoints(directory, record.id)).toEqual([`${index + 1}`, `${index}`]);
    }
  });

  it.each([1, 2])('drops the fallback when told to, after %i checkpoints, and can keep one again', async (count) => {
    const directory = await fresh();
    const write = (text, more) => directory.writeRoom(room('1'), { ...progress(0, '', text), ...more });
    for (let index = 0; index < count; index++) await write('old');
    await write('alone', { dropsPrevious: true });
    expect(await checkpoints(directory, '1')).toEqual(['alone']);
    await write('next');
    expect(await checkpoints(directory, '1')).toEqual(['next', 'alone']);
  });

  it("keeps only the end of a host's log", async () => {
    const directory = await fresh();
    await directory.renewLease(lease('b'));
    await directory.writeRoom(room('1'));
    for (const entry of 'abcde') await log(directory, 'b', [[room('1'), entry]], 2);
    await directory.claimRoom(room('1', { epoch: 2 }));
    expect(await frames(directory, '1')).toBe('de');
  });

  it('lists a room from its first write, and tells watchers of changes alone', async () => {
    const directory = await fresh();
    const heard: RoomRecord[] = [];
    await directory.store.watch({ changed: (record) => heard.push(record), interrupted() {} });
    await directory.claimRoom(room('1'));
    expect(await listed(directory, 'live')).toEqual([]);
    await directory.writeRoom(room('1'));
    await directory.writeRoom(room('1'), progress(0, '', 'checkpoint'));
    expect(await listed(directory, 'live')).toEqual(['1']);
    const end = ended(room('1'));
    await directory.writeRoom(end);
    await expect.poll(() => heard).toEqual([room('1'), end]);
    expect([await listed(directory, 'live'), await listed(directory, 'ended')]).toEqual([[], ['1']]);
  });

  it('takes nothing from a host that is superseded', async () => {
    const directory = await fresh();
    await directory.writeRoom(room('1', { epoch: 10 }), progress(0, 'ours', 'ours'));
    for (const older of [room('1', { epoch: 9, host: 'c' }), room('1', { epoch: 10, host: 'a' })]) {
      expect(await directory.writeRoom(older, progress(0, 'theirs', 'theirs'))).toBe('superseded');
      expect(await directory.writeRoom(ended(older))).toBe('superseded');
    }
    expect(await directory.room('1')).toEqual(room('1', { epoch: 10 }));
    expect(await checkpoints(directory, '1')).toEqual(['ours']);
    expect(text(await directory.store.readReplay('1', 0, 100))).toBe('ours');
    expect(await directory.writeRoom(room('1', { epoch: 10, host: 'c' }))).toBe('written');
  });

  it('holds an end as final', async () => {
    const directory = await fresh();
    await directory.writeRoom(room('1'), progress(0, '', 'checkpoint'));
    const end = ended(room('1'));
    expect(await directory.writeRoom(end)).toBe('written');
    expect(await directory.writeRoom(end)).toBe('written');
    expect(await directory.writeRoom(room('1'))).toBe('superseded');
    expect(await directory.writeRoom(ended(room('1', { epoch: 2 })))).toBe('superseded');
    expect(await directory.claimRoom(room('1', { epoch: 2 }))).toBe(false);
    expect(await directory.room('1')).toEqual(end);
    expect(await checkpoints(directory, '1')).toEqual([]);
  });

  it('takes an end that it once had, even from an owner that is since superseded', async () => {
    const directory = await fresh();
    const [end, restored] = [ended(room('1')), room('1', { epoch: 2, host: 'c' })];
    await directory.writeRoom(restored);
    expect(await directory.writeRoom(end, { ...progress(0, ''), wasStored: true })).toBe('written');
    expect([await directory.writeRoom(restored), await directory.room('1')]).toEqual(['superseded', end]);
  });

  it('does not bring back an end that it has pruned', async () => {
    const directory = await fresh();
    const [pruned, lost] = [2000, 1000].map((ageMs) => ended(room(`${ageMs}`), { atMs: Date.now() - ageMs }));
    await directory.writeRoom(pruned);
    await directory.prune({ ...keepAll, maxRooms: 0 });
    for (const record of [pruned, lost]) await directory.writeRoom(record, { ...progress(0, ''), wasStored: true });
    expect(await listed(directory, 'ended')).toEqual([lost.id]);
  });

  it("after a restore forgets open rooms, but not a live host's, and puts persistent ones to sleep", async () => {
    const directory = await fresh();
    await directory.renewLease(lease('live'));
    const rooms = [
      room('stale'),
      room('world', { settings: { ...room('world').settings, persistent: true } }),
      room('own', { host: 'live' }),
      ended(room('over')),
    ];
    for (const record of rooms) await directory.writeRoom(record, progress(0, 'replay', 'checkpoint'));
    expect(await directory.forgetStaleRooms()).toEqual({ forgotten: 1, asleep: 1 });
    expect([await listed(directory, 'live'), await listed(directory, 'ended')]).toEqual([['world', 'own'], ['over']]);
    expect([await checkpoints(directory, 'stale'), await checkpoints(directory, 'world')]).toEqual([
      [],
      ['checkpoint'],
    ]);
    expect((await directory.room('world'))!.asleepUntilMs).toBe(Number.MAX_SAFE_INTEGER);
  });

  it('makes every result due at once, however many wait', async () => {
    const directory = await fresh();
    const records = Array.from({ length: 210 }, (_, index) => ended(room(`${index}`), { announce: true }));
    await Promise.all(records.map((record) => directory.writeRoom(record)));
    await directory.takeResults(1000, 600_000);
    expect(await directory.retryResults()).toBe(210);
    expect(await directory.takeResults(1000, 600_000)).toHaveLength(210);
  });

  it('keeps two checkpoints, and a replay with neither holes nor repeats', async () => {
    const directory = await fresh();
    await directory.writeRoom(room('1'), progress(0, 'ab', 'first'));
    await directory.writeRoom(room('1'), progress(2, 'cd', 'second'));
    await directory.writeRoom(room('1'), progress(2, 'cdef', 'third'));
    expect(await directory.writeRoom(room('1'), progress(7, 'h', 'fourth'))).toBe('replay-gap');
    expect(await checkpoints(directory, '1')).toEqual(['third', 'second']);
    expect(text(await directory.store.readReplay('1', 1, 100))).toBe('bcdef');
    expect(await directory.store.readReplay('2', 0, 100)).toHaveLength(0);
  });

  it('stores every byte as it is', async () => {
    const directory = await fresh();
    const bytes = Uint8Array.from({ length: 300 }, (_, index) => index).subarray(20);
    await directory.writeRoom(room('../1'), { checkpoint: bytes, replay: { offset: 0, bytes } });
    expect([...(await directory.store.readMatch('../1')).checkpoints[0]]).toEqual([...bytes]);
    expect([...(await directory.store.readReplay('../1', 0, 1000))]).toEqual([...bytes]);
  });

  it('pages from the newest, past a room that ends meanwhile', async () => {
    const directory = await fresh();
    const records = [9, 10, 10, 200, 3000].map((createdAtMs, index) => room(`r-${index}`, { createdAtMs }));
    for (const record of records) await directory.writeRoom(record);
    const first = await directory.listRooms('live', { limit: 3 });
    await directory.writeRoom(ended(records[2]));
    const second = await directory.listRooms('live', { limit: 2, cursor: first.next! });
    expect([ids(first.rooms), ids(second.rooms), second.next]).toEqual([['r-4', 'r-3', 'r-2'], ['r-1', 'r-0'], null]);
  });

  it('finds the live rooms that nobody writes', async () => {
    const directory = await fresh();
    await directory.writeRoom(room('1'));
    await directory.writeRoom(ended(room('2')));
    expect(await directory.silentRooms(60_000, 10)).toEqual([]);
    await expect.poll(async () => ids(await directory.silentRooms(20, 10))).toEqual(['1']);
  });

  it('counts a room as silent only once its sleep is over', async () => {
    const directory = await fresh();
    await directory.writeRoom(room('for ever', { asleepUntilMs: Number.MAX_SAFE_INTEGER }));
    await directory.writeRoom(room('long', { asleepUntilMs: Date.now() + 600_000 }));
    await directory.writeRoom(room('short', { asleepUntilMs: Date.now() + 50 }));
    await expect.poll(async () => ids(await directory.silentRooms(0, 10))).toEqual(['short']);
    await directory.writeRoom(room('for ever', { revision: 1 }));
    await expect.poll(async () => ids(await directory.silentRooms(0, 10))).toContain('for ever');
  });

  it('prunes the oldest replays by size, counting those of running matches, and ended rooms by count and age', async () => {
    const directory = await fresh();
    await directory.writeRoom(room('live'), progress(0, '0123456789'));
    for (const hours of [4, 3, 2, 1]) {
      const record = ended(room(`${hours}`), { atMs: Date.now() - hours * 3600_000 });
      await directory.writeRoom(record, progress(0, '0123456789'));
    }
    const replays = () =>
      Promise.all(['live', '1', '2', '3'].map(async (id) => (await directory.store.readReplay(id, 0, 99)).length));

    await directory.prune({ ...keepAll, maxReplayBytes: 35 });
    expect([await replays(), await listed(directory, 'ended')]).toEqual([
      [10, 10, 10, 0],
      ['1', '2', '3', '4'],
    ]);
    await directory.prune({ ...keepAll, maxRooms: 3 });
    expect(await listed(directory, 'ended')).toEqual(['1', '2', '3']);
    await directory.prune({ ...keepAll, maxAgeMs: 1.5 * 3600_000 });
    expect([await replays(), await listed(directory, 'ended')]).toEqual([[10, 10, 0, 0], ['1']]);
    expect([await directory.room('2'), await directory.roomByCode('CODE2')]).toEqual([undefined, undefined]);
  });

  it('keeps half of the rooms and of the replays for each kind, however many of the other come', async () => {
    const directory = await fresh();
    const reasons = ['finished', 'crashed', 'finished', 'empty', 'closed', 'empty', 'empty', 'closed'];
    const end = (index, reason) =>
      directory.writeRoom(
        ended(room(`${index}`), { reason, atMs: Date.now() - 1000 * (99 - index) }),
        progress(0, '01'),
      );
    for (const [index, reason] of reasons.entries()) await end(index, reason);
    const withReplay = async () => {
      const kept = await listed(directory, 'ended');
      const replays = await Promise.all(kept.map((id) => directory.store.readReplay(id, 0, 9)));
      return kept.filter((_, index) => replays[index].length > 0);
    };

    await directory.prune({ ...keepAll, maxRooms: 6, maxReplayBytes: 8 });
    expect(await listed(directory, 'ended')).toEqual(['7', '6', '5', '2', '1', '0']);
    expect(await withReplay()).toEqual(['7', '6', '2', '1']);
    for (const index of [8, 9]) await end(index, 'finished');
    await directory.prune({ ...keepAll, maxRooms: 6, maxReplayBytes: 8 });
    expect(await listed(directory, 'ended')).toEqual(['9', '8', '7', '6', '5', '2']);
    expect(await withReplay()).toEqual(['9', '8', '7', '6']);
  });

  it('offers a result again until it is settled', async () => {
    const directory = await fresh();
    await directory.writeRoom(ended(room('quiet')));
    const record = ended(room('1'), { announce: true });
    await directory.writeRoom(record);
    expect(await directory.takeResults(10, 20)).toEqual([record]);
    await expect.poll(() => directory.takeResults(10, 60_000)).toEqual([record]);
    expect(await directory.takeResults(10, 0)).toEqual([]);

    const other = ended(room('2'), { announce: true });
    await directory.writeRoom(other);
    await directory.markDelivered('2');
    await directory.writeRoom(other);
    expect(await directory.takeResults(10, 0)).toEqual([]);
  });

  it('keeps an undelivered result past its room, under a bound of its own', async () => {
    const directory = await fresh();
    const records = [3, 2, 1].map((days) =>
      ended(room(`${days}`), { announce: true, atMs: Date.now() - days * 86_400_000 }),
    );
    for (const record of records) await directory.writeRoom(record, progress(0, 'replay'));
    expect(await directory.prune({ ...keepAll, maxAgeMs: 0, maxRooms: 0 })).toEqual([]);
    expect([await listed(directory, 'ended'), await directory.store.readReplay('1', 0, 9)]).toMatchObject([
      [],
      { length: 0 },
    ]);
    expect(await directory.prune({ ...keepAll, maxOverdueResults: 2 })).toEqual([records[0]]);
    expect(await directory.store.usage()).toMatchObject({ undelivered: 2, lists: { overdue: { count: 2 } } });

    expect(ids(await directory.takeResults(10, 0)).sort()).toEqual(['1', '2']);
    expect(await directory.takeResults(10, 0)).toEqual([]);
    expect([await directory.scheduleResult('2'), await directory.scheduleResult('3')]).toEqual([true, false]);
    expect((await directory.undeliveredResults(10)).map(({ record }) => record.id)).toEqual(['2', '1']);
    expect(await directory.takeResults(10, 0)).toEqual([records[1]]);
    await directory.markDelivered('2');
    expect([await directory.room('2'), (await directory.store.usage()).undelivered]).toEqual([undefined, 1]);
  });

  it('lets one of many set a key, until it expires', async () => {
    const directory = await fresh();
    const held = await Promise.all(
      ['a', 'b', 'c'].map((value) => directory.store.compareAndSet('key', undefined, value)),
    );
    expect(held).toEqual(['a', 'a', 'a']);
    expect(await directory.store.compareAndSet('absent', 'a', 'b')).toBeUndefined();
    expect(await directory.store.compareAndSet('key', 'a', 'd', 20)).toBe('d');
    await expect.poll(() => directory.store.get('key')).toBeUndefined();
  });
}

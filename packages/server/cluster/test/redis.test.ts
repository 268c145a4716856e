import { inspect } from 'node:util';
import { Redis } from 'ioredis';
import { expect, it, onTestFinished, vi } from 'vitest';
import { DirectoryError } from '#server/cluster';
import { describeWith } from '../../../../test/support/programs.js';
import { freeTcpPort } from '../../../../test/support/ports.js';
import { startRedis, startReplicated } from '../../../../test/support/redis.js';
import { ended, keepAll, lease, log, open, progress, room } from './support.js';

describeWith('redis-server', 'Redis in trouble', (program) => {
  async function start(...flags: string[]) {
    const redis = await startRedis(program, ...flags);
    onTestFinished(redis.stop);
    return redis;
  }

  it('fails calls while it is silent, and is unsettled for a lease once it is back empty', async () => {
    const redis = await start();
    const directory = await open({ redisUrl: redis.url });
    const watcher = { changed: vi.fn(), interrupted: vi.fn() };
    await directory.store.watch(watcher);
    await directory.renewLease(lease('a'));

    redis.freeze();
    const failure = await directory.renewLease(lease('a')).catch((error) => error);
    expect(failure).toBeInstanceOf(DirectoryError);
    expect(inspect(failure, { depth: 9 })).not.toContain('hush');

    await redis.restart();
    await expect.poll(() => directory.hosts()).toEqual([]);
    expect(await directory.isSettled()).toBe(false);
    expect(await directory.renewLease(lease('a'))).toBe(false);
    await expect.poll(() => watcher.interrupted).toHaveBeenCalled();
    await directory.writeRoom(room('1'));
    await expect.poll(() => watcher.changed).toHaveBeenCalledWith(room('1'));

    await expect.poll(() => directory.hosts()).toEqual([{ ...lease('a'), live: false }]);
    expect(await directory.isSettled()).toBe(true);
    expect(await directory.renewLease(lease('a'))).toBe(false);
  });

  function clientOf(url: string) {
    const client = new Redis(url).on('error', () => {});
    onTestFinished(() => client.disconnect());
    return client;
  }

  it('tells a host that writes may be lost when it restarts from a dump, though the lease is still live', async () => {
    const redis = await start();
    const [directory, client] = [await open({ redisUrl: redis.url }), clientOf(redis.url)];
    await directory.renewLease(lease('b'));
    await client.zadd('roomkeep:leases', Date.now() + 600_000, 'b');
    await client.set('roomkeep:born', 0);
    await client.save();
    expect(await directory.isSettled()).toBe(true);

    await redis.restart();
    await expect.poll(() => directory.hosts()).toMatchObject([{ live: true }]);
    expect(await directory.isSettled()).toBe(false);
    await expect(log(directory, 'b', [[room('1'), 'frames']])).rejects.toThrow(/may have lost/);
    expect([await directory.renewLease(lease('b')), await directory.renewLease(lease('b'))]).toEqual([false, true]);
  });

  it('at its maxmemory keeps leases, takes ends, and gives up old replays for room', async () => {
    const { url } = await start();
    const [directory, client] = [await open({ redisUrl: url }), clientOf(url)];
    const part = 'x'.repeat(100_000);
    for (const id of ['1', '2', '3', '4']) {
      for (let index = 0; index < 13; index++) await directory.writeRoom(room(id), progress(index * part.length, part));
      if (id !== '4') await directory.writeRoom(ended(room(id), { atMs: Date.now() + Number(id) }));
    }
    expect(await client.memory('USAGE', 'roomkeep:replay:1')).toBeLessThan(1.25 * 13 * part.length);
    expect((await directory.store.usage()).replayBytes).toEqual({
      abandoned: 0,
      concluded: 3_900_000,
      running: 1_300_000,
    });
    await directory.writeRoom(room('5'));

    await client.config('SET', 'maxmemory', Number(/used_memory:(\d+)/.exec(await client.info())![1]) - 500_000);
    await expect(directory.writeRoom(room('4'), progress(0, '', 'checkpoint'))).rejects.toThrow(/OOM/);
    await expect(directory.claimRoom(room('6'))).rejects.toThrow(/OOM/);
    await directory.renewLease(lease('b'));
    expect(await directory.hosts()).toMatchObject([{ live: true }]);
    expect(await directory.writeRoom(ended(room('5')))).toBe('written');

    await directory.prune(keepAll);
    const kept = ['1', '3', '4'].map(async (id) => (await directory.store.readReplay(id, 0, 1)).length);
    expect(await Promise.all(kept)).toEqual([0, 1, 1]);
    expect(await directory.writeRoom(room('4'), progress(0, '', 'checkpoint'))).toBe('written');
  });

  it('counts an end as stored, and offers its result, only once a replica has it', async () => {
    const { primary, replicas, stop } = await startReplicated(program, 1);
    onTestFinished(stop);
    const [directory, replica] = [await open({ redisUrl: primary.url }), replicas[0]];
    await expect(open({ redisUrl: replica.url })).rejects.toThrow(/it is a replica/);

    replica.freeze();
    const record = ended(room('1'), { announce: true });
    expect(await directory.writeRoom(room('1'), progress(0, '', 'checkpoint'))).toBe('written');
    for (let attempt = 0; attempt < 2; attempt++)
      await expect(directory.writeRoom(record)).rejects.toThrow(/no replica/);
    await expect(directory.takeResults(10, 0)).rejects.toThrow(/no replica/);
    replica.thaw();
    await expect.poll(() => directory.writeRoom(record)).toBe('written');
    await expect.poll(() => directory.takeResults(10, 0)).toEqual([record]);
  });

  it.each([
    ['an evicting policy', ['--maxmemory-policy', 'allkeys-lru'], /allkeys-lru, would evict rooms/],
    ['an ACL without channels', ['--user', 'default', 'on', 'nopass', '~*', 'resetchannels', '+@all'], /&roomkeep:\*/],
    ['Redis Cluster', ['--cluster-enabled', 'yes', '--bind', '127.0.0.1'], /a Redis Cluster/],
  ])('names %s at the start', async (_, flags, message) => {
    const ports = flags[0] === '--cluster-enabled' ? ['--cluster-port', `${await freeTcpPort()}`] : [];
    await expect(open({ redisUrl: (await start(...flags, ...ports)).url })).rejects.toThrow(message);
  });

  it('works with the ACL rules that it asks for', async () => {
    const rules = '~roomkeep:* resetchannels &roomkeep:* +@all -@dangerous +info'.split(' ');
    const directory = await open({ redisUrl: (await start('--user', 'default', 'on', 'nopass', ...rules)).url });
    await directory.store.watch({ changed() {}, interrupted() {} });
    await directory.renewLease(lease('b'));
    expect(await directory.writeRoom(ended(room('1')), progress(0, 'replay'))).toBe('written');
    await directory.prune({ ...keepAll, maxRooms: 0 });
  });

  it('takes a password, and names a wrong one without quoting it', async () => {
    const { url } = await start('--requirepass', 'right');
    expect(await (await open({ redisUrl: `${url}?password=right` })).hosts()).toEqual([]);
    for (const redisUrl of [url, `${url}?password=hush`]) {
      const { message } = await open({ redisUrl }).catch((error) => error);
      expect(message).toMatch(/^Cannot use Redis at .*(WRONGPASS|NOAUTH)/);
      expect(message).not.toContain('hush');
    }
  });
});

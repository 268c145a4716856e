import { inspect } from 'node:util';
import { expect, it, onTestFinished, vi } from 'vitest';
import { DirectoryError } from '#server/cluster';
import { describeWith } from '../../../../test/support/programs.js';
import { startRedis } from '../../../../test/support/redis.js';
import { lease, open, room } from './support.js';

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
    await directory.watch(watcher);
    await directory.renewLease(lease('a'));

    redis.freeze();
    const failure = await directory.renewLease(lease('a')).catch((error) => error);
    expect(failure).toBeInstanceOf(DirectoryError);
    expect(inspect(failure, { depth: 9 })).not.toContain('hush');

    await redis.restartEmpty();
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

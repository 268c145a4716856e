import { Redis } from 'ioredis';
import { expect, it, onTestFinished } from 'vitest';
import { describeWith } from '../../../../test/support/programs.js';
import { startRedis } from '../../../../test/support/redis.js';
import { lease, open } from './support.js';

describeWith('redis-server', 'the leases of a large cluster', (program) => {
  async function clusterOf(count: number) {
    const redis = await startRedis(program);
    onTestFinished(redis.stop);
    const [writer, reader] = [await open({ redisUrl: redis.url }), await open({ redisUrl: redis.url })];
    const client = new Redis(redis.url);
    onTestFinished(() => client.disconnect());
    const ids = Array.from({ length: count }, (_, index) => `host-${1000 + index}`);
    const renew = (some: string[], more = {}) =>
      Promise.all(some.map((id) => writer.renewLease({ ...lease(id), ...more })));
    await renew(ids);
    expect(await reader.hosts()).toHaveLength(count);
    const find = async (id: string) => (await reader.hosts()).find((host) => host.id === id);
    return { writer, reader, client, ids, renew, find };
  }

  it('cost a node as much to read at 400 hosts as at 20', async () => {
    async function bytesOfRead(count: number) {
      const { reader, client, ids, renew } = await clusterOf(count);
      await renew(ids, { rooms: 7 });
      await reader.hosts();
      await client.config('RESETSTAT');
      await reader.hosts();
      return Number(/total_net_output_bytes:(\d+)/.exec(await client.info('stats'))![1]);
    }
    expect(await bytesOfRead(400)).toBeLessThan(1.1 * (await bytesOfRead(20)));
  });

  it('show at the next read a host that came, drains, lapsed, came back or went', async () => {
    const { writer, client, ids, renew, find } = await clusterOf(200);
    await renew(['new']);
    expect(await find('new')).toMatchObject({ live: true });
    await renew([ids[0]], { draining: true });
    expect(await find(ids[0])).toMatchObject({ draining: true });

    const [seconds, microseconds] = (await client.time()).map(Number);
    await client.zadd('roomkeep:leases', 1000 * seconds + Math.floor(microseconds / 1000), ids[1]);
    expect(await find(ids[1])).toMatchObject({ live: false });
    await renew([ids[1]]);
    expect(await find(ids[1])).toMatchObject({ live: true });
    await writer.store.removeHost(ids[2]);
    expect(await find(ids[2])).toBeUndefined();
  });

  it("bring every host's load in time, and are read anew once the keys are flushed", async () => {
    const { reader, client, ids, renew } = await clusterOf(30);
    await renew(ids, { rooms: 7 });
    await expect.poll(async () => (await reader.hosts()).every(({ rooms }) => rooms === 7), { interval: 1 }).toBe(true);
    await client.flushall();
    await renew([ids[0]]);
    expect(await reader.hosts()).toMatchObject([{ id: ids[0] }]);
  });
});

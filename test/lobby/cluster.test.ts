import { pino } from 'pino';
import { connect } from 'roomkeep/client';
import { expect, it, onTestFinished } from 'vitest';
import { openDirectory } from '#server/cluster';
import { describeWith } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { scaled } from '../support/scale.js';
import { spawnServer } from '../support/server.js';
import { admin, create, join, OPTIONS, times } from './support.js';

describeWith('redis-server', 'lobbies in a cluster', (program) => {
  async function startCluster(...roles) {
    const redis = await startRedis(program);
    onTestFinished(redis.stop);
    const nodes = await times(roles.length, async (n) => {
      const node = await spawnServer({ ...OPTIONS, redis: redis.url, role: roles[n] });
      onTestFinished(node.stop);
      return node;
    });
    const hostCount = roles.filter((role) => role !== 'lobby').length;
    for (const lobby of nodes.filter((_, n) => roles[n] !== 'host')) {
      await expect.poll(async () => (await lobby.get('/api/admin/hosts', admin)).body.hosts).toHaveLength(hostCount);
    }
    return { redis, nodes };
  }

  it('100 quick joins at once, through two lobbies, fill 25 rooms', async () => {
    const { nodes } = await startCluster('lobby', 'lobby', 'host', 'host');
    const answers = await times(100, (n) => nodes[n % 2].post('/api/quick-join', { game: 'quad', name: `P${n}` }));
    expect(answers.filter(({ status }) => status !== 200)).toEqual([]);
    expect(answers[0].body.udp).toBe(null);
    for (const lobby of nodes.slice(0, 2)) {
      const sizes = async () => (await lobby.get('/api/rooms')).body.rooms.map(({ players }) => players);
      await expect.poll(sizes).toEqual(Array(25).fill(4));
    }
    for (const host of nodes.slice(2)) {
      expect(await host.metric('roomkeep_rooms')).toBeGreaterThan(0);
      expect((await host.get('/api/rooms')).status).toBe(404);
    }

    const connection = await connect(nodes[1].url).enter(answers[0].body);
    onTestFinished(() => connection.leave());
    await expect.poll(() => connection.state().tick).toBeGreaterThan(0);
    expect(connection.stats.transport).toBe('ws');
  });

  it('with 2,000 rooms listed and 200 watching, answers are paged, memory is flat and joins ask the list nothing', async () => {
    const {
      redis,
      nodes: [lobby],
    } = await startCluster('all');
    const real = await create(lobby, { name: 'Real' });
    const directory = await openDirectory({ dataDir: '', redisUrl: redis.url, log: pino({ level: 'silent' }) });
    onTestFinished(() => directory.close());
    const template = await directory.room(real.room.id);
    const write = (n, revision) => {
      const settings = { ...template.settings, name: `Listed ${revision}` };
      const createdAtMs = template.createdAtMs + n + 1;
      return directory.writeRoom({ ...template, id: `listed${n}`, code: `L${n}`, createdAtMs, settings, revision });
    };
    for (let n = 0; n < 2000; n += 50) await times(50, (offset) => write(n + offset, 0));

    async function listAll() {
      const ids = new Set();
      for (let cursor = ''; cursor !== null;) {
        const { rooms, next } = (await lobby.get(`/api/rooms?limit=200&cursor=${cursor}`)).body;
        for (const { id } of rooms) ids.add(id);
        cursor = next;
      }
      return ids.size;
    }
    await expect.poll(listAll).toBe(2001);
    expect((await lobby.get('/api/rooms')).body.rooms).toHaveLength(50);

    const newest = [];
    for (let n = 0; n < 200; n++) {
      onTestFinished(connect(lobby.url).watch({ limit: 20 + (n % 20) }, ({ rooms }) => (newest[n] = rooms[0].name)));
    }
    const memory = [];
    const rounds = scaled(9, 600);
    for (let revision = 1; revision <= rounds; revision++) {
      await times(40, (n) => write(1999 - n, revision));
      await expect.poll(() => newest).toEqual(Array(200).fill(`Listed ${revision}`));
      await lobby.post(`${real.path}/leave`, undefined, await join(lobby, real));
      memory.push(await lobby.metric('process_resident_memory_bytes'));
    }
    const peak = (third) => Math.max(...memory.slice((third * rounds) / 3, ((third + 1) * rounds) / 3));
    expect(peak(2)).toBeLessThan(1.1 * peak(1));

    redis.freeze();
    await join(lobby, real);
    redis.thaw();
  });
});

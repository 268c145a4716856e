// Redis loses its primary, or its latest writes, while matches are played.
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer, type AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { Redis } from 'ioredis';
import { it, type TestContext } from 'vitest';
import { startCluster, startMatch, startNodes } from '../support/cluster.js';
import { describeWith } from '../support/programs.js';
import { startReplicated, startSentinels } from '../support/redis.js';
import { ADMIN_TOKEN, runCommand } from '../support/server.js';

async function listen(test: TestContext, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  test.onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

async function startWebhook(test: TestContext) {
  const webhook = { status: 200, taken: [] as [string, string][] };
  const server = createHttpServer(async (request, response) => {
    const { data } = await json(request);
    if (webhook.status === 200) webhook.taken.push([data.id, data.endReason]);
    response.writeHead(webhook.status).end();
  });
  const webhookUrl = `http://127.0.0.1:${await listen(test, server)}`;
  return { webhook, settings: { webhookUrl, webhookSecret: Buffer.alloc(32).toString('base64'), lobbyHere: true } };
}

/** One match ends during the change. The other outlives it, and then its host, so the new primary must have all of it. */
async function playThrough(
  test: TestContext,
  url: string,
  changePrimary: () => Promise<unknown>,
  changeOver = async () => {},
) {
  const { webhook, settings } = await startWebhook(test);
  const { lobby, hosts, games, dataDir, addHost, hostsAre } = await startNodes(test, url, 1, settings);
  const [ending, lasting] = await Promise.all(games.map((folder) => startMatch(test, lobby.url, folder)));
  await changePrimary();
  await ending.finish(dataDir);
  test.expect(lasting.takeBreaks().secondsBack).toBe(0);

  await changeOver();
  await addHost();
  await hostsAre(2);
  // What a host plays while it cannot save is lost with it.
  const newsOfSaving = new RegExp(`${lasting.room.id}.*(Cannot save|being saved again)`, 'g');
  await test.expect.poll(() => hosts[0].output().match(newsOfSaving)?.at(-1) ?? '').not.toContain('Cannot save');
  await lasting.isPlaying();
  await hosts[0].kill();
  await lasting.finish(dataDir);
  test.expect(lasting.takeBreaks().secondsBack).toBeLessThanOrEqual(1);
  const results = [ending, lasting].map(({ room }) => `${room.id},finished`);
  await test.expect.poll(() => new Set(webhook.taken.map(String))).toEqual(new Set(results));
}

describeWith('redis-server', 'matches and results', (program) => {
  it.concurrent('outlive an election by Sentinels', async (test) => {
    const { primary, stop } = await startReplicated(program, 2);
    test.onTestFinished(stop);
    const sentinels = await startSentinels(program, primary.port, 2);
    test.onTestFinished(sentinels.stop);
    const { stderr } = await runCommand(['token', '--redis', `redis://127.0.0.1:${sentinels.ports[0]}`]);
    test.expect(stderr).toContain('it is a Sentinel');
    await playThrough(test, sentinels.url, primary.stop, sentinels.electionOver);
  });

  it.concurrent('outlive a change of primary behind one address, which loses its last writes', async (test) => {
    const { primary, replicas, stop } = await startReplicated(program, 1);
    test.onTestFinished(stop);
    let target = primary.port;
    const proxy = createServer((socket) => void pipeline(socket, connect(target, '127.0.0.1'), socket).catch(() => {}));
    await playThrough(test, `redis://127.0.0.1:${await listen(test, proxy)}`, async () => {
      await replicas[0].client.replicaof('NO', 'ONE');
      const offset = async () => Number(/master_repl_offset:(\d+)/.exec(await primary.client.info('replication'))![1]);
      const promotedAt = await offset();
      await test.expect.poll(offset).toBeGreaterThan(promotedAt + 10_000);
      target = replicas[0].port;
      // Its connections stay open, and only its answers tell that it is no longer the primary.
      await primary.client.replicaof('127.0.0.1', target);
    });
  });

  it.concurrent('are restored from a backup, and nothing ends twice', async (test) => {
    const { webhook, settings } = await startWebhook(test);
    const cluster = await startCluster(test, program, 1, { ...settings, rejoinTimeout: 1 });
    const { lobby, redis, hosts, games, dataDir, addHost } = cluster;
    const start = () => startMatch(test, lobby.url, games[0]);
    const [before, after, running] = await Promise.all([start(), start(), start()]);
    await before.finish(dataDir);
    const client = new Redis(redis.url);
    await client.save().finally(() => client.disconnect());

    // After a deploy, no host remembers the match that ended since the backup.
    await after.finish(dataDir);
    await test.expect.poll(() => webhook.taken.map(([id]) => id)).toContain(after.room.id);
    const next = await addHost();
    await hosts[0].kill('SIGTERM');
    await running.isPlaying();
    await redis.restart();
    const recovered = await runCommand(['recover', '--redis', redis.url, '--json']);
    test.expect(JSON.parse(recovered.stdout)).toEqual({ forgotten: 1, asleep: 0 });

    const fresh = await cluster.addLobby();
    const { token } = after.players[0].connection.seat;
    test.expect((await fresh.post(`/api/rooms/${after.room.id}/rejoin`, undefined, { token })).status).toBe(404);
    test.expect((await fresh.get(`/api/rooms/${before.room.id}`)).body).toEqual(await before.now());
    test.expect((await fresh.get(`/api/rooms/${before.room.id}/replay`)).status).toBe(200);
    running.players[0].connection.command('finish');
    await test.expect.poll(() => webhook.taken).toContainEqual([running.room.id, 'finished']);
    test.expect(await next.metric('roomkeep_rooms_ended_total')).toBe(1);
    test.expect(webhook.taken.filter(([, reason]) => reason !== 'finished')).toEqual([]);
  });

  it.concurrent(
    'wait for the webhook longer than their rooms are kept, and can be listed and retried',
    async (test) => {
      const { webhook, settings } = await startWebhook(test);
      const { lobby, admin, addHost } = await startCluster(test, program, 1, settings);
      const deliveries = (...args: string[]) =>
        runCommand(['deliveries', ...args, '--url', lobby.url, '--admin-token', ADMIN_TOKEN]);
      webhook.status = 503;
      const { room } = (await lobby.post('/api/rooms', { game: 'tally' })).body;
      await lobby.post(`/api/admin/rooms/${room.id}/close`, undefined, admin);
      const pruner = await addHost({ keepDays: 0 });
      await test.expect.poll(() => pruner.metric('roomkeep_results_overdue')).toBe(1);
      test.expect((await lobby.get('/api/results')).body.rooms).toEqual([]);
      test.expect((await deliveries()).stdout).toMatch(new RegExp(`${room.id} +tally`));
      test.expect((await deliveries('--retry', 'other')).stderr).toContain('No result of a room "other"');
      test.expect((await deliveries('--retry', room.id)).stdout).toContain('now: 1');

      webhook.status = 200;
      await deliveries('--retry');
      await test.expect.poll(async () => (await lobby.get('/api/admin/deliveries', admin)).body.total).toBe(0);
      test.expect(webhook.taken).toContainEqual([room.id, 'closed']);
    },
  );
});

// The example Realm on real processes: its database and its world agree to the item, whatever happens to the servers.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { connect, playWithBot } from 'roomkeep/client';
import { expect, it } from 'vitest';
import { realmHooks, WORLD_KEY } from '../../examples/realm/back-end/hooks.js';
import { Inventories } from '../../examples/realm/back-end/inventories.js';
import bot from '../../examples/realm/bot.js';
import { KINDS } from '../../examples/realm/rules.js';
import { httpServer } from '../lobby/support.js';
import { spawnNode, tempFolder } from '../support/cluster.js';
import { describeWith } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { fromRoot, startTestServer } from '../support/server.js';

/** The same game with one more field. */
function nextVersion(test) {
  const folder = join(tempFolder(test), 'realm');
  cpSync(fromRoot('examples/realm/rules.ts'), join(folder, 'rules.ts'));
  const source = readFileSync(join(folder, 'rules.ts'), 'utf8');
  writeFileSync(join(folder, 'rules.ts'), source.replace('player: { bag }', 'player: { level: int(0, 99), bag }'));
  return folder;
}

describeWith('redis-server', 'Realm', (redisProgram) => {
  it('keeps every item through a kill, a webhook that is down, a drain and a change of schema', async (test) => {
    const [redis, inventories] = await Promise.all([startRedis(redisProgram), Inventories.open()]);
    test.onTestFinished(redis.stop);
    const hooks = realmHooks(inventories);
    const webhook = { isDown: false, taken: 0, refused: 0 };
    const webhookUrl = await httpServer(async (request, response) => {
      const { type, data } = await json(request);
      // While it is down, it records a report and then fails to say so.
      if (type === 'room.report') await hooks.onReport(data);
      webhook[webhook.isDown ? 'refused' : 'taken']++;
      response.writeHead(webhook.isDown ? 500 : 204).end();
    });

    const shared = { games: [fromRoot('examples/realm')], redis: redis.url, dataDir: tempFolder(test), webrtc: false };
    const webhookSecret = btoa('s'.repeat(32));
    const addHost = (more) =>
      spawnNode(test, { ...shared, role: 'host', publicHost: '127.0.0.1', webhookUrl, webhookSecret, ...more });
    const [lobby, ...hosts] = await Promise.all([
      startTestServer({ ...shared, role: 'lobby', rateLimit: false, hooks }),
      addHost(),
      addHost(),
    ]);
    test.onTestFinished(lobby.stop);
    await expect.poll(() => lobby.metric('roomkeep_hosts', { state: 'live' })).toBe(2);

    async function enter(auth, plays = true) {
      let connection;
      const join = () => connect(lobby.url, { auth }).quickJoin('realm', { name: auth, key: WORLD_KEY });
      await expect.poll(async () => (connection = await join())).toBeDefined();
      test.onTestFinished(() => connection.leave());
      if (plays) playWithBot(connection, bot);
      return connection;
    }
    async function playOn() {
      const { taken } = webhook;
      await expect.poll(() => webhook.taken).toBeGreaterThan(taken + 5);
    }
    const names = ['ann', 'bo', 'cy'];
    const players = await Promise.all(names.map((name) => enter(name)));
    const { id } = players[0].seat.room;
    const owner = async () => {
      const { host } = await connect(lobby.url).room(id, players[1].seat);
      return hosts.find(({ hostId }) => hostId === host);
    };
    const buy = (order) => lobby.rooms.send(id, 'deliver', { to: players[1].seat.memberId, kind: 2 }, { id: order });
    await playOn();
    await buy('order 1');

    await (await owner()).kill();
    await buy('order 1');
    await playOn();

    webhook.isDown = true;
    await expect.poll(() => webhook.refused).toBeGreaterThan(2);
    await players[0].leave();
    hosts.push(await addHost({ games: [nextVersion(test)] }));
    const draining = await owner();
    await draining.kill('SIGTERM');
    webhook.isDown = false;
    // Their clients know only the old schema, so they come in again, as a page does by reloading.
    await Promise.all(players.map((player) => player.leave()));
    const returned = await Promise.all(names.map((name) => enter(name)));
    await playOn();
    await Promise.all(returned.map((player) => player.leave()));

    // Standing still, they may yet be handed an item that grows under them.
    const [watcher] = await Promise.all(names.map((name) => enter(name, false)));
    expect(watcher.seat.room.id).toBe(id);
    const tally = async () => {
      const bags = await Promise.all(names.map((token) => inventories.bagOf(hooks.authenticate({ token }).identity)));
      const { match, players: rows, entities } = watcher.state();
      const stored = bags.map((bag) => KINDS.map((kind) => bag[kind] ?? 0));
      const carried = names.map((name) => rows.find((row) => row.name === name)?.bag);
      const lying = entities.filter(({ components }) => components.Item).length;
      const unaccounted = match.made - lying - stored.flat().reduce((sum, count) => sum + count);
      return { agree: String(stored) === String(carried), unaccounted, level: rows[0]?.level };
    };
    await expect.poll(tally).toEqual({ agree: true, unaccounted: 0, level: 0 });
    await inventories.close();
  });
});

// What a stranger can read, and what lies on the disk.
import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { connect } from 'roomkeep/client';
import { expect, it } from 'vitest';
import { openDirectory } from '#server/cluster';
import { admin, gameFolders, serverForTest } from './lobby/support.js';
import { spawnNode, tempFolder } from './support/cluster.js';
import { describeWith } from './support/programs.js';
import { startRedis } from './support/redis.js';
import { ADMIN_TOKEN } from './support/server.js';

/** Plays a public match to its end. Returns its secrets, and all that could be read meanwhile without them. */
async function play(server) {
  const lobby = connect(server.url);
  const password = 'open sesame';
  const { room, code, creatorKey } = await lobby.create({ game: 'quad', password });
  const player = await lobby.join(room.id, { name: 'Ada', password, transport: 'ws' });
  const path = `/api/rooms/${room.id}`;
  const shown: string[] = [];
  async function read(...paths: string[]) {
    for (const each of paths) {
      const { status, text } = await server.get(each, each.includes('admin') ? admin : {});
      expect([each, status]).toEqual([each, 200]);
      shown.push(text);
    }
  }
  await read('/api/rooms', path, `${path}/stats`, '/metrics', '/metrics/hosts', '/api/admin/rooms', '/api/admin/hosts');
  player.command('win');
  await expect.poll(() => lobby.room(room.id)).toMatchObject({ endReason: 'finished' });
  await read('/api/results', path, `/api/admin/rooms/${room.id}/replay`, `/api/admin/rooms/${room.id}`);
  const { token, ticket } = player.seat;
  return { room, code, shown: shown.join(), secrets: [password, creatorKey, token, ticket, ADMIN_TOKEN] };
}

it('keeps every file of the data folder private, and no seat or password in any', async (test) => {
  const dataDir = join(tempFolder(test), 'new data');
  const server = await serverForTest({ dataDir, checkGames: true });
  const { secrets } = await play(server);
  await server.close();

  const paths = ['', ...readdirSync(dataDir, { recursive: true })].map((path) => join(dataDir, path));
  expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  const stored = paths.flatMap((path) => (statSync(path).isFile() ? readFileSync(path, 'latin1') : [])).join();
  expect(stored).toContain('Ada');
  expect(secrets.filter((secret) => stored.includes(secret))).toEqual([]);
});

it("serves no hidden file among a game's assets, and no path of the server in its module", async (test) => {
  const folder = join(tempFolder(test), '.cache/quad');
  cpSync(gameFolders('quad')[0], folder, { recursive: true });
  mkdirSync(join(folder, 'assets/.git'));
  const files = { '.env': 404, '.git/config': 404, 'shown.txt': 200 };
  for (const file in files) writeFileSync(join(folder, 'assets', file), 'text');
  const server = await serverForTest({ games: [folder] });
  for (const file in files) expect((await server.get(`/games/quad/assets/${file}`)).status, file).toBe(files[file]);

  const { build } = (await server.get('/api/games/quad')).body;
  const { text } = await server.get(`/games/quad/builds/${build}.js`);
  expect(text).toContain('maxEntities');
  for (const leak of [folder, process.cwd(), 'sourceMappingURL', 'Four seats']) expect(text).not.toContain(leak);
});

describeWith('redis-server', 'a node of a cluster', (redisProgram) => {
  it('shows no secret in a log, a metric, a listing or a replay, and no internal route', async (test) => {
    const redis = await startRedis(redisProgram);
    test.onTestFinished(redis.stop);
    const server = await spawnNode(test, { games: gameFolders('quad'), redis: redis.url, logLevel: 'trace' });
    const { room, code, shown, secrets } = await play(server);

    const directory = await openDirectory({ dataDir: '', redisUrl: redis.url, log: pino({ level: 'silent' }) });
    test.onTestFinished(() => directory.close());
    const [{ secret: hostSecret }] = await directory.hosts();
    const { creatorKeyHash, settings, members } = await directory.room(room.id);
    secrets.push(code, hostSecret, creatorKeyHash, settings.passwordHash, members[0].tokens[0].hash);
    expect(secrets.filter((secret) => (shown + server.output()).includes(secret))).toEqual([]);

    const drain = (secret) => server.post('/internal/drain', {}, { headers: { 'roomkeep-host-secret': secret } });
    for (const secret of ['', 'undefined', ADMIN_TOKEN]) expect((await drain(secret)).code).toBe('not_found');
    expect((await server.get('/openapi.json')).text).not.toContain('/internal');
    expect((await drain(hostSecret)).status).toBe(200);
  });
});

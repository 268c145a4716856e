// What the released commit stored must open in every later one. See frozen/README.md.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Redis } from 'ioredis';
import { connect } from 'roomkeep/client';
import { describe, it, type TestContext } from 'vitest';
import { buildGame } from '#server/builds';
import { tempFolder, verify } from '../support/cluster.js';
import { describeWith } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { fromRoot, startTestServer } from '../support/server.js';

const frozen = (name: string) => fromRoot(`test/durability/frozen/${name}`);
const bytesOf = (base64: string) => Buffer.from(base64, 'base64');

/** Redis's own times are moved to today, so that no lease or delivery lies in the future on any machine. */
async function loadRedis(url: string, { keys, dumpedAtMs }) {
  const redis = new Redis(url);
  const shiftMs = Date.now() - dumpedAtMs;
  for (const [key, { string, hash = {}, zset = {} }] of Object.entries<Record<string, never>>(keys)) {
    if (string) await redis.set(key, key === 'roomkeep:born' ? Number(bytesOf(string)) + shiftMs : bytesOf(string));
    for (const [field, value] of Object.entries<string>(hash)) await redis.hset(key, field, bytesOf(value));
    for (const [member, score] of Object.entries<number>(zset)) await redis.zadd(key, score && score + shiftMs, member);
  }
  redis.disconnect();
}

async function opensWhole(test: TestContext, name: string, redisProgram?: string, edit = (source: string) => source) {
  const { expect } = test;
  const fixture = JSON.parse(readFileSync(frozen(name), 'utf8'));
  const { rooms } = fixture;
  const dataDir = tempFolder(test);
  for (const [path, content] of Object.entries<string>(fixture.files)) {
    mkdirSync(dirname(join(dataDir, path)), { recursive: true });
    writeFileSync(join(dataDir, path), bytesOf(content));
  }
  const redis = redisProgram ? await startRedis(redisProgram) : undefined;
  if (redis) {
    test.onTestFinished(redis.stop);
    await loadRedis(redis.url, fixture);
  }
  const relics = join(tempFolder(test), 'relics');
  mkdirSync(relics);
  writeFileSync(join(relics, 'rules.ts'), edit(readFileSync(frozen('relics/rules.ts'), 'utf8')));
  const delivered = new Map();
  const server = await startTestServer({
    webrtc: false,
    games: [relics, frozen('relics-lockstep')],
    dataDir,
    redis: redis?.url,
    keepDays: 36_500,
    adminToken: undefined,
    rateLimit: false,
    hooks: {
      authenticate: ({ token }) => (token ? { identity: token } : {}),
      onResult: (room) => void delivered.set(room.id, room),
    },
  });
  test.onTestFinished(server.stop);
  const lobby = connect(server.url);

  async function expectVerified(id: string, token: string) {
    const { room, bytes } = await lobby.replay(id, { token });
    const verdict = await verify(bytes, dataDir);
    expect(verdict, verdict.message).toMatchObject({ ok: true });
    if (room.result) expect(room.result.match).toEqual(verdict.result!.match);
    return verdict;
  }

  async function staysEnded({ id, tokens: [token], room: then, replay }) {
    const { endReason, endedAt, result, departed, members } = then;
    const room = await lobby.room(id, { token });
    expect(room).toMatchObject({ endReason, endedAt, departed, members: members.map(({ name }) => ({ name })) });
    expect(room.result?.match).toEqual(result?.match);
    expect(room.result?.players.map(({ name, points }) => [name, points])).toEqual(
      result?.players.map(({ name, points }) => [name, points]),
    );
    const verdict = await expectVerified(id, token);
    expect(await verify(bytesOf(replay), dataDir)).toMatchObject({ ok: true, matchingHashes: verdict.matchingHashes });
  }

  async function rejoin(id: string, token: string, folder: string) {
    const seat = { room: { id }, token };
    // The old host's lease has yet to lapse.
    await expect.poll(() => lobby.renew(seat)).toBeDefined();
    const connection = await lobby.rejoin(seat, { game: (await buildGame(folder)).game });
    test.onTestFinished(() => void connection.leave());
    return connection;
  }

  async function finish(connection, id: string) {
    connection.command('finish');
    await expect.poll(() => delivered.get(id)?.endReason).toBe('finished');
    await expectVerified(id, connection.seat.token);
    return delivered.get(id).result;
  }

  async function goesOn({ id, tokens, points }, folder: string) {
    const [ada, bo] = [await rejoin(id, tokens[0], folder), await rejoin(id, tokens[1], folder)];
    const scores = () => ada.state().players.map((row) => row.points);
    await expect.poll(scores).toEqual(points);
    ada.command('score');
    await expect.poll(() => scores()[0]).toBeGreaterThan(points[0]);
    await bo.leave();
    await expect.poll(() => ada.state().match.leaves).toBe(2);
    // The match began when a leaver kept what they owned, and the references to them.
    expect(await finish(ada, id)).toMatchObject({
      match: { leaves: 2, owned: 3, lastLeaver: 2 },
      players: [{ name: 'Ada', identity: 'ada@example.com' }],
    });
  }

  async function stillWaits({ id, code, creatorKey, tokens, kickedToken }) {
    const ada = await rejoin(id, tokens[0], relics);
    expect(await lobby.find(code)).toMatchObject({ id, state: 'waiting', members: [{ name: 'Ada', creator: true }] });
    const join = (auth: string, password: string) =>
      connect(server.url, { auth }).reserve(id, { name: 'X', code, password });
    await expect(lobby.renew({ room: { id }, token: kickedToken })).rejects.toMatchObject({ code: 'kicked' });
    await expect(join('eve@example.com', 'open sesame')).rejects.toMatchObject({ code: 'kicked' });
    await expect(join('flo@example.com', 'wrong')).rejects.toMatchObject({ status: 403 });
    await lobby.leave(await join('flo@example.com', 'open sesame'));
    await lobby.start({ room: ada.seat.room, code, creatorKey });
    await expect.poll(() => ada.state().match.draws).toBeGreaterThan(0);
    await finish(ada, id);
  }

  await Promise.all([
    ...[rooms.finished, rooms.undelivered, rooms.crashed].map(staysEnded),
    goesOn(rooms.snapshots, relics),
    goesOn(rooms.lockstep, frozen('relics-lockstep')),
    stillWaits(rooms.waiting),
  ]);
  const { result, departed } = rooms.undelivered.room;
  await expect.poll(() => delivered.get(rooms.undelivered.id)).toMatchObject({ result, departed });
  expect([delivered.has(rooms.finished.id), delivered.has(rooms.crashed.id)]).toEqual([false, false]);
  expect((await server.get('/api/admin/hosts', { token: fixture.adminToken })).status).toBe(200);
}

describe('a data folder of 01c5abf', () => {
  it.concurrent('keeps its results and replays, and its matches go on', (test) => opensWhole(test, 'folder.json'));

  it.concurrent.for(['sendRate: 5', 'events: { added: {} }'])(
    'does so too for a game that now has %s',
    (change, test) =>
      opensWhole(test, 'folder.json', undefined, (source) =>
        source.replace('tickRate: 10,', `tickRate: 10, ${change},`),
      ),
  );
});

describeWith('redis-server', 'a Redis of 01c5abf', (program) => {
  it.concurrent('keeps its results and replays, and its matches go on', (test) =>
    opensWhole(test, 'redis.json', program),
  );
});

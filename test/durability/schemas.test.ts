// Deploys that change the schema, under running matches and sleeping worlds.
import { existsSync, rmSync } from 'node:fs';
import { readdir, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { pino } from 'pino';
import { connect } from 'roomkeep/client';
import { describe, it, type TestContext } from 'vitest';
import { tallyGames, tempFolder, verify } from '../support/cluster.js';
import { describeWith } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { ADMIN_TOKEN, startTestServer } from '../support/server.js';

const EDITS = {
  same: (source: string) => source,
  grown: (source: string) =>
    source
      .replace('max: 8 },', 'max: 12 }, teams: { count: 2 }, options: { pace: int(3, 9) },')
      .replace('player: {', 'player: { lives: int(3, 9),'),
  renamed: (source: string) =>
    source.replace('player: { counted', 'player: { total').replace('const { counted,', 'const { total: counted,'),
  migrating: (source: string) =>
    EDITS.renamed(source).replace(
      'systems:',
      'migrate: (w, old) => old.players.forEach((row) => (w.player.total[row.player] = row.counted)), systems:',
    ),
  crashing: (source: string) =>
    EDITS.migrating(source).replace('w.match.version = VERSION;', "if (w.tick > 0) throw new Error('a bad deploy');"),
};

function deployment(test: TestContext, common = {}, base = EDITS.same) {
  const dataDir = tempFolder(test);
  const logged: string[] = [];
  const log = pino({ level: 'warn' }, { write: (line) => logged.push(line) });
  async function start(edit = EDITS.same, more = {}) {
    const games = tallyGames(test, 1, (source) => edit(base(source))).slice(0, 1);
    const server = await startTestServer({ games, dataDir, log, webrtc: false, rateLimit: false, ...common, ...more });
    test.onTestFinished(server.stop);
    return { ...server, lobby: connect(server.url) };
  }
  /** A player who has counted to 7. */
  async function play({ lobby }, how = {}) {
    const connection = await lobby.quickJoin('tally', { name: 'Ada', ...how });
    test.onTestFinished(() => connection.disconnect());
    connection.command('count', { n: 7 });
    await test.expect.poll(() => connection.state().players[0]?.counted).toBe(7);
    return connection;
  }
  /** As a page that reloads. */
  async function reload({ lobby }, { seat }) {
    await test.expect.poll(() => lobby.renew(seat)).toBeDefined();
    const connection = await lobby.rejoin(seat);
    test.onTestFinished(() => connection.disconnect());
    await test.expect.poll(() => connection.phase === 'playing' && connection.hasAllRows).toBe(true);
    return connection;
  }
  /** Resolves to the result's row, and the builds of the replay. */
  async function finish({ lobby }, connection) {
    connection.command('finish');
    await test.expect.poll(() => connection.closeReason).toBe('finished');
    const { room, bytes } = await lobby.replay(connection.seat.room.id, connection.seat);
    const verdict = await verify(bytes, dataDir);
    test.expect(verdict, verdict.message).toMatchObject({ ok: true });
    return { room, row: room.result.players[0], builds: verdict.info.builds.length };
  }
  /** Stops one server under a match, and starts the next. */
  async function restart(edit, between = () => {}) {
    const first = await start();
    const player = await play(first);
    player.disconnect();
    await first.stop();
    between();
    return { player, server: await start(edit) };
  }
  return { dataDir, log: () => logged.join(), start, play, reload, finish, restart };
}

describe.concurrent('a restart with another schema', () => {
  it("carries a match over with no code, and its room's seats, teams and options follow", async (test) => {
    const { restart, reload, finish } = deployment(test);
    const { player, server } = await restart(EDITS.grown);
    test.expect(await finish(server, await reload(server, player))).toMatchObject({
      room: { maxPlayers: 12, teams: 2, options: { pace: 3 } },
      row: { counted: 7, lives: 3, team: 1 },
      builds: 2,
    });
  });

  it('leaves a match that would lose a value with its old build, and names the field', async (test) => {
    const { restart, reload, finish, log } = deployment(test);
    const { player, server } = await restart(EDITS.renamed);
    test.expect(await finish(server, await reload(server, player))).toMatchObject({ row: { counted: 7 }, builds: 1 });
    test.expect(log()).toContain('player.counted: it holds 7');
  });

  it('keeps that match whole for a build with `migrate`, where the old build is not kept', async (test) => {
    const { restart, start, reload, dataDir } = deployment(test);
    const { player, server } = await restart(EDITS.renamed, () => rmSync(join(dataDir, 'builds'), { recursive: true }));
    await test.expect
      .poll(() => server.lobby.renew(player.seat).catch(({ message }) => message))
      .toMatch(/^No server runs the version/);
    await server.stop();
    const next = await start(EDITS.migrating);
    test.expect((await reload(next, player)).state().players[0].total).toBe(7);
  });

  it('goes back to the old schema if the new rules crash, with the renamed value', async (test) => {
    const { restart, reload, finish, log } = deployment(test);
    const { player, server } = await restart(EDITS.crashing);
    await test.expect.poll(() => server.lobby.renew(player.seat)).toBeDefined();
    // The match waits only briefly for its player, so on a busy machine it may have crashed and gone back already.
    const early = await server.lobby.rejoin(player.seat).catch(() => undefined);
    const hasNewSchema = early && (await server.lobby.game('tally')).build === early.seat.room.build;
    await test.expect.poll(log).toContain('a bad deploy');
    if (hasNewSchema) await test.expect.poll(() => early.closeReason).toBe('incompatible');
    else early?.disconnect();
    test.expect(await finish(server, await reload(server, player))).toMatchObject({ row: { counted: 7 }, builds: 1 });
  });

  it('wakes a sleeping world under it', async (test) => {
    const asWorld = (source: string) =>
      source
        .replace('maxEntities: 16,', 'maxEntities: 16, persistent: true,')
        .replace('match: {', 'match: { visits: int(0, 9),')
        .replace('w.spawn({ Position: {} }, player)', 'w.match.visits++');
    const { start, play, dataDir } = deployment(test, { emptyTimeout: 1 }, asWorld);
    const first = await start();
    await (await play(first, { key: 'north' })).leave();
    await test.expect
      .poll(async () => (await first.get('/api/admin/rooms?asleep=true', { token: ADMIN_TOKEN })).body.rooms)
      .toHaveLength(1);
    await first.stop();
    // It has slept for so long that its build would be pruned, were it not needed.
    const folder = join(dataDir, 'builds', (await readdir(join(dataDir, 'builds')))[0]);
    await utimes(folder, 0, 0);
    const visitor = await play(await start(EDITS.grown), { key: 'north' });
    test.expect(existsSync(folder)).toBe(true);
    test.expect(visitor.state()).toMatchObject({ match: { visits: 2 }, players: [{ lives: 3 }] });
  });
});

describeWith('redis-server', 'a drain towards another schema', (program) => {
  it.concurrent('passes over a host that would lose a value, and moves to one that migrates', async (test) => {
    const redis = await startRedis(program);
    test.onTestFinished(redis.stop);
    const { start, play, reload, finish, log } = deployment(test, { redis: redis.url, publicHost: '127.0.0.1' });
    const old = await start();
    const player = await play(old);
    const { id, host } = player.seat.room;
    const refusing = await start(EDITS.renamed);
    await old.post(`/api/admin/hosts/${host}/drain`, {}, { token: ADMIN_TOKEN });
    await test.expect.poll(log).toMatch(/stays here for now.*player\.counted/);
    player.command('count', { n: 8 });
    await test.expect.poll(() => player.state().players[0].counted).toBe(8);
    test.expect((await refusing.lobby.room(id)).host).toBe(host);

    const next = await start(EDITS.migrating);
    await test.expect.poll(() => player.closeReason).toBe('incompatible');
    test.expect(await finish(next, await reload(next, player))).toMatchObject({ row: { total: 8 }, builds: 2 });
  });
});

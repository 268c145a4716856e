// Rules that fail: a bad deploy, and a match that kills its process.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'vitest';
import { startCluster, startMatch, startSingle, tallyGames } from '../support/cluster.js';
import { describeWith } from '../support/programs.js';

const throwing = (source: string) =>
  source.replace('w.match.version = VERSION;', "if (w.tick > 0) throw new Error('a bad deploy');");

describe.concurrent('a deploy', () => {
  it('after kill -9 runs the stored frames under the build that made them', async (test) => {
    const { first, again, games, dataDir } = await startSingle(test);
    const match = await startMatch(test, first.url, games[0]);
    await match.playPastCheckpoints();
    await first.kill();
    const second = await again({ games: tallyGames(test, 2) });
    test.expect((await match.finish(dataDir)).result!.match.version).toBe(2);
    test.expect(match.takeBreaks().secondsBack).toBeLessThanOrEqual(1);
    test.expect(await second.metric('roomkeep_restores_behind_total')).toBe(0);
  });

  it('of rules that crash a match sends it back to the build before, at the same tick', async (test) => {
    const { first, again, games, dataDir } = await startSingle(test);
    const match = await startMatch(test, first.url, games[0]);
    await first.kill('SIGTERM');
    const second = await again({ games: tallyGames(test, 2, throwing) });
    test.expect((await match.finish(dataDir)).info.builds).toMatchObject([{ build: match.room.build }]);
    test
      .expect([match.takeBreaks().secondsBack, await second.metric('roomkeep_build_fallbacks_total')])
      .toEqual([0, 1]);
  });

  it('of such rules, where the build before is not kept, leaves the match waiting for a rollback', async (test) => {
    const { first, again, games, dataDir } = await startSingle(test);
    const match = await startMatch(test, first.url, games[0]);
    await first.kill('SIGTERM');
    rmSync(join(dataDir, 'builds'), { recursive: true });
    const bad = await again({ games: tallyGames(test, 2, throwing) });
    await test.expect.poll(bad.output).toContain('Cannot restart the match here');
    await bad.kill('SIGTERM');
    await again();
    await match.finish(dataDir);
    test.expect(match.takeBreaks().secondsBack).toBe(0);
  });
});

describeWith('redis-server', 'a deploy in a cluster', (redisProgram) => {
  it.concurrent('runs no match under a build that failed its check', async (test) => {
    const { lobby, hosts, games, dataDir, addHost, hostsAre } = await startCluster(test, redisProgram, 1, {
      lobbyHere: true,
    });
    const match = await startMatch(test, lobby.url, games[0]);
    const bad = await addHost({ games: tallyGames(test, 2, throwing).slice(0, 1), checkGames: true });
    await hostsAre(2);
    await hosts[0].kill('SIGTERM');
    await match.isPlaying();
    test.expect(await match.now()).toMatchObject({ host: bad.hostId, build: match.room.build });
    await match.finish(dataDir);
    test.expect(await bad.metric('roomkeep_build_fallbacks_total')).toBe(0);
  });

  it.concurrent(
    'gives a build that failed its check neither rooms nor readiness while the game has another',
    async (test) => {
      const { lobby, hosts, addHost, hostsAre } = await startCluster(test, redisProgram, 1, {
        maxRooms: 2,
        lobbyHere: true,
      });
      const bad = await addHost({ games: tallyGames(test, 2, throwing).slice(0, 1), checkGames: true });
      await hostsAre(2);
      const create = async () => (await lobby.post('/api/rooms', { game: 'tally' })).body;
      const good = { room: { host: hosts[0].hostId } };
      const full = { error: { code: 'no_capacity' } };
      test.expect([await create(), await create(), await create()]).toMatchObject([good, good, full]);
      test.expect((await bad.get('/readyz')).status).toBe(503);

      await hosts[0].kill();
      await test.expect.poll(async () => (await bad.get('/readyz')).status).toBe(200);
      await test.expect.poll(create).toMatchObject({ room: { host: bad.hostId } });
    },
  );
});

describe.concurrent('a process that keeps dying', () => {
  /** A second after the command `hang`, and so after every restore, the match kills the whole process. */
  const fatal = (source: string) =>
    source
      .replace('while (command.key === HANG_KEY) idle();', 'repeated[player] = w.tick + Math.round(1 / w.dt);')
      .replace(
        '  for (const command of',
        `  const host = Reflect.get(globalThis, 'pro' + 'cess');
        if (repeated[1] > 0 && w.tick >= repeated[1]) host.kill(host.pid, 'SIGKILL');
        for (const command of`,
      );

  it('ends only the match that kills it', async (test) => {
    const { first, again, games, dataDir } = await startSingle(test, { games: tallyGames(test, 1, fatal).slice(0, 1) });
    const [guilty, ...innocent] = await Promise.all([1, 2, 3].map(() => startMatch(test, first.url, games[0])));
    guilty.players[0].connection.command('hang', { key: 0 });
    let server = first;
    for (let deaths = 0; deaths < 4; deaths++) server = await server.exited.then(() => again());

    await test.expect.poll(() => guilty.players[0].connection.closeReason).toBe('crashed');
    await Promise.all(innocent.map((match) => match.finish(dataDir)));
    test.expect(await server.metric('roomkeep_rooms_ended_total', { reason: 'crashed' })).toBe(1);
  });

  it('does not blame the rules of a room that never started', async (test) => {
    const { first, again } = await startSingle(test);
    const { room, token } = (await first.post('/api/quick-join', { game: 'tally', name: 'Ann' })).body;
    const answers = [];
    let server = first;
    while (answers.length < 4) {
      server = await server.kill().then(() => again());
      answers.push((await server.post(`/api/rooms/${room.id}/rejoin`, undefined, { token })).status);
    }
    test.expect(answers).toEqual([200, 200, 200, 410]);
    test.expect((await server.get(`/api/rooms/${room.id}`)).body.endReason).toBe('lost');
  });
});

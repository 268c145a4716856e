// Each test plays a snapshot match and a lockstep match, and each match has a player on UDP and one on WebSocket.
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it, type TestContext } from 'vitest';
import { startCluster, startMatch, startSingle, tallyGames } from '../support/cluster.js';
import { describeWith } from '../support/programs.js';

/** Far more than it takes on a machine that is not busy, and less than going back to a checkpoint would. */
const MAX_SECONDS_BACK = 1;

type Match = Awaited<ReturnType<typeof startMatch>>;
const startMatches = (test: TestContext, url: string, games: string[]) =>
  Promise.all(games.map((folder) => startMatch(test, url, folder)));

async function expectNothingLost(test: TestContext, matches: Match[], dataDir: string) {
  const verdicts = await Promise.all(matches.map((match) => match.finish(dataDir)));
  test.expect(matches.map((match) => match.takeBreaks().secondsBack)).toEqual(matches.map(() => 0));
  return verdicts;
}

async function expectLittleLost(test: TestContext, matches: Match[], dataDir: string) {
  await Promise.all(matches.map((match) => match.finish(dataDir)));
  for (const match of matches) test.expect(match.takeBreaks().secondsBack).toBeLessThanOrEqual(MAX_SECONDS_BACK);
}

describe.concurrent('a match in a single process', () => {
  it('goes on after a restart, with nothing lost', async (test) => {
    const { first, again, games, dataDir } = await startSingle(test);
    const matches = await startMatches(test, first.url, games);
    test.expect((await first.kill('SIGTERM')).code).toBe(0);
    await again();
    await expectNothingLost(test, matches, dataDir);
  });

  it('goes on after kill -9', async (test) => {
    const { first, again, games, dataDir } = await startSingle(test);
    const matches = await startMatches(test, first.url, games);
    await matches[0].playPastCheckpoints();
    await first.kill();
    const second = await again();
    await expectLittleLost(test, matches, dataDir);
    test.expect(await second.metric('roomkeep_restores_total', { cause: 'failover' })).toBe(2);
  });

  it('goes on from the checkpoint before a damaged one, through the frames since', async (test) => {
    const { first, again, games, dataDir } = await startSingle(test);
    const matches = await startMatches(test, first.url, games);
    await matches[0].playPastCheckpoints();
    const files = matches.map(({ room }) => join(dataDir, 'rooms', room.id));
    for (const file of files) await test.expect.poll(() => statSync(`${file}.previous`)).toBeDefined();
    await first.kill();
    // The kill may fall between two renames, and leave no newest checkpoint to cut short.
    for (const file of files) writeFileSync(`${file}.checkpoint`, readFileSync(`${file}.previous`).subarray(0, 40));
    const second = await again();
    await expectLittleLost(test, matches, dataDir);
    test.expect(await second.metric('roomkeep_checkpoints_damaged_total')).toBe(2);
    test.expect(await second.metric('roomkeep_restores_behind_total')).toBe(0);
  });

  it('goes on after a hang in the thread that it shares', async (test) => {
    const { first, games, dataDir } = await startSingle(test, { matchesPerThread: 4 });
    const [innocent, guilty] = await startMatches(test, first.url, [games[0], games[0]]);
    guilty.players[0].connection.command('hang', { key: 271_828 });
    await test.expect.poll(guilty.now).toMatchObject({ endReason: 'hung' });
    await expectLittleLost(test, [innocent], dataDir);
    test.expect(await first.metric('roomkeep_restores_total', { cause: 'interrupted' })).toBe(1);
  });
});

describeWith('redis-server', 'a match in a cluster', (redisProgram) => {
  /** Both matches are on `owner`, and `heir` has come up since. */
  async function startOnOneHost(test: TestContext, heirOptions = {}) {
    const cluster = await startCluster(test, redisProgram, 1, { lobbyHere: true });
    const matches = await startMatches(test, cluster.lobby.url, cluster.games);
    const heir = await cluster.addHost(heirOptions);
    await cluster.hostsAre(2);
    const haveMoved = (those = matches) =>
      Promise.all(those.map((match) => test.expect.poll(match.now).toMatchObject({ host: heir.hostId })));
    return { ...cluster, matches, owner: cluster.hosts[0], heir, haveMoved };
  }

  it.concurrent('moves on SIGTERM, and on again in a drain, with no tick or command lost', async (test) => {
    const { matches, owner, heir, haveMoved, lobby, admin, addHost, dataDir } = await startOnOneHost(test);
    test.expect((await owner.kill('SIGTERM')).code).toBe(0);
    await haveMoved();
    await Promise.all(matches.map((match) => match.isPlaying()));

    await lobby.post(`/api/admin/hosts/${heir.hostId}/drain`, undefined, admin);
    const third = await addHost();
    await test.expect.poll(() => third.metric('roomkeep_restores_total', { cause: 'drain' })).toBe(2);
    test.expect((await heir.get('/readyz')).status).toBe(503);
    await expectNothingLost(test, matches, dataDir);
  });

  it.concurrent('goes on elsewhere after kill -9', async (test) => {
    const { matches, owner, haveMoved, dataDir } = await startOnOneHost(test);
    await matches[0].playPastCheckpoints();
    await owner.kill();
    await haveMoved();
    await expectLittleLost(test, matches, dataDir);
  });

  it.concurrent('goes on elsewhere when its host freezes, which changes nothing when it wakes', async (test) => {
    const { matches, owner, haveMoved, dataDir, lobby } = await startOnOneHost(test);
    await matches[0].playPastCheckpoints();
    owner.child.kill('SIGSTOP');
    await haveMoved();
    await expectLittleLost(test, [matches[0]], dataDir);
    const ended = await matches[0].now();

    owner.child.kill('SIGCONT');
    await test.expect.poll(() => owner.metric('roomkeep_rooms')).toBe(0);
    await expectLittleLost(test, [matches[1]], dataDir);
    test.expect((await lobby.get('/api/results')).body.rooms).toEqual([await matches[1].now(), ended]);
    test.expect(await owner.metric('roomkeep_rooms_ended_total')).toBe(0);
  });

  it.concurrent('outlives its lobby: UDP notices nothing, and WebSocket comes back through another', async (test) => {
    const { lobby, addLobby, games, dataDir } = await startCluster(test, redisProgram, 1);
    const matches = await startMatches(test, lobby.url, games);
    const statuses: string[] = [];
    for (const { players } of matches) players[0].connection.on('status', (status) => statuses.push(status));
    await lobby.kill();
    await Promise.all(matches.map(({ players }) => players[0].isPlaying()));
    await addLobby({ port: lobby.port });
    await Promise.all(matches.map((match) => match.isPlaying()));
    test.expect(statuses).toEqual([]);
    await expectNothingLost(test, matches, dataDir);
  });

  it.concurrent(
    'moves to a new build with the same schema, but in lockstep takes its own build along',
    async (test) => {
      const { matches, owner, haveMoved, dataDir } = await startOnOneHost(test, { games: tallyGames(test, 2) });
      const [snapshots, lockstep] = matches;
      const told: string[] = [];
      for (const { connection } of snapshots.players) connection.on('build', (build) => told.push(build));
      const exited = owner.kill('SIGTERM');
      await haveMoved();
      const { build } = await snapshots.now();
      await test.expect.poll(() => told).toEqual([build, build]);
      test.expect(await lockstep.now()).toMatchObject({ build: lockstep.room.build });

      const [moved, stayed] = await expectNothingLost(test, matches, dataDir);
      test.expect(moved.info.builds.map((note) => note.build)).toEqual([snapshots.room.build, build]);
      test.expect([moved.result!.match.version, stayed.result!.match.version]).toEqual([2, 1]);
      test.expect((await exited).code).toBe(0);
    },
  );
});

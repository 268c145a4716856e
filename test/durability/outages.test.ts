import { setTimeout as sleep } from 'node:timers/promises';
import { it } from 'vitest';
import { CUT_OFF_MS } from '../../packages/server/host/src/limits.js';
import { startCluster, startMatch } from '../support/cluster.js';
import { describeWith } from '../support/programs.js';
import { scaled } from '../support/scale.js';
import type { ServerProcess } from '../support/server.js';

const listed = async (lobby: ServerProcess): Promise<{ id: string; host: string }[]> =>
  (await lobby.get('/api/rooms?limit=200')).body.rooms;
const listedIds = async (lobby: ServerProcess) => (await listed(lobby)).map(({ id }) => id).sort();

async function createRooms(lobby: ServerProcess, count: number) {
  const ids: string[] = [];
  while (ids.length < count) ids.push((await lobby.post('/api/rooms', { game: 'tally' })).body.room.id);
  return ids.sort();
}

describeWith('redis-server', 'a cluster in trouble', (redisProgram) => {
  it.concurrent('while Redis is silent and then empty, matches go on and the list rebuilds', async (test) => {
    const { lobby, hosts, redis, games, dataDir, addLobby } = await startCluster(test, redisProgram, 1, {
      lobbyHere: true,
    });
    const [lasting, ending] = [
      await startMatch(test, lobby.url, games[0]),
      await startMatch(test, lobby.url, games[0]),
    ];
    const statuses: string[] = [];
    for (const { connection } of lasting.players) connection.on('status', (status) => statuses.push(status));

    redis.freeze();
    const silence = sleep(scaled(CUT_OFF_MS + 1000, 30_000));
    test.expect((await lobby.post('/api/rooms', { game: 'tally' })).status).toBe(503);
    await test.expect.poll(() => hosts[0].metric('roomkeep_directory_up')).toBe(0);
    test.expect(await listed(lobby)).toHaveLength(2);
    test.expect((await lobby.get('/api/rooms/unknown')).status).toBe(503);
    ending.players[0].connection.command('finish');
    await test.expect.poll(() => hosts[0].output()).toContain('Room ended');
    await Promise.all([lasting.isPlaying(), silence]);
    test.expect([(await ending.now()).state, ending.players[0].connection.closeReason]).toEqual(['playing', undefined]);

    await redis.restart();
    const newLobby = await addLobby();
    await test.expect.poll(() => listedIds(newLobby)).toEqual([lasting.room.id]);
    await test.expect.poll(async () => (await newLobby.get(`/api/rooms/${ending.room.id}/replay`)).status).toBe(200);
    await test.expect
      .poll(() => ending.players.map(({ connection }) => connection.closeReason))
      .toEqual(['finished', 'finished']);
    test.expect(statuses).toEqual([]);
    await lasting.finish(dataDir);
  });

  it.concurrent(
    'a host that reaches neither Redis nor a lobby stops its matches, until it does again',
    async (test) => {
      const { lobby, hosts, redis, games, dataDir } = await startCluster(test, redisProgram, 1);
      const match = await startMatch(test, lobby.url, games[0]);
      lobby.child.kill('SIGSTOP');
      redis.freeze();
      await test.expect.poll(() => hosts[0].metric('roomkeep_rooms')).toBe(0);
      await test.expect.poll(() => match.players[0].connection.status).toBe('reconnecting');

      lobby.child.kill('SIGCONT');
      await match.isPlaying();
      redis.thaw();
      await match.finish(dataDir);
      test.expect(match.takeBreaks().secondsBack).toBe(0);
    },
  );

  it.concurrent('on SIGTERM while Redis is away a host keeps trying, and exits 1 if it never answers', async (test) => {
    const { lobby, hosts, redis, games, dataDir, addHost } = await startCluster(test, redisProgram, 1, {
      lobbyHere: true,
    });
    const match = await startMatch(test, lobby.url, games[0]);
    const hurried = await addHost({ drainTimeout: 1 });
    redis.freeze();
    const exited = hosts[0].kill('SIGTERM');
    await test.expect.poll(() => hosts[0].output()).toContain('Cannot save');
    redis.thaw();
    test.expect((await exited).code).toBe(0);
    await match.isPlaying();
    test.expect([(await match.now()).host, match.takeBreaks().secondsBack]).toEqual([hurried.hostId, 0]);

    redis.freeze();
    test.expect((await hurried.kill('SIGTERM')).code).toBe(1);
    redis.thaw();
    await addHost();
    await match.finish(dataDir);
  });

  it.concurrent('on SIGTERM with one room hung, the others move and the host exits in time', async (test) => {
    const count = scaled(4, 100);
    const timeouts = { drainTimeout: 30 };
    const { lobby, hosts, games, addHost, hostsAre } = await startCluster(test, redisProgram, 1, timeouts);
    const hung = await startMatch(test, lobby.url, games[0]);
    const ids = await createRooms(lobby, count - 1);
    const heir = await addHost();
    await hostsAre(2);
    hung.players[0].connection.command('hang', { key: 271_828 });
    // Counted in looks, since by the clock a stall of this process would pass for the hang.
    const ticksSeen: number[] = [];
    const isStill = () => (ticksSeen.unshift(hung.players[0].seen.tick), ticksSeen[0] === ticksSeen[6]);
    await test.expect.poll(isStill, { interval: 100 }).toBe(true);

    const signalledAtMs = performance.now();
    test.expect((await hosts[0].kill('SIGTERM')).code).toBe(0);
    test.expect(performance.now() - signalledAtMs).toBeLessThan(timeouts.drainTimeout * 1000);
    await test.expect.poll(() => listedIds(lobby)).toEqual(ids);
    test.expect(await heir.metric('roomkeep_restores_total', { cause: 'drain' })).toBe(count - 1);
    test.expect(await hung.now()).toMatchObject({ endReason: 'hung' });
  });
});

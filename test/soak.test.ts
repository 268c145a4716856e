// Rooms and players come and go on a lobby, a host and Redis, which are measured at rest after each round.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { connect, type Lobby } from 'roomkeep/client';
import { expect, it, vi } from 'vitest';
import { startCluster, tallyGames } from './support/cluster.js';
import { describeWith } from './support/programs.js';
import { scaled } from './support/scale.js';
import { fromRoot, type ServerProcess } from './support/server.js';

const MINUTES = Number(process.env.SOAK_MINUTES ?? 30);
/** Four a minute, in three equal parts. */
const ROUNDS = scaled(12, 3 * Math.ceil((4 * MINUTES) / 3));
const ROUND_MS = scaled(0, 15_000);
const PLAY_MS = scaled(0, 2000);
/** Ended rooms are kept for a week by default, so their keys would grow throughout. This is a fifth of the first third. */
const KEEP_SECONDS = scaled(120, ROUNDS);

const ends = (lobby: Lobby, id: string, code: string | undefined, endReason: string) =>
  expect.poll(() => lobby.room(id, { code }), { interval: 250 }).toMatchObject({ endReason });

/** Played to its end over both transports, with a leave, a rejoin and a spectator. */
async function playedOut(lobby: Lobby, game: string) {
  const udp = await lobby.quickJoin(game, { name: 'udp', transport: 'udp' });
  const { id } = udp.seat.room;
  const [ws, leaver, spectator] = await Promise.all([
    lobby.join(id, { name: 'ws', transport: 'ws' }),
    lobby.join(id, { name: 'leaver', transport: 'udp' }),
    lobby.join(id, { name: 'spectator', transport: 'ws', spectator: true }),
  ]);
  await sleep(PLAY_MS);
  await leaver.leave();
  const back = await lobby.rejoin(ws.seat, { transport: 'ws' });
  back.command('finish');
  await expect.poll(() => [udp, ws, back, spectator].map(({ status }) => status)).toEqual(Array(4).fill('closed'));
  await ends(lobby, id, undefined, 'finished');
}

/** Its one player vanishes without a goodbye. */
async function abandoned(lobby: Lobby, transport: 'udp' | 'ws') {
  const { room, code } = await lobby.create({ game: 'tally', private: true });
  const player = await lobby.join(room.id, { name: 'vanishes', code, transport });
  (player as unknown as { close(reason: string): void }).close('lost');
  await ends(lobby, room.id, code, 'empty');
}

async function neverEntered(lobby: Lobby) {
  const { room } = await lobby.create({ game: 'tally', password: 'secret' });
  await lobby.reserve(room.id, { name: 'absent', password: 'secret' });
  await ends(lobby, room.id, undefined, 'empty');
}

/** One of its people leaves, and a third bot takes over. */
async function withBots(lobby: Lobby) {
  const { room } = await lobby.create({ game: 'tally-teams', bots: 2 });
  const [stayer, leaver] = await Promise.all(
    ['stayer', 'leaver'].map((name) => lobby.join(room.id, { name, transport: 'udp' })),
  );
  stayer.chat('hello', { team: true });
  await sleep(PLAY_MS);
  await leaver.leave();
  stayer.command('finish');
  await ends(lobby, room.id, undefined, 'finished');
}

/** The same world is woken each time, and sleeps again once it is empty. */
async function visitWorld(lobby: Lobby) {
  const visitor = await lobby.quickJoin('tally-teams', { name: 'visitor', key: 'north', transport: 'ws' });
  await expect.poll(() => visitor.phase).toBe('playing');
  await sleep(PLAY_MS);
  await visitor.leave();
}

async function measure(name: string, node: ServerProcess) {
  const proc = `/proc/${node.child.pid}`;
  const series = (await node.metrics()).length;
  return {
    [`${name} memory, MB`]: Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`${proc}/status`, 'utf8'))![1]) / 1024,
    [`${name} threads`]: readdirSync(`${proc}/task`).length,
    [`${name} descriptors`]: readdirSync(`${proc}/fd`).length,
    [`${name} memory maps`]: readFileSync(`${proc}/maps`, 'utf8').split('\n').length,
    [`${name} series`]: series,
  };
}

describeWith('redis-server', 'soak', (redisProgram) => {
  it.runIf(process.platform === 'linux')(`levels off over ${ROUNDS} rounds of rooms and players`, async (test) => {
    // V8 gives up a large young heap and takes it again as it likes, which the short form has too few rounds to average.
    vi.stubEnv('NODE_OPTIONS', scaled('--max-semi-space-size=2', ''));
    test.onTestFinished(() => void vi.unstubAllEnvs());
    const {
      lobby: front,
      hosts,
      redis,
    } = await startCluster(test, redisProgram, 1, {
      games: [...tallyGames(test), fromRoot('test/games/tally-teams')],
      keepDays: KEEP_SECONDS / 86_400,
      seatTimeout: 6,
      rejoinTimeout: 1,
      emptyTimeout: 4,
    });
    const [host] = hosts;
    const store = new Redis(redis.url);
    test.onTestFinished(() => store.disconnect());
    const lobby = connect(front.url);

    const samples: Record<string, number>[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const paced = sleep(ROUND_MS);
      const stopWatching = lobby.watch({}, () => {});
      // These wait out timeouts or are slow to start, so the short form has them once.
      const withTimeouts = round === 0 || scaled(false, true);
      await Promise.all([
        playedOut(lobby, round % 2 ? 'lockstep' : 'tally'),
        withTimeouts && abandoned(lobby, round % 2 ? 'udp' : 'ws'),
        withTimeouts && neverEntered(lobby),
        withTimeouts && visitWorld(lobby),
        withTimeouts && withBots(lobby),
      ]);
      stopWatching();
      await expect.poll(() => host.metric('roomkeep_udp_ports_in_use'), { interval: 250 }).toBe(0);
      await paced;
      samples.push({
        ...(await measure('lobby', front)),
        ...(await measure('host', host)),
        // The short form ends before the first pruning.
        ...scaled({}, { 'Redis keys': await store.dbsize() }),
      });
    }

    const thirds = (figure: string) =>
      [0, 1, 2].map((third) => {
        const values = samples.slice((third * ROUNDS) / 3, ((third + 1) * ROUNDS) / 3).map((sample) => sample[figure]);
        return values.reduce((sum, value) => sum + value) / values.length;
      });
    const figures = Object.keys(samples[0]).map((figure) => [figure, thirds(figure)] as const);
    const lines = figures.map(
      ([figure, means]) => figure.padEnd(20) + means.map((mean) => mean.toFixed(1).padStart(8)).join(''),
    );
    const rooms = await host.metric('roomkeep_rooms_ended_total');
    process.stderr.write(`Soak of ${rooms} rooms, means of each third:\n${lines.join('\n')}\n`);

    for (const [figure, [, middle, last]] of figures) expect.soft(last, figure).toBeLessThanOrEqual(middle * 1.1);
    expect(front.output() + host.output()).not.toMatch(/"level":(50|60|"error"|"fatal")/);
  });
});

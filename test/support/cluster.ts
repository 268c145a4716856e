// Real processes playing `tally`, for tests of what a match survives.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'roomkeep/client';
import type { TestContext } from 'vitest';
import { BuildStore, buildGame, type BuiltGame } from '#server/builds';
import { describeReplay, verifyReplay } from '#core/record';
import { startRedis } from './redis.js';
import { scaled } from './scale.js';
import { ADMIN_TOKEN, fromRoot, spawnServer, startTestServer } from './server.js';

type Options = Parameters<typeof spawnServer>[0];
/** With `lobbyHere`, the short form runs its lobbies in the test's own process. */
type ClusterOptions = Options & { lobbyHere?: boolean };

/** A match costs CPU in four processes on every tick. The long form gives the figures, which are for 60 a second. */
const TICK_RATE = scaled(20, 60);

/** A client's queue of commands is bounded, and a restart on a busy machine could fill it. */
const MAX_UNCOUNTED = 100;

/** So that no empty room or unused seat expires under a test on a busy machine. */
const PATIENT = { emptyTimeout: 600, seatTimeout: 600 };
const NODE = { rateLimit: false, webrtc: false, ...PATIENT };

/** A lobby may find Redis again later than a host does, and answers `unavailable` until then. */
async function whenAvailable<T>(test: TestContext, ask: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await ask();
    } catch (error) {
      if (error.code !== 'unavailable') throw error;
      await sleep(100, undefined, { signal: test.signal });
    }
  }
}

export function tempFolder({ onTestFinished }: TestContext) {
  const folder = mkdtempSync(join(tmpdir(), 'roomkeep-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The folders of `tally` and of its twin `lockstep`. Each version is another build with the same schema. */
export function tallyGames(test: TestContext, version = 1, edit = (source: string) => source) {
  const source = edit(readFileSync(fromRoot('test/games/tally/rules.ts'), 'utf8')).replace(
    'VERSION = 1',
    `VERSION = ${version}`,
  );
  const timed = (timing: string) => source.replace('maxEntities:', `${timing}, maxEntities:`);
  const games = { tally: timed(`tickRate: ${TICK_RATE}`), lockstep: timed('tickRate: 20, lockstep: { delayMs: 150 }') };
  const parent = tempFolder(test);
  return Object.entries(games).map(([id, rules]) => {
    mkdirSync(join(parent, id));
    writeFileSync(join(parent, id, 'rules.ts'), rules);
    return join(parent, id);
  });
}

export async function spawnNode(test: TestContext, options: Options) {
  const node = await spawnServer({ ...NODE, ...options });
  test.onTestFinished(node.stop);
  test.onTestFailed(() => {
    const { pid, signalCode, exitCode } = node.child;
    process.stderr.write(`${node.output()}Process ${pid} ended with ${signalCode ?? exitCode}.\n`);
  });
  return node;
}

/** Starting a process would be most of what a lobby costs a test that neither signals nor measures it. */
async function startNodeHere(test: TestContext, options: Options) {
  const node = await startTestServer({ ...NODE, ...options });
  test.onTestFinished(node.stop);
  return node;
}

/** One process with `tally` and its twin. `again` starts the next, on the same port and data folder. */
export async function startSingle(test: TestContext, more: Options = {}) {
  const options = { games: tallyGames(test), dataDir: tempFolder(test), ...more };
  const first = await spawnNode(test, options);
  const again = (changes?: Options) => spawnNode(test, { ...first.options, port: first.port, ...changes });
  return { ...options, first, again };
}

export async function startCluster(
  test: TestContext,
  redisProgram: string,
  hostCount: number,
  common: ClusterOptions = {},
) {
  const redis = await startRedis(redisProgram);
  test.onTestFinished(redis.stop);
  return { ...(await startNodes(test, redis.url, hostCount, common)), redis };
}

export async function startNodes(
  test: TestContext,
  redis: string,
  hostCount: number,
  { lobbyHere, ...common }: ClusterOptions = {},
) {
  const shared = { games: tallyGames(test), redis, dataDir: tempFolder(test), ...common };
  const startLobby = lobbyHere ? scaled(startNodeHere, spawnNode) : spawnNode;
  const addLobby = (options?: Options) => startLobby(test, { ...shared, role: 'lobby', ...options });
  const addHost = (options?: Options) =>
    spawnNode(test, { ...shared, role: 'host', publicHost: '127.0.0.1', ...options });
  const [lobby, ...hosts] = await Promise.all([addLobby(), ...Array.from({ length: hostCount }, () => addHost())]);
  const admin = { token: ADMIN_TOKEN };
  const hostsAre = (count: number) =>
    test.expect.poll(() => lobby.metric('roomkeep_hosts', { state: 'live' })).toBe(count);
  await hostsAre(hostCount);
  return { ...shared, lobby, hosts, addLobby, addHost, admin, hostsAre };
}

/** A player who counts ten times a second, and notes every break in what they are sent. */
export async function seatCounter(
  test: TestContext,
  url: string,
  roomId: string,
  transport: 'udp' | 'webrtc' | 'ws',
  game: BuiltGame['game'],
) {
  const connection = await connect(url).join(roomId, { name: transport, transport, game });
  const seen = { tick: 0, atMs: performance.now(), sent: 0, longestPauseMs: 0, mostTicksBack: 0 };
  connection.on('reset', (tick) => (seen.mostTicksBack = Math.max(seen.mostTicksBack, seen.tick - tick)));
  connection.on('snapshot', (tick) => {
    if (seen.tick) seen.longestPauseMs = Math.max(seen.longestPauseMs, performance.now() - seen.atMs);
    Object.assign(seen, { tick, atMs: performance.now() });
  });
  const counting = setInterval(() => {
    if (seen.sent - Number(row()?.counted ?? 0) < MAX_UNCOUNTED) connection.command('count', { n: ++seen.sent });
  }, 100);
  test.onTestFinished(() => {
    clearInterval(counting);
    void connection.leave();
  });
  const row = () => connection.state().players.find(({ player }) => player === connection.player);

  /** Resolves once a command given from now on has taken effect. */
  async function isPlaying() {
    const { sent } = seen;
    await test.expect.poll(() => connection.closeReason ?? Number(row()?.counted) > sent).not.toBe(false);
    test.expect(connection.closeReason).toBeUndefined();
  }
  return { connection, seen, row, isPlaying };
}

/** A match with one player over UDP and one over WebSocket, under way. */
export async function startMatch(test: TestContext, url: string, folder: string) {
  const { id: gameId, game, layout } = await buildGame(folder);
  const lobby = connect(url);
  const { room } = await lobby.create({ game: gameId });
  const players = [
    await seatCounter(test, url, room.id, 'udp', game),
    await seatCounter(test, url, room.id, 'ws', game),
  ];
  const isPlaying = () => Promise.all(players.map((player) => player.isPlaying()));
  const now = () => whenAvailable(test, () => lobby.room(room.id));
  await isPlaying();

  return {
    room,
    players,
    isPlaying,
    now,
    /** So that a restore which went back to the start would go back over two seconds. */
    playPastCheckpoints: () => test.expect.poll(() => players[0].seen.tick / layout.tickRate).toBeGreaterThan(2.1),
    /** The worst since the last call. */
    takeBreaks() {
      const worst = (figure: 'longestPauseMs' | 'mostTicksBack') =>
        Math.max(...players.map(({ seen }) => seen[figure]));
      const breaks = { pauseMs: worst('longestPauseMs'), secondsBack: worst('mostTicksBack') / layout.tickRate };
      for (const { seen } of players) seen.longestPauseMs = seen.mostTicksBack = 0;
      return breaks;
    },
    /** Ends it, and checks its seats, its commands, its result and its replay. */
    async finish(dataDir: string) {
      await isPlaying();
      players[0].connection.command('finish');
      await test.expect.poll(() => players.map(({ connection }) => connection.closeReason)).not.toContain(undefined);
      await test.expect.poll(now).toMatchObject({ endReason: 'finished' });
      const { result } = await now();
      test.expect(result!.players).toMatchObject([
        { player: 1, name: 'udp', repeated: 0, skipped: 0 },
        { player: 2, name: 'ws', repeated: 0, skipped: 0 },
      ]);
      const { bytes } = await whenAvailable(test, () => lobby.replay(room.id));
      const verdict = await verify(bytes, dataDir);
      test.expect(verdict, verdict.message).toMatchObject({ ok: true });
      test.expect(result).toMatchObject(verdict.result!);
      return verdict;
    },
  };
}

export async function verify(replay: Uint8Array, dataDir: string) {
  const store = new BuildStore(join(dataDir, 'builds'));
  const games = new Map();
  for (const { build } of describeReplay(replay).builds) games.set(build, await store.rules(build));
  return verifyReplay(replay, (build) => games.get(build));
}

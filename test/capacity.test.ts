import { availableParallelism } from 'node:os';
import { connect } from 'roomkeep/client';
import { expect, it, onTestFinished } from 'vitest';
import { admin, serverForTest, times } from './lobby/support.js';
import { scratchGames } from './support/rules.js';

const write = scratchGames();
/** Rules have no clock, and this takes a known time without taking the CPU from other tests. */
const block = (ms: string) => `Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ${ms});`;

async function serve(parts, options) {
  const server = await serverForTest({ games: [write(parts)], webrtc: false, ...options });
  const lobby = connect(server.url);
  const [{ id: game }] = await lobby.games();
  async function play() {
    const connection = await lobby.join((await lobby.create({ game })).room.id, { name: 'Ada' });
    onTestFinished(() => connection.leave());
    return connection;
  }
  const roomOf = async ({ seat }) => (await server.get(`/api/admin/rooms/${seat.room.id}`, admin)).body;
  return { ...server, lobby, game, play, roomOf, threads: () => server.metric('roomkeep_threads', { state: 'busy' }) };
}

it('admits of a burst only the rooms whose ticks will fit, though none has played yet', async () => {
  // Each will take half a core, and a little more.
  const parts = { schema: 'tickRate: 60', body: block('8.4') };
  const { lobby, game } = await serve(parts, { checkGames: true, rateLimit: false, matchesPerThread: 1 });
  const cores = availableParallelism();
  const answers = await times(2 * cores + 4, () =>
    lobby.create({ game }).then(
      () => 'created',
      ({ code }) => code,
    ),
  );
  expect(new Set(answers)).toEqual(new Set(['created', 'no_capacity']));
  expect(answers.filter((answer) => answer === 'created').length).toBeLessThanOrEqual(1.5 * cores);
});

/** Its leak takes no time, since the bytes are never touched, so it cannot pass for an expensive match. */
const MISBEHAVING = {
  schema: 'input: { slow: int(0, 1), starved: int(0, 1), leaky: int(0, 1) }',
  top: 'const hoard = [];',
  body: `w.match.n = w.tick;
    if (w.input(1).slow) for (let spin = 0; spin < 2e7; spin++) w.match.n = spin & 1;
    if (w.input(1).starved) ${block('4')}
    if (w.input(1).leaky) hoard.push(new Uint8Array(24 << 20));`,
};

it('with `auto`, moves a match that turns out expensive to a thread of its own, and undoes no tick', async () => {
  const { play, threads, roomOf } = await serve(MISBEHAVING, { matchesPerThread: 'auto' });
  const [expensive, ...cheap] = await times(3, play);
  expect(await threads()).toBe(1);
  const resets = [];
  expensive.on('reset', (tick) => resets.push(tick));
  const { udpPort } = await roomOf(expensive);

  expensive.setInput({ slow: 1 });
  await expect.poll(async () => (await roomOf(expensive)).udpPort).not.toBe(udpPort);
  const { tick } = expensive.state();
  await expect.poll(() => expensive.state().tick).toBeGreaterThan(tick + 30);
  expect(resets).toEqual([]);
  await play();
  expect(await threads()).toBe(2);
  for (const connection of cheap) expect(connection.status).toBe('connected');
});

it.runIf(process.platform === 'linux')('with `auto`, moves no match for time in which it had no core', async () => {
  const { play, threads } = await serve(MISBEHAVING, { matchesPerThread: 'auto' });
  const [starved] = await times(2, play);
  starved.setInput({ starved: 1 });
  await expect.poll(() => starved.state().tick).toBeGreaterThan(100);
  expect(await threads()).toBe(1);
});

it('with `auto`, ends only the match that leaks', async () => {
  const { play, roomOf } = await serve(MISBEHAVING, { matchesPerThread: 'auto' });
  const [leaky, ...innocent] = await times(3, play);
  leaky.setInput({ leaky: 1 });
  await expect.poll(async () => (await roomOf(leaky)).endReason).toBe('crashed');
  for (const connection of innocent) {
    const { tick } = connection.state();
    await expect.poll(() => connection.state().tick).toBeGreaterThan(tick);
    expect(await roomOf(connection)).toMatchObject({ state: 'playing' });
  }
});

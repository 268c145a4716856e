import { once } from 'node:events';
import threads, { Worker } from 'node:worker_threads';
import { pino } from 'pino';
import { Piscina } from 'piscina';
import { expect, it, onTestFinished, vi } from 'vitest';
import { BOOT_ROUNDS, RESTORE_BURST, SPARE_ROUNDS, WATCHDOG_ROUND_MS } from '../src/limits.js';
import { ThreadPool } from '../src/thread-pool.js';
import { NoCapacityError } from '../src/types.js';

function poolWithBootingThread() {
  const pool = new ThreadPool(1, pino({ enabled: false }));
  const match = { slot: 1, over: false, onMessage() {}, kill: vi.fn(), release: vi.fn() };
  const thread = pool.threadFor('build');
  thread.add(match, 'build');
  pool.tidy();
  return { pool, thread, match };
}

function giveUpOnBooting(pool) {
  for (let round = 0; round < BOOT_ROUNDS; round++) pool.watch();
}

// Ending a worker while it loads a native library aborts the process.
it('fails the match of a thread that is too slow to start, and ends the thread only once it has started', async () => {
  const terminate = vi.spyOn(Worker.prototype, 'terminate');
  onTestFinished(() => terminate.mockRestore());
  const { pool, thread, match } = poolWithBootingThread();

  giveUpOnBooting(pool);
  expect(match.kill).toHaveBeenCalledExactlyOnceWith(new NoCapacityError('threads'));
  expect(pool.threadFor('build')).not.toBe(thread);
  const closed = pool.close();
  await Promise.resolve();
  expect(terminate).not.toHaveBeenCalled();

  await closed;
  expect(terminate.mock.contexts).toContain(thread.worker);
  expect(match.release).toHaveBeenCalledOnce();
});

it('starts no spare thread while a match waits for its own', async () => {
  const { pool, thread } = poolWithBootingThread();
  pool.watch();
  expect(pool.threads.size).toBe(1);
  await expect.poll(() => thread.state).toBe('ready');
  pool.watch();
  expect(pool.threads.size).toBe(2);
  await pool.close();
});

it('starts no standby thread while a match is moving here', async () => {
  const pool = new ThreadPool(1, pino({ enabled: false }), () => 8);
  const match = { slot: 1, over: false, live: false, onMessage() {}, kill() {}, release() {} };
  pool.threadFor('room', 'build', () => true).add(match, 'build');
  await pool.warm();
  // Rounds that take no time would look like a hang.
  for (const thread of pool.threads) vi.spyOn(thread, 'watch').mockReturnValue(0);
  const threadsAfter = (rounds) => {
    for (let round = 0; round < rounds; round++) pool.watch(0);
    return pool.threads.size;
  };
  expect(threadsAfter(RESTORE_BURST.rounds)).toBe(2);
  match.live = true;
  pool.noteRestore();
  expect([threadsAfter(RESTORE_BURST.rounds - 1), threadsAfter(1)]).toEqual([2, 3]);
  await pool.close();
});

it('keeps its standby threads for a while after the share falls, as it does when a frozen host lapses', async () => {
  let share = 2;
  const pool = new ThreadPool(1, pino({ enabled: false }), () => share);
  await pool.warm();
  pool.watch();
  await pool.warm();
  for (const thread of pool.threads) vi.spyOn(thread, 'watch').mockReturnValue(0);
  const readyAfter = (rounds) => {
    for (let round = 0; round < rounds; round++) pool.watch();
    return [...pool.threads].filter(({ alive }) => alive).length;
  };
  share = 0;
  expect([readyAfter(SPARE_ROUNDS - 1), readyAfter(1)]).toEqual([2, 1]);
  await pool.close();
});

it('does not wait for a thread whose worker died as it started', async () => {
  const created = once(process, 'worker');
  const { pool, match } = poolWithBootingThread();
  const [worker] = await created;
  // At once, before it can have loaded anything.
  await worker.terminate();

  await pool.close();
  expect(match.release).toHaveBeenCalledOnce();
});

it('refuses a match when the system refuses a thread, and goes on', async () => {
  const refusal = vi.spyOn(Piscina.prototype, 'run').mockImplementationOnce((_, { signal }) => {
    signal.addEventListener('abort', () => void Promise.reject(new Error('nobody holds this promise')));
    throw new Error('EAGAIN');
  });
  onTestFinished(() => refusal.mockRestore());
  const { pool, match } = poolWithBootingThread();
  await expect.poll(() => match.kill).toHaveBeenCalledExactlyOnceWith(new NoCapacityError('threads'));

  await pool.warm();
  expect([...pool.threads].map(({ state }) => state)).toEqual(['ready']);
  await pool.close();
});

it('refuses one match when one of two starting workers dies, and starts no worker in its place', async () => {
  const workers = [];
  const starting = vi.spyOn(threads, 'Worker').mockImplementation(function (...args) {
    if (workers.length === 2) throw new Error('a worker too many');
    workers.push(new Worker(...args));
    return workers.at(-1);
  });
  onTestFinished(() => starting.mockRestore());
  const { pool, thread, match } = poolWithBootingThread();
  const second = { ...match, slot: 2, kill: vi.fn() };
  pool.threadFor('build').add(second, 'build');
  // By hand, since a pool on one core would start them in turn.
  [...pool.threads].at(-1).boot();

  workers[0].emit('error', new Error('EMFILE'));
  expect(second.kill).toHaveBeenCalledExactlyOnceWith(new NoCapacityError('threads'));
  await expect.poll(() => thread.state).toBe('ready');
  expect(match.kill).not.toHaveBeenCalled();
  await pool.close();
});

it('keeps threads ready for a failover, and starts none during one', async () => {
  let share = 3;
  const pool = new ThreadPool(1, pino({ enabled: false }), () => share);
  const ready = () => (pool.watch(), [...pool.threads].filter(({ state }) => state === 'ready').length);
  await expect.poll(ready, { interval: WATCHDOG_ROUND_MS }).toBe(3);
  share = 4;
  for (let restore = 0; restore < 3; restore++) pool.noteRestore();
  expect([ready(), pool.threads.size]).toEqual([3, 3]);
  await expect.poll(ready, { interval: WATCHDOG_ROUND_MS }).toBe(4);
  share = 0;
  await expect.poll(ready).toBe(1);
  await pool.close();
});

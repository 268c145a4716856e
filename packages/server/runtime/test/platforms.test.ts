// What other systems do differently, as far as it can be imitated here.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { buildGame } from '#server/builds';
import { scratchGames } from '../../../../test/support/rules.js';
import { memory } from '../src/machine.js';
import { expectHeard, startRig, tickLead } from './rig.js';

const system = vi.hoisted(() => ({ freeBytes: undefined }));
vi.mock('node:os', async (original) => {
  const os = await original();
  return { ...os, freemem: () => system.freeBytes ?? os.freemem() };
});
// As anywhere but on 64-bit Linux, every port is one of `node:dgram`'s.
vi.mock('../src/libc.js', () => ({ sockets: undefined, loadAllocator: () => undefined }));

const write = scratchGames();

it("opens rooms on macOS with 20 MB 'free', which on Linux is a real shortage", async () => {
  const { manager, start } = await startRig();
  const { platform } = process;
  onTestFinished(() => {
    Object.defineProperty(process, 'platform', { value: platform });
    system.freeBytes = undefined;
  });
  system.freeBytes = 20 * 2 ** 20;
  Object.defineProperty(process, 'platform', { value: 'linux' });
  expect(manager.load().shortage).toBe('memory');
  Object.defineProperty(process, 'platform', { value: 'darwin' });
  expect(memory().freeBytes).toBeGreaterThan(system.freeBytes);
  await expect(start()).resolves.toBeDefined();
});

it('plays over UDP and WebSocket without batched sockets', async () => {
  const room = await (await startRig()).start();
  await expectHeard(await room.join('udp'), 3);
  await expectHeard(await room.join('ws'), 4);
});

it('keeps 60 ticks a second where a sleep ends only every 15.6 ms', async () => {
  // Rules share their thread's globals with its loop.
  const top = `const { wait } = Atomics, clock = Reflect.get(globalThis, 'performance');
    Atomics.wait = (cells, index, value, ms) => wait(cells, index, value, ms + 15.6 - ((clock.now() + ms) % 15.6));`;
  const { wait } = Atomics;
  const game = await buildGame(write({ top, schema: 'tickRate: 60' })).finally(() => (Atomics.wait = wait));
  const { match } = await (await startRig()).play({ game });
  const before = await tickLead(match);
  await sleep(2000);
  expect(Math.abs((await tickLead(match)) - before)).toBeLessThanOrEqual(2);
});

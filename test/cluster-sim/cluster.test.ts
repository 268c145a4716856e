// The short form. `npm run stress -- cluster` is the long one, and `npm run stress -- cluster 1 SEED` prints a failing run.
import { expect, it, onTestFinished, vi } from 'vitest';
import { Directory } from '#server/cluster';
import { Host } from '#server/host';
import { Chance } from '../stress/chance.js';
import { FAULT_NAMES } from './faults.js';
import { simulateCluster } from './trial.js';

/** A failure comes with the end of its story, since the long form would draw another run from the same seed. */
const simulate = (seed, options) =>
  simulateCluster(new Chance(seed), { faultCount: 15, ...options }).catch((error) => {
    console.log(error.journal?.slice(-100).join('\n'));
    throw error;
  });

const THIRD = Math.ceil(FAULT_NAMES.length / 3);

it.each([0, 1, 2].map((part) => [FAULT_NAMES.slice(part * THIRD, (part + 1) * THIRD), part + 1]))(
  'a cluster keeps its promises through %j',
  async (kinds, seed) => {
    expect((await simulate(seed, { kinds })).faults).toBeGreaterThan(5);
  },
);

it('a world and its back end agree to the coin through kills, drains and a hook that is down', async () => {
  const kinds = ['kill host', 'drain host', 'back end down'];
  const { journal } = await simulate(4, { games: ['realm'], kinds });
  expect(journal.filter((line) => line.includes('back end: takes')).length).toBeGreaterThan(20);
});

/** Resolves to the message of the first failure in a few seeds. */
async function firstFailure(kind) {
  onTestFinished(() => void vi.restoreAllMocks());
  for (let seed = 1; seed <= 10; seed++) {
    const run = simulateCluster(new Chance(seed), { faultCount: 15, games: ['ledger'], kinds: [kind] });
    const { message } = await run.catch((error) => error);
    if (message) return message;
  }
}

it('finds a host that confirms a leave during a move, and forgets it', async () => {
  const { command } = Host.prototype;
  vi.spyOn(Host.prototype, 'command').mockImplementation(async function (request) {
    const room = this.rooms.peek(request.roomId);
    const isForgotten = request.command.type === 'leave' && room?.isPaused && this.drainer.started;
    return isForgotten ? { room: room.record, tickets: [] } : command.call(this, request);
  });
  expect(await firstFailure('removal in a move')).toMatch(/still there after a leave was confirmed/);
});

it('finds a claim that overwrites what a waking owner has just stored', async () => {
  const { claimRoom } = Directory.prototype;
  vi.spyOn(Directory.prototype, 'claimRoom').mockImplementation(async function (record) {
    if (await claimRoom.call(this, record)) return true;
    return claimRoom.call(this, { ...record, revision: (await this.room(record.id))?.revision });
  });
  expect(await firstFailure('removal in a failover')).toMatch(/^removal: member \d+ is back/);
});

it('a seed repeats exactly', async () => {
  const [first, second] = [await simulate(5), await simulate(5)];
  expect(second.journal).toEqual(first.journal);
  expect(second.fingerprint).toBe(first.fingerprint);
});

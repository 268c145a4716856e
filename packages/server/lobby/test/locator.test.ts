import { pino } from 'pino';
import { Registry } from 'prom-client';
import { expect, it } from 'vitest';
import { NO_MEMBERS } from '#core/seats';
import { Directory, HostPool, MemoryStore, systemClock as clock } from '#server/cluster';
import { lease, room } from '../../cluster/test/support.js';
import { Locator } from '../src/locator.js';
import { RoomIndex } from '../src/room-index.js';

/** A lobby, hosts with these headrooms that only note what they are asked to restore, and rooms whose host is gone. */
async function afterCrash(headrooms, roomCount) {
  const log = pino({ enabled: false });
  const directory = new Directory(new MemoryStore(clock, Infinity), clock);
  const orphans = Array.from({ length: roomCount }, (_, index) => room(`${index}`, { ...NO_MEMBERS, host: 'gone' }));
  for (const orphan of orphans) await directory.writeRoom(orphan);
  for (const [id, headroom] of Object.entries(headrooms)) {
    await directory.renewLease({ ...lease(id), games: [{ id: 'tally' }], rooms: 0, headroom });
  }
  const asked = [];
  const connect = ({ id }) => ({
    id,
    async restore({ roomId }) {
      asked.push(id);
      await directory.claimRoom({ ...orphans[roomId], epoch: 2, host: id });
    },
  });
  const pool = new HostPool({ clock, connect, directory, log, registry: new Registry() });
  const locator = new Locator(directory, pool, new RoomIndex(directory, clock, log));
  return { orphans, asked, reach: (orphan) => locator.callOwnerOrRestore(orphan, async ({ id }) => id) };
}

it.each([
  [{ a: 0, b: 0.2 }, 1, 'b'],
  [{ a: 0, b: 0.2 }, 10, 'aaaaabbbbb'],
  [{ a: 0, b: 1 }, 8, 'aabbbbbb'],
])('shares out restores among hosts with the headrooms %o: %i go to %s', async (headrooms, roomCount, hosts) => {
  const { orphans, reach } = await afterCrash(headrooms, roomCount);
  expect((await Promise.all(orphans.map(reach))).sort().join('')).toBe(hosts);
});

it('has one host restore a room, however many of its players ask at once', async () => {
  const { orphans, asked, reach } = await afterCrash({ a: 1, b: 1 }, 1);
  const reached = await Promise.all([1, 2, 3].map(() => reach(orphans[0])));
  expect(asked).toHaveLength(1);
  expect(reached).toEqual([asked[0], asked[0], asked[0]]);
});

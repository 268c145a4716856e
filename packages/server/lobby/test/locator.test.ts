import { pino } from 'pino';
import { Registry } from 'prom-client';
import { expect, it } from 'vitest';
import { NO_MEMBERS } from '#core/seats';
import { Directory, HostPool, MemoryStore, systemClock as clock } from '#server/cluster';
import { lease, room } from '../../cluster/test/support.js';
import { Locator } from '../src/locator.js';
import { RoomIndex } from '../src/room-index.js';

it('has one host restore a room, however many of its players ask at once', async () => {
  const log = pino({ enabled: false });
  const directory = new Directory(new MemoryStore(clock, Infinity), clock);
  const orphan = room('1', { ...NO_MEMBERS, host: 'gone' });
  await directory.writeRoom(orphan);
  for (const id of ['a', 'b']) await directory.renewLease({ ...lease(id), games: [{ id: 'tally' }], headroom: 1 });
  const asked = [];
  const connect = ({ id }) => ({
    id,
    async restore() {
      asked.push(id);
      await directory.claimRoom({ ...orphan, epoch: 2, host: id });
    },
  });
  const pool = new HostPool({ clock, connect, directory, log, registry: new Registry() });
  const locator = new Locator(directory, pool, new RoomIndex(directory, clock, log));

  const reached = await Promise.all([1, 2, 3].map(() => locator.callOwnerOrRestore(orphan, async ({ id }) => id)));
  expect(asked).toHaveLength(1);
  expect(reached).toEqual([asked[0], asked[0], asked[0]]);
});

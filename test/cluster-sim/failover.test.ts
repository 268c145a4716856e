// Restores in a simulated cluster, where a test says exactly what goes wrong.
import { expect, it, vi } from 'vitest';
import { buildGame } from '#server/builds';
import { DirectoryError, LEASE_MS } from '#server/cluster';
import { fromRoot } from '../support/server.js';
import { TIMEOUTS } from './cluster.js';
import { runStory } from './story.js';

const built = await buildGame(fromRoot('test/cluster-sim/games/crowd'));

/** Runs the story with one player, whose match runs on `owner`. There is one other host. */
const simulate = (story) =>
  runStory(built, { hosts: 2 }, async (cluster, lobbyOf) => {
    const lobby = lobbyOf('device');
    const player = await lobby.quickJoin(built.id, { name: 'Ada' });
    await cluster.timeline.sleep(1000);
    const owner = cluster.hosts.find(({ manager }) => manager.runs(player.seat.room.id));
    await story({ cluster, player, owner, lobby });
  });

it('restores that the directory cuts short do not count against the match', () =>
  simulate(async ({ cluster, player, owner }) => {
    const reads = vi.spyOn(cluster.redis.store, 'readMatch');
    for (let count = 0; count < 5; count++) reads.mockRejectedValueOnce(new DirectoryError('slow'));
    owner.kill();
    await cluster.timeline.sleep(4000);
    expect([reads.mock.calls.length, player.status]).toEqual([6, 'connected']);
  }));

it('a match that waits for a restore is not listed for the host that last tried, and can still be rejoined', () =>
  simulate(async ({ cluster, player, owner, lobby }) => {
    const heir = cluster.hosts.find((process) => process !== owner);
    player.disconnect();
    owner.kill();
    const { record } = await cluster.redis.store.read(player.seat.room.id);
    await heir.host.context.directory.claimRoom({ ...record, epoch: 2, host: heir.host.id, restoresInARow: 1 });
    await cluster.timeline.sleep(TIMEOUTS.rejoinTimeoutMs + 3 * LEASE_MS);
    expect((await lobby.list()).rooms).toEqual([]);
    expect((await lobby.rejoin(player.seat)).status).toBe('connected');
  }));

it("a frozen host's match is taken as soon as its lease lapses", () =>
  simulate(async ({ cluster, player, owner }) => {
    const { redis, timeline } = cluster;
    owner.freeze(5 * LEASE_MS);
    while ((await redis.store.read(player.seat.room.id)).record.host === owner.host.id) await timeline.sleep(10);
    const { lapsedMs } = (await redis.store.leases()).find(({ lease }) => lease.id === owner.host.id);
    expect(lapsedMs).toBeGreaterThanOrEqual(0);
    expect(lapsedMs).toBeLessThan(150);
  }));

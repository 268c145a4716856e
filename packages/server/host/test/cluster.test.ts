import { describe, it, vi, type TestContext } from 'vitest';
import { buildGame } from '#server/builds';
import { tallyGames } from '../../../../test/support/cluster.js';
import { describeWith } from '../../../../test/support/programs.js';
import { startRedis } from '../../../../test/support/redis.js';
import { createRequest, openRoom, refusal, rejoin, startHost } from './support.js';

describeWith('redis-server', 'hosts that share a Redis', (program) => {
  async function startHosts(test: TestContext, ...each: Parameters<typeof startHost>[1][]) {
    const redis = await startRedis(program);
    test.onTestFinished(redis.stop);
    const hosts = await Promise.all(
      each.map((given) => startHost(test, { redisUrl: redis.url, drainTimeoutMs: 0, ...given })),
    );
    await Promise.all(hosts.map(({ pool }) => pool.refresh()));
    return hosts;
  }

  describe.concurrent('in one process', () => {
    it('spread a burst of creates, and refuse what none has room for', async (test) => {
      const hosts = await startHosts(test, { maxRooms: 2 }, { maxRooms: 2 });
      const create = (request = createRequest()) =>
        hosts[0].pool.place({ game: 'tally' }, (host, epoch) => host.create({ ...request, epoch }));
      const burst = await Promise.all([create(), create(), create(), create()]);
      test.expect(burst.filter((room) => room.host === hosts[0].host.id)).toHaveLength(2);
      test.expect(await refusal(create())).toBe('no_capacity');
    });

    it('leave a room that two were asked to create with the one asked last', async (test) => {
      const [first, second] = await startHosts(test, {}, {});
      const request = createRequest();
      await first.host.create(request);
      await second.host.create({ ...request, epoch: 2 });
      test
        .expect(
          await refusal(
            first.host.command({
              roomId: request.id,
              command: { type: 'join', party: [{ name: 'Ann', tokenHash: 'a' }] },
            }),
          ),
        )
        .toBe('NotOwnerError');
      await test.expect.poll(() => first.manager.load().rooms).toBe(0);
      test.expect(await refusal(first.host.create(request))).toBe('unavailable');
      test.expect(await first.directory.room(request.id)).toMatchObject({ host: second.host.id, members: [] });
    });

    it('restore nothing that its owner still runs', async (test) => {
      const [owner, other] = await startHosts(test, {}, {});
      const { roomId, join } = await openRoom(owner.host);
      await join();
      await test.expect.poll(() => other.directory.isSettled()).toBe(true);
      test.expect(await refusal(other.host.restore({ roomId }))).toBe('NotOwnerError');
      test.expect(await other.directory.room(roomId)).toMatchObject({ epoch: 1 });
    });

    it('move a room in a drain, with its seats, however short the rejoin timeout', async (test) => {
      const [owner, other] = await startHosts(test, {}, { rejoinTimeoutMs: 0 });
      const { roomId, join } = await openRoom(owner.host);
      const { token, id } = await join();
      owner.host.rooms.peek(roomId).apply({ type: 'presence', tokenHashes: [token] });
      await owner.host.drain();
      await test.expect.poll(() => refusal(owner.host.room({ roomId }))).toBe('NotOwnerError');
      test.expect(await rejoin(other.host, roomId, token)).toMatchObject({ room: { members: [{ id }], epoch: 2 } });
      test.expect([owner.manager.load().rooms, other.manager.load().rooms]).toEqual([0, 1]);
    });

    it("read a room's record once while its match is paused for a move", async (test) => {
      const [owner, other] = await startHosts(test, {}, {});
      const { roomId, join } = await openRoom(owner.host);
      await join();
      const reads = vi.spyOn(other.directory.store, 'read');
      const adopt = other.host.adopt.bind(other.host);
      other.host.adopt = (request) => (reads.mockClear(), adopt(request));
      await owner.host.drain();
      await test.expect.poll(() => other.metric('restores_total', 'drain')).toBe(1);
      test.expect(reads.mock.calls).toEqual([[roomId]]);
    });

    it('keep a room through a drain if it cannot move to the schema of the other', async (test) => {
      const [smaller] = tallyGames(test, 1, (source) => source.replace('max: 8', 'max: 1'));
      const [owner] = await startHosts(test, {}, { games: new Map([['tally', await buildGame(smaller)]]) });
      const { join } = await openRoom(owner.host);
      await Promise.all([join(), join()]);
      await owner.host.drain();
      await test.expect.poll(() => owner.logged.join()).toMatch(/stays here.*players\.max: seat 2 is taken/s);
      test.expect((await join()).room).toMatchObject({ host: owner.host.id, epoch: 1 });
      test.expect([owner.host.ready, await refusal(openRoom(owner.host))]).toEqual([false, 'no_capacity']);
    });

    it('take a room back when its move falls through, and pause no other for that host', async (test) => {
      const [owner, other] = await startHosts(test, {}, {});
      const { roomId, join } = await openRoom(owner.host);
      const { token } = await join();
      await Promise.all([openRoom(owner.host), openRoom(owner.host)]);
      // The other host begins to drain just as it is handed the first match.
      const adopt = other.host.adopt.bind(other.host);
      other.host.adopt = (request) => other.host.drain().then(() => adopt(request));
      await owner.host.drain();
      await test.expect.poll(() => owner.metric('restores_total', 'interrupted')).toBeGreaterThan(0);
      await test.expect.poll(() => other.manager.load().rooms).toBe(0);
      test.expect(await owner.metric('restores_total', 'interrupted')).toBe(1);
      test.expect((await rejoin(owner.host, roomId, token)).room).toMatchObject({ host: owner.host.id, epoch: 2 });
    });
  });
});

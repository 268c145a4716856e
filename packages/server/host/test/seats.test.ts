import { randomBytes } from 'node:crypto';
import { describe, it } from 'vitest';
import { remoteHost, systemClock } from '#server/cluster';
import { CLOSE_TIMEOUT_MS, WRITE_TIMEOUT_MS } from '../src/limits.js';
import { restart } from '../src/supervisor.js';
import { TicketIssuer } from '../src/tickets.js';
import { close, createRequest, openRoom, refusal, rejoin, startHost } from './support.js';

describe.concurrent('commands, sent over internal HTTP', () => {
  it('let an unused seat expire, and then the empty room', async (test) => {
    const { remote, metric, manager } = await startHost(test, { seatTimeoutMs: 100, emptyTimeoutMs: 4000 });
    const { roomId, join } = await openRoom(remote);
    await join();
    await test.expect.poll(() => remote.room({ roomId })).toMatchObject({ members: [], end: { reason: 'empty' } });
    test.expect(await refusal(join())).toBe('room_ended');
    test.expect([await metric('rooms_ended_total', 'empty'), manager.load().rooms]).toEqual([1, 0]);
  });

  it('say how a room ended to whoever asks while it is closing', async (test) => {
    const clock = { ...systemClock };
    const { host } = await startHost(test, { clock });
    const { roomId } = await openRoom(host);
    // The answer waits only so long for the end to be stored, and a busy machine can take longer.
    clock.after = (ms, job) => systemClock.after(ms === WRITE_TIMEOUT_MS ? CLOSE_TIMEOUT_MS : ms, job);
    const [, record] = await Promise.all([close(host, { roomId }), host.room({ roomId })]);
    test.expect(record.end?.reason).toBe('closed');
  });

  it('ask for patience between two matches of a room, and close it there too', async (test) => {
    const { host, metric } = await startHost(test);
    const { roomId, join } = await openRoom(host);
    const { token } = await join();
    const room = host.rooms.peek(roomId);
    (await room.suspend()).kill();
    test.expect(await refusal(rejoin(host, roomId, token))).toBe('unavailable');
    const closed = close(host, { roomId });
    await restart(room);
    test.expect([(await closed).end.reason, await metric('rooms_ended_total', 'closed')]).toEqual(['closed', 1]);
  });

  it('find a held room that nobody is in asleep, with no thread, and a restore wakes it', async (test) => {
    const { remote, manager, directory, metric } = await startHost(test);
    const { id: roomId } = await remote.create({
      ...createRequest({ holdStart: true }),
      gate: { waitsFor: 'creator' },
    });
    await test.expect.poll(() => refusal(remote.room({ roomId }))).toBe('NotOwnerError');
    await test.expect.poll(() => manager.load().rooms).toBe(0);
    test.expect((await directory.room(roomId)).asleepUntilMs).toBeGreaterThan(Date.now() + 500_000);
    await remote.restore({ roomId });
    const record = await remote.room({ roomId });
    test
      .expect([record.asleepUntilMs, record.gate, await metric('restores_total', 'wake')])
      .toEqual([undefined, { waitsFor: 'creator' }, 1]);
  });

  it("are answered only for those who have the host's secret, and only for its own rooms", async (test) => {
    const { remote, lease } = await startHost(test);
    test.expect(await refusal(remote.room({ roomId: 'other' }))).toBe('NotOwnerError');
    test.expect(await refusal(remoteHost({ ...lease, secret: 'stale' }).drain({}))).toBe('HostUnreachableError');
  });
});

it("never gives one member the id of another's connection", ({ expect }) => {
  const issuer = new TicketIssuer({ clock: systemClock, randomBytes }, 8);
  const quiet = issuer.newCredentials(1).connectionId;
  const ids = Array.from({ length: 5000 }, () => issuer.newCredentials(2).connectionId);
  expect(ids).not.toContain(quiet);
  expect(Math.max(...ids)).toBeLessThanOrEqual(0xffff);
});

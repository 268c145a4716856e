import { describe, it } from 'vitest';
import { hashPassword } from '#server/host';
import { decodeTicket } from '#core/wire';
import { MAX_SPECTATORS } from '../src/limits.js';
import { Lines } from '../src/lines.js';
import { remoteHost } from '#server/cluster';
import { openRoom, party, refusal, startHost } from './support.js';

describe.concurrent('seats, asked for over internal HTTP', () => {
  it('seats a party whole or not at all, and spectators apart', async (test) => {
    const { remote } = await startHost(test);
    const { roomId, join } = await openRoom(remote);
    const grants = await remote.join({ roomId, party: party(6) });
    test.expect(grants.map(({ player }) => player)).toEqual([1, 2, 3, 4, 5, 6]);
    test.expect(await refusal(remote.join({ roomId, party: party(3) }))).toBe('room_full');

    const watchers = await remote.join({ roomId, party: party(MAX_SPECTATORS), spectator: true });
    test.expect(await refusal(join({}, { spectator: true }))).toBe('room_full');
    test.expect((await join()).player).toBe(7);
    const connectionIds = [...grants, ...watchers].map(({ ticket }) => decodeTicket(ticket).connectionId);
    test.expect(new Set(connectionIds).size).toBe(6 + MAX_SPECTATORS);

    const closed = await openRoom(remote, { allowSpectators: false });
    test.expect(await refusal(closed.join({}, { spectator: true }))).toBe('no_spectators');
  });

  it('asks for the password unless the creator or the lobby vouches, and keeps no secret', async (test) => {
    const { remote, directory, logged, lease } = await startHost(test);
    const { roomId, join, creatorKey } = await openRoom(remote, { passwordHash: await hashPassword('caf\u00e9 noir') });
    test.expect(await refusal(join({ creatorKey: 'guess', creator: true }))).toBe('password_required');
    test.expect(await refusal(join({}, { password: 'cafe noir' }))).toBe('wrong_password');
    const grants = [
      await join({ creator: true }, { password: 'cafe\u0301 noir' }),
      await join({ creatorKey }),
      await join({ creator: true }, { invited: true }),
    ];
    const stored = (await directory.room(roomId))!;
    test.expect(stored.seats.map(({ creator }) => creator)).toEqual([false, true, true]);
    for (const secret of [
      'noir',
      creatorKey,
      lease.secret,
      ...grants.flatMap(({ token, ticket }) => [token, ticket]),
    ]) {
      test.expect(JSON.stringify([stored, logged])).not.toContain(secret);
    }
  });

  it('gives an identity one seat, and bars it once it is kicked', async (test) => {
    const { remote } = await startHost(test);
    const { roomId, join, creatorKey } = await openRoom(remote);
    const first = await join({ identity: 'ann' });
    const creator = await join({ creatorKey });
    await remote.join({ roomId, party: party(6) });
    const { token, seatId } = await join({ identity: 'ann' });
    test.expect(seatId).toBe(first.seatId);
    test.expect(await refusal(remote.rejoin({ roomId, token: first.token }))).toBe('seat_expired');
    test.expect(await refusal(join({ identity: 'ann' }, { spectator: true }))).toBe('already_seated');

    test
      .expect(await refusal(remote.kick({ roomId, by: { secret: token }, seatId: creator.seatId })))
      .toBe('forbidden');
    await remote.kick({ roomId, by: { secret: creator.token }, seatId });
    test.expect(await refusal(remote.rejoin({ roomId, token }))).toBe('kicked');
    test.expect(await refusal(join({ identity: 'ann' }))).toBe('kicked');
  });

  it('gives a freed number to the very next join, under a new seat id', async (test) => {
    const { host } = await startHost(test);
    const { roomId, join } = await openRoom(host);
    const [, second] = await host.join({ roomId, party: party(8) });
    const [, next] = await Promise.all([host.leave({ roomId, token: second.token }), join()]);
    test.expect([next.player, next.seatId]).toEqual([2, 9]);
    test.expect(await refusal(host.rejoin({ roomId, token: second.token }))).toBe('seat_expired');
  });

  it('lets an unused seat expire, and then the empty room', async (test) => {
    const { remote, metric, manager } = await startHost(test, { seatTimeoutMs: 100, emptyTimeoutMs: 1500 });
    const { roomId, join } = await openRoom(remote);
    await join();
    await test.expect.poll(() => remote.room({ roomId })).toMatchObject({ seats: [], end: { reason: 'empty' } });
    test.expect(await refusal(join())).toBe('room_ended');
    test.expect([await metric('rooms_ended_total', 'empty'), manager.load().rooms]).toEqual([1, 0]);
  });

  it('lets no number of rejoins hold a seat that is never used', async (test) => {
    const { host } = await startHost(test, { seatTimeoutMs: 300 });
    const { roomId, join } = await openRoom(host);
    const { token } = await join();
    await test.expect.poll(() => refusal(host.rejoin({ roomId, token }))).toBe('seat_expired');
  });

  it('says how a room ended to whoever asks while it is closing', async (test) => {
    const { host } = await startHost(test);
    const { roomId } = await openRoom(host);
    const [, record] = await Promise.all([host.close({ roomId, by: 'operator' }), host.room({ roomId })]);
    test.expect(record.end?.reason).toBe('closed');
  });

  it('asks for patience between two matches of a room, and closes it there too', async (test) => {
    const { host, metric } = await startHost(test);
    const { roomId, join } = await openRoom(host);
    const { token } = await join();
    const room = host.rooms.peek(roomId);
    (await room.suspend()).kill();
    test.expect(await refusal(host.rejoin({ roomId, token }))).toBe('unavailable');
    const closed = host.close({ roomId, by: 'operator' });
    await host.starter.restart(room);
    test.expect([(await closed).end.reason, await metric('rooms_ended_total', 'closed')]).toEqual(['closed', 1]);
  });

  it('holds the start for the creator, but not for one who never comes', async (test) => {
    const { remote } = await startHost(test, { rejoinTimeoutMs: 100 });
    const held = await openRoom(remote, { holdStart: true });
    await held.join({ creatorKey: held.creatorKey });
    const deserted = await openRoom(remote, { holdStart: true });
    await deserted.join();
    await test.expect.poll(() => remote.room(deserted)).toMatchObject({ startHeld: false });
    test.expect(await remote.room(held)).toMatchObject({ startHeld: true });
    await remote.releaseStart({ roomId: held.roomId, by: { secret: held.creatorKey } });
    test.expect(await remote.room(held)).toMatchObject({ startHeld: false });
  });

  it('answers only those who have its secret, and only for its own rooms', async (test) => {
    const { remote, lease } = await startHost(test);
    test.expect(await refusal(remote.room({ roomId: 'other' }))).toBe('NotOwnerError');
    test.expect(await refusal(remoteHost({ ...lease, secret: 'stale' }).drain({}))).toBe('HostUnreachableError');
  });
});

it("never gives one seat the id of another's connection", ({ expect }) => {
  const lines = new Lines(8);
  const quiet = lines.newCredentials(1).connectionId;
  const ids = Array.from({ length: 5000 }, () => lines.newCredentials(2).connectionId);
  expect(ids).not.toContain(quiet);
  expect(Math.max(...ids)).toBeLessThanOrEqual(0xffff);
});

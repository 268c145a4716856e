import { readdirSync, readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { buildGame } from '#server/builds';
import { decodeCheckpoint, replayHeader, verifyReplay } from '#core/record';
import { MatchStartError, NoCapacityError } from '#server/runtime';
import { scaled } from '../../../../test/support/scale.js';
import { bindUdp, expectHeard, fault, faulty, startRig } from './rig.js';

describe('starting', () => {
  it('a game that takes 2 s to start can be entered at once, and is no hang', async () => {
    const { start } = await startRig();
    const { match, join } = await start({ game: await buildGame('test/games/slow-start') });
    const player = await join();
    await expect.poll(() => player.state().tick).toBeGreaterThan(5);
    expect(match.stats().dropped.connection).toBe(0);
  });

  it('answers handshakes between the ticks of a slow room', async () => {
    const { start } = await startRig();
    const { match, join } = await start({ game: await buildGame('test/games/slow-rate') });
    for (const transport of ['udp', 'ws', 'udp', 'ws', 'udp', 'ws']) await join(transport);
    expect(match.stats().ticks).toBeLessThan(5);
  });

  it('aborted starts leave no room, thread or port behind', async () => {
    const { manager, start, emptied, metric } = await startRig();
    const count = scaled(16, 50);
    const starts = Array.from({ length: count }, async (_, index) => {
      const reservation = await manager.reserve({ id: `aborted${index}`, game: faulty });
      const starting = start({}, reservation);
      if (index % 2) await starting;
      reservation.kill();
      await starting;
    });
    const refusals = (await Promise.allSettled(starts)).filter(({ status }) => status === 'rejected');
    expect(refusals.map(({ reason }) => reason.message)).toEqual(Array(count / 2).fill('The match was stopped'));
    await emptied();
    await expect.poll(() => metric('roomkeep_threads')).toBe(1);
  });

  it('skips a port in use for a slow room, whose thread binds it', async () => {
    const { start, udpPorts } = await startRig();
    await bindUdp(udpPorts.first);
    const { match, join } = await start({ game: await buildGame('test/games/slow-rate') });
    expect(match.udpPort).toBeGreaterThan(udpPorts.first);
    await join();
  });

  it('skips ports that are in use, and refuses when none is left', async () => {
    const { start, udpPorts, metric } = await startRig({ ports: 4 });
    await bindUdp(udpPorts.first);
    await bindUdp(udpPorts.first + 2);
    const rooms = [await start(), await start()];
    expect(rooms.map(({ match }) => match.udpPort - udpPorts.first)).toEqual([1, 3]);
    await expect(start()).rejects.toEqual(new NoCapacityError('ports'));
    for (const room of rooms) await expectHeard(await room.join(), 1);
    expect(await metric('roomkeep_udp_ports_in_use')).toBe(2);
  });

  it('holds to its most rooms in a burst, and has room again the moment that one ends', async () => {
    const { start, manager } = await startRig({ maxRooms: 2, ports: 2 });
    const [first, , third] = await Promise.allSettled([start(), start(), start()]);
    expect(third.reason).toEqual(new NoCapacityError('rooms'));
    expect(manager.load()).toMatchObject({ rooms: 2, headroom: 0, shortage: 'rooms' });
    await first.value.join();
    first.value.close();
    await first.value.outcome;
    expect((await start()).match.udpPort).toBe(first.value.match.udpPort);
  });

  it('refuses a damaged checkpoint, and keeps nothing', async () => {
    const { start, emptied } = await startRig();
    await expect(start({ checkpoint: new Uint8Array(40) })).rejects.toThrow(MatchStartError);
    await emptied();
  });

  it('listens on IPv4 and IPv6', async ({ skip }) => {
    skip(!JSON.stringify(networkInterfaces()).includes('"::1"'), 'This machine has no IPv6');
    const { join } = await (await startRig()).start();
    await expectHeard(await join('udp', { host: '::1' }), 1);
    await expectHeard(await join('udp', { host: '127.0.0.1' }), 2);
  });
});

describe('running', () => {
  it('reports who comes and goes, holds the start, and saves as it runs', async () => {
    const { start } = await startRig({ bind: '127.0.0.1' });
    const { apply, join, commands, saves } = await start({ holdStart: true });
    const [first, second] = [await join('udp'), await join('ws')];
    await expect.poll(() => saves.length).toBeGreaterThan(0);
    expect(commands.map(({ tokenHashes }) => tokenHashes)).toEqual([['token1'], ['token1', 'token2']]);

    apply({ type: 'start', by: 'operator' });
    await expect.poll(() => saves.at(-1).tick).toBeGreaterThan(0);
    apply({ type: 'kick', by: 'operator', memberId: 1 });
    await expect.poll(() => first.closeReason).toBe('kicked');
    second.disconnect();
    await expect.poll(() => commands).toContainEqual({ type: 'presence', tokenHashes: [] });
  });

  it('prepares a physics engine in each thread, and moves its match with the replay intact', async () => {
    const game = await buildGame('test/games/stack');
    const { start } = await startRig();
    const from = await start({ game });
    (await from.join()).setInput({ push: 1 });
    await expect.poll(() => from.match.stats().tick).toBeGreaterThan(60);
    const moved = await from.match.suspend();
    from.match.redirect();

    const to = await start({ game, checkpoint: moved.checkpoint, seats: from.seats() });
    await to.join();
    await expect.poll(() => to.match.stats().tick).toBeGreaterThan(moved.tick + 120);
    const last = await to.match.suspend();
    const saves = [...from.saves, moved, ...to.saves, last];
    const { stateHash: layoutHash, tickRate } = game.layout;
    const header = {
      game: game.id,
      build: game.build,
      layoutHash,
      tickRate,
      seed: 1,
      options: {},
      roomName: '',
      startedAt: 0,
    };
    const replay = Buffer.concat([replayHeader(header), ...saves.map(({ replayChunk }) => replayChunk)]);
    expect(verifyReplay(replay, () => game.game)).toMatchObject({ ok: true, info: { lastTick: last.tick } });
  });

  it('moves a match to a reserved thread at the very tick at which it stopped', async () => {
    const { start, manager } = await startRig();
    const from = await start();
    await expectHeard(await from.join(), 7);
    const reservation = await manager.reserve({ id: 'moved', game: faulty });
    const { tick, checkpoint } = await from.match.suspend();
    expect(decodeCheckpoint(checkpoint).tick).toBe(tick);

    const to = await start({ checkpoint, seats: from.seats() }, reservation);
    from.match.redirect();
    expect(to.match.udpPort).toBe(reservation.udpPort);
    expect(to.match.stats().tick).toBe(tick);
    const player = await to.join();
    await expect.poll(() => player.state().players[0]?.ticksPushed).toBeGreaterThan(0);
    await from.match.closed;
    await expect(from.match.suspend()).rejects.toThrow(/moved/);
  });

  it("has a room's series until it ends, and its game's histograms after", async () => {
    const { play, metric, registry, manager } = await startRig();
    const { id, match, close } = await play({ options: { dots: 3, workMs: 2 } });
    await expect.poll(() => metric('roomkeep_room_ticks_total', { room: id, game: 'faulty' })).toBeGreaterThan(30);
    expect(await metric('roomkeep_room_entities')).toBe(3);
    expect(await metric('roomkeep_room_players')).toBe(1);
    expect(await metric('roomkeep_room_sent_bytes_total')).toBeGreaterThan(0);
    expect(await metric('roomkeep_room_tick_seconds_total')).toBeGreaterThan(30 * 0.002);
    expect(manager.load().tickShare).toBeGreaterThan(0);

    close();
    await match.closed;
    expect(await registry.metrics()).not.toContain(id);
    expect(await metric('roomkeep_tick_duration_seconds_count')).toBe(match.stats().ticks);
    expect(await metric('roomkeep_tick_duration_seconds_bucket', { le: 0.001 })).toBe(0);
    expect(await metric('roomkeep_tick_lateness_seconds_count', { game: 'faulty' })).toBeGreaterThan(0);
  });
});

describe('threads', () => {
  /** Linux lists a process's threads; elsewhere this is always 0. */
  const count = (what) => (process.platform === 'linux' ? readdirSync(`/proc/self/${what}`).length : 0);

  it.each([
    ['reused after a clean end', 'none', 2],
    ['not reused after a crash', 'throw', 1],
    ['not reused after a match that left a global', 'litter', 1],
  ])('are %s', async (_, name, threads) => {
    const { play, metric } = await startRig();
    const { match, outcome, close } = await play(fault(name, { at: 10 }));
    await (name === 'throw' ? outcome : expect.poll(() => match.stats().tick).toBeGreaterThan(10));
    close();
    await match.closed;
    await expect.poll(() => metric('roomkeep_threads', { state: 'spare' }), { timeout: 3000 }).toBe(threads);
  });

  it('can be closed at any moment of their start', async () => {
    for (let delayMs = 0; delayMs < 120; delayMs += scaled(15, 1)) {
      const { manager, start, metric } = await startRig();
      const starts = Promise.allSettled([start(), start(), start(), start()]);
      await sleep(delayMs);
      await manager.close();
      await starts;
      expect([await metric('roomkeep_threads'), await metric('roomkeep_udp_ports_in_use')]).toEqual([0, 0]);
    }
  });

  it('load none of the large libraries', () => {
    expect(readFileSync('dist/worker.cjs', 'utf8')).not.toMatch(/node_modules\/(zod|pino|prom-client)/);
  });

  it('memory, threads, descriptors and series level off over waves of rooms', async () => {
    const { start, emptied, registry, manager } = await startRig();
    const [waves, roomsAWave] = scaled([15, 4], [102, 10]);
    const levels = [];
    for (let wave = 0; wave < waves; wave++) {
      const rooms = await Promise.all(Array.from({ length: roomsAWave }, () => start({ options: { dots: 50 } })));
      await Promise.all(rooms.map(({ join }, index) => join(index % 2 ? 'ws' : 'udp')));
      for (const room of rooms) room.close();
      await emptied();
      await manager.warm();
      const series = (await registry.metrics()).split('\n').length;
      levels.push({ memory: process.memoryUsage.rss(), threads: count('task'), descriptors: count('fd'), series });
    }
    for (const measure of Object.keys(levels[0])) {
      const peak = (third) =>
        Math.max(...levels.slice((third * waves) / 3, ((third + 1) * waves) / 3).map((level) => level[measure]));
      expect(peak(2), measure).toBeLessThanOrEqual(peak(1) * 1.1);
    }
  });
});

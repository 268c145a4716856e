import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { replayHeader, verifyReplay } from '#core/record';
import { scaled } from '../../../../test/support/scale.js';
import { expectHeard, expectTicking, fault, faulty, startRig, tickLead } from './rig.js';

function lineOf(text) {
  const lines = readFileSync('test/games/faulty/rules.ts', 'utf8').split('\n');
  return `faulty/rules.ts:${lines.findIndex((line) => line.includes(text)) + 1}:`;
}

describe('a thread for each match', () => {
  it('each match ends with its own reason, and a neighbour keeps its rate', async () => {
    const { play, emptied } = await startRig();
    const neighbour = await play();
    const names = ['finish', 'throw', 'hang', 'leak', 'leakBuffers', 'lateThrow', 'none'];
    const rooms = {};
    for (const name of names) rooms[name] = await play(fault(name));
    const lineup = { members: [], leavers: [], rowsWanted: [], removed: {}, closing: 'empty' };
    rooms.none.match.tell({ type: 'follow', lineup });
    const suspension = rooms.hang.match.suspend();
    suspension.catch(() => {});

    await expect.poll(() => rooms.hang.match.stats().tick).toBeGreaterThan(0);
    expect(await rooms.finish.outcome).toMatchObject({ reason: 'finished', tick: 5, result: expect.any(Object) });
    expect(await rooms.none.outcome).toMatchObject({ reason: 'empty' });
    expect(await rooms.hang.outcome).toMatchObject({ reason: 'hung', lastSave: undefined });
    expect((await rooms.hang.outcome).error).toMatch(new RegExp(`in misbehave\n.*${lineOf('for (;;)')}`));
    await expect(suspension).rejects.toThrow(/hung/);
    for (const [name, error] of [
      ['throw', lineOf('thrown on purpose')],
      ['lateThrow', lineOf('thrown late on purpose')],
      ['leak', 'memory'],
      ['leakBuffers', 'memory'],
    ]) {
      expect(await rooms[name].outcome).toMatchObject({ reason: 'crashed', error: expect.stringContaining(error) });
    }

    await expectTicking(neighbour.match);
    expect(neighbour.match.stats().skippedTicks).toBe(0);
    neighbour.match.kill();
    await emptied();
  });

  it('leaves a whole replay of a crash', async () => {
    const options = fault('throw', { at: 70 }).options;
    const { saves, outcome } = await (await startRig()).play({ options });
    const { lastSave, tick } = await outcome;
    const { id: game, build, layout } = faulty;
    const header = replayHeader({
      game,
      build,
      layoutHash: layout.hash,
      tickRate: 60,
      seed: 1,
      options,
      roomName: '',
      startedAt: 0,
    });
    const replay = Buffer.concat([header, ...[...saves, lastSave].map(({ replayChunk }) => replayChunk)]);
    expect(tick).toBe(70);
    expect(await verifyReplay(replay, () => faulty.game)).toMatchObject({ ok: true, fault: { tick } });
  });

  it('keeps to the clock with 8 ms of work a tick, and bounds its catch-up after a stall', async () => {
    const seconds = scaled(2, 60);
    const stallsAt = (seconds + 2) * 60;
    const { match } = await (await startRig()).play(fault('stall', { workMs: 8, at: stallsAt }));
    const before = await tickLead(match);
    await sleep(seconds * 1000);
    expect(Math.abs((await tickLead(match)) - before)).toBeLessThanOrEqual(2);

    await expect.poll(() => match.stats().tick).toBeGreaterThan(stallsAt + 30);
    expect(match.stats().skippedTicks).toBeGreaterThan(20);
    expect(match.stats().lateTicks).toBeGreaterThan(0);
  });
});

describe('several matches in a thread', () => {
  it('a throw ends only its own match', async () => {
    const { start, play, metric } = await startRig({ matchesPerThread: 3 });
    const neighbour = await start();
    const player = await neighbour.join('ws');
    const thrower = await play(fault('throw', { at: 30 }));
    expect(await metric('roomkeep_threads', { state: 'busy' })).toBe(1);
    expect(await thrower.outcome).toMatchObject({ reason: 'crashed' });
    await thrower.match.closed;
    await expectHeard(player, 3);
  });

  it.each([
    ['block', 'hung'],
    ['lateThrow', 'crashed'],
  ])('after a %s, the guilty match ends and the others are interrupted', async (name, reason) => {
    const { start, play, emptied } = await startRig({ matchesPerThread: 3 });
    const rooms = [await play(), await start(fault(name)), await play()];
    rooms[1].join().catch(() => {});
    const outcomes = await Promise.all(rooms.map(({ outcome }) => outcome));
    expect(outcomes.map((outcome) => outcome.reason)).toEqual(['interrupted', reason, 'interrupted']);
    await emptied();

    const restored = await start({ checkpoint: rooms[0].saves.at(-1).checkpoint });
    await expectHeard(await restored.join(), 1);
  });
});

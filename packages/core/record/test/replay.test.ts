import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { describeReplay, endChunk, replayHeader, ReplayPlayer, verifyReplay } from '#core/record';
import { compileSchema, Frame, initially, int, seededRandom } from '#core/sim';
import coins from '../../../../examples/coins/rules.js';
import { scaled } from '../../../../test/support/scale.js';
import { randomFrames, sprawl } from '../../sim/test/support.js';
import { altered, concat, fileOf, headerOf, problemOf, record } from './support.js';

const framesOf = (seed, count) => randomFrames(compileSchema(sprawl.schema), seed, count);
const plus = (system) => ({ ...sprawl, rules: { ...sprawl.rules, systems: [...sprawl.rules.systems, system] } });
const verify = (file, game = sprawl) => verifyReplay(file, () => game);
const match = record(sprawl, framesOf(1, 220));

describe('a replay', () => {
  it('runs again to the same hashes, whatever the players did', () => {
    for (let seed = 0; seed < scaled(10, 2_000); seed++) {
      const { ok, matchingHashes } = verify(record(sprawl, framesOf(seed, 125)).file);
      expect({ seed, ok, matchingHashes }).toEqual({ seed, ok: true, matchingHashes: 12 });
    }
  });

  it('describes itself without its game', () => {
    const info = describeReplay(match.file);
    expect(info).toMatchObject({
      ...headerOf(sprawl),
      lastTick: 220,
      gap: undefined,
      end: { reason: 'closed', tick: 220 },
    });
    expect(info.builds).toMatchObject([{ tick: 1, build: 'one' }]);
    expect(info.names[0]).toMatchObject({ tick: 1, name: 'one@1' });
  });

  it('spends a bit on a tick in which nothing changes', () => {
    const { chunks } = record(coins, Array(99).fill(new Frame(compileSchema(coins.schema))), { end: null });
    expect(chunks[1].length).toBeLessThan(50);
  });

  it('names the first hashed tick that differs', () => {
    const changed = plus((w) => w.tick === 73 && w.random());
    expect(verify(match.file, changed)).toMatchObject({
      ok: false,
      differsAt: 80,
      message: expect.stringContaining('tick 70'),
    });
  });

  it('of a crash throws again on the same tick', () => {
    const faulty = plus((w) => w.tick === 73 && w.missing());
    const { file } = record(faulty, framesOf(1, 99));
    expect(verify(file, faulty)).toMatchObject({ ok: true, fault: { tick: 73 } });
    expect(verify(file)).toMatchObject({ ok: false, differsAt: 73 });
    expect(verify(match.file, faulty)).toMatchObject({ ok: false, differsAt: 73 });
  });

  it('of a crash in `interest` does too', () => {
    const faulty = { ...sprawl, rules: { ...sprawl.rules, interest: (w) => w.missing() } };
    const { chunks } = record(faulty, framesOf(1, 1), { end: null });
    const file = fileOf(faulty, [...chunks, endChunk({ reason: 'crashed', tick: 1, threw: true })]);
    expect(verify(file, faulty)).toMatchObject({ ok: true, fault: { system: 'interest' } });
    const player = new ReplayPlayer(file, () => faulty);
    player.step();
    expect(player.scene(player.info.names[0].player).count()).toBe(1);
  });

  it('follows a restore to an earlier tick, under a build with other starting values', () => {
    const schema = { ...sprawl.schema, input: { ...sprawl.schema.input, push: initially(2, int(-3, 3)) } };
    const games = { one: sprawl, two: { ...plus((w) => w.random()), schema } };
    const resumed = record(games.two, framesOf(2, 70), { save: match.saves[100], build: 'two' });
    const file = fileOf(sprawl, [...match.chunks.slice(0, 3), ...resumed.chunks]);
    const { ok, info, matchingHashes } = verifyReplay(file, (build) => games[build]);
    expect([ok, info.lastTick, matchingHashes]).toEqual([true, 170, 17]);
    expect(info.builds).toMatchObject([
      { tick: 1, build: 'one' },
      { tick: 101, build: 'two' },
    ]);
    expect(info.names.filter(({ tick, name }) => tick > 100 && name.startsWith('one'))).toEqual([]);
    expect(() => verifyReplay(file, (build) => ({ one: sprawl })[build])).toThrow('needs build two');
  });

  it.each([false, true])(
    'of a NaN names the system that wrote it, as the live match does (after a save: %s)',
    (saves) => {
      const typo = (w) => w.tick === 90 && (w.player.score[1] += w.input(1).dz);
      const faulty = { ...sprawl, rules: { ...sprawl.rules, systems: [typo, ...sprawl.rules.systems] } };
      const room = new TestRoom(faulty, { allowFaults: true });
      room.join({ rules: false });
      room.run(700);
      if (saves) room.save();
      room.runUntil(() => room.end !== undefined);
      const blame = 'typo, on tick 90: player.score is NaN for player 1';
      expect([room.end.error, verify(room.replay(), faulty).message]).toEqual([
        expect.stringContaining(blame),
        expect.stringContaining(blame),
      ]);
    },
  );

  it('of a crash holds nothing of what was thrown', () => {
    const faulty = plus((w) => {
      if (w.tick === 9) throw new Error('the ace of spades');
    });
    const room = new TestRoom(faulty, { allowFaults: true });
    room.join({ rules: false });
    room.runUntil(() => room.end !== undefined);
    expect(room.end.error).toContain('the ace of spades');
    expect(describeReplay(room.replay()).end).toEqual({ reason: 'crashed', tick: 9, threw: true });
    expect(verify(room.replay(), faulty).ok).toBe(true);
  });

  it('reports a gap, and checks what comes before it', () => {
    const verdict = verify(fileOf(sprawl, match.chunks.toSpliced(2, 1)));
    expect(verdict).toMatchObject({ ok: false, matchingHashes: 10, info: { gap: { firstTick: 101, lastTick: 150 } } });
  });

  it('can be ended by a host, or have no ticks at all', () => {
    const hung = fileOf(sprawl, [match.chunks[0], endChunk({ reason: 'hung' })]);
    expect(verify(hung)).toMatchObject({ ok: true, info: { end: { reason: 'hung', tick: 50 } } });
    expect(verify(record(sprawl, []).file)).toMatchObject({ ok: true, info: { lastTick: 0 } });
  });

  it('tells damage, a newer format and another schema apart', () => {
    const { file } = match;
    const problems = [...file.keys()].map((at) => problemOf(() => describeReplay(file.with(at, file[at] ^ 1))));
    expect(problems.filter((problem) => problem !== 'damaged')).toEqual([]);
    expect(problemOf(() => describeReplay(file.subarray(0, -1)))).toBe('damaged');
    expect(problemOf(() => describeReplay(altered(replayHeader(headerOf(sprawl)), 8, 3)))).toBe('newer-format');
    expect(problemOf(() => verify(file, coins))).toBe('other-schema');
  });

  it('is run or refused, whatever lies behind valid checksums', () => {
    const blocks = [replayHeader(headerOf(sprawl)), ...record(sprawl, framesOf(3, 12)).chunks];
    const random = seededRandom(1);
    const problems = new Set();
    for (let round = 0; round < scaled(1_000, 1_000_000); round++) {
      const index = Math.floor(random() * blocks.length);
      const block = altered(blocks[index], 14 + Math.floor(random() * (blocks[index].length - 14)), random() * 256);
      problems.add(problemOf(() => verify(concat(blocks.with(index, block)))));
    }
    expect([...problems]).toEqual(expect.arrayContaining(['none', 'damaged']));
  });
});

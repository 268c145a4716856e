// As frozen.test.ts, for a game in lockstep. Its checkpoint also holds orders that had not yet taken effect.
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { verifyReplay } from '#core/record';
import game from './frozen-lockstep/rules.js';
import { readFrozen, restoredAndReplayed } from './support.js';

const [checkpoint, replay] = readFrozen('frozen-lockstep');
/** The checkpoint was taken while these two orders waited: one not yet due, and one partly sent. */
const ORDERED = { motto: 'früh übt sich', mural: Array.from({ length: 120 }, (_, cell) => cell + 1) };

describe('format 1, in lockstep,', () => {
  it('has a replay that verifies, through a restore and a move, to its result', () => {
    const { ok, matchingHashes, info, result } = verifyReplay(replay, () => game);
    expect([ok, matchingHashes, info.lastTick, info.end.reason]).toEqual([true, 10, 200, 'finished']);
    expect(new Set(info.names.map(({ name }) => name))).toEqual(new Set(['Guest', 'Zoë', '健']));
    expect(result.match).toEqual(ORDERED);
    expect(result.players.map(({ caught }) => caught > 0)).toEqual([true, true]);
  });

  it('has a checkpoint that holds the world of that replay', () => {
    const { restored, replayed } = restoredAndReplayed(game, checkpoint, replay);
    expect([restored.world.options.speed, restored.world.match.motto, restored.world.match.mural[0]]).toEqual([
      7.5,
      '',
      0,
    ]);
    expect(restored.save()).toEqual(replayed.save());
  });

  it('has a checkpoint that a room goes on from, with its waiting orders, and its clients in step', () => {
    const room = new TestRoom(game, { holdStart: true });
    // The players at the checkpoint were members 1 and 5.
    const clients = [1, 2, 3, 4, 5].map((id) => room.join({ spectator: id > 1 && id < 5 }));
    room.runUntil(() => clients.every(({ status }) => status === 'connected'));
    room.run(100);
    room.restore({ checkpoint });
    room.runUntil(() => clients.every(({ result }) => result));
    for (const client of clients) {
      expect([client.result.match, client.state().match, client.stats.corrections]).toEqual([ORDERED, ORDERED, 0]);
    }
  });
});

// As frozen.test.ts, for a game in lockstep. Its checkpoint also holds orders that had not yet taken effect.
import { readFileSync } from 'node:fs';
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { decodeCheckpoint, ReplayPlayer, verifyReplay } from '#record';
import { Simulation } from '#sim';
import game from './frozen-lockstep/rules.js';

const [checkpoint, replay] = ['checkpoint', 'replay'].map((kind) =>
  readFileSync(new URL(`frozen-lockstep/match.${kind}`, import.meta.url)),
);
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
    const { tick, seed, world } = decodeCheckpoint(checkpoint);
    const restored = new Simulation(game, { seed });
    restored.restore(world);
    const player = new ReplayPlayer(replay, () => game);
    player.seek(tick);
    expect([restored.world.options.speed, restored.world.match.motto, restored.world.match.mural[0]]).toEqual([
      7.5,
      '',
      0,
    ]);
    expect(restored.save()).toEqual(player.simulation.save());
  });

  it('has a checkpoint that a room goes on from, with its waiting orders, and its clients in step', () => {
    const room = new TestRoom(game);
    const clients = [room.join(), room.join()];
    room.restore({ checkpoint });
    room.runUntil(() => clients.every(({ result }) => result));
    for (const client of clients) {
      expect([client.result.match, client.state().match, client.stats.corrections]).toEqual([ORDERED, ORDERED, 0]);
    }
  });
});

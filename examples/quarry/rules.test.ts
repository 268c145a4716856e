import { TestRoom } from 'roomkeep/testing';
import { expect, test } from 'vitest';
import bot from './bot.js';
import game, { GOAL } from './rules.js';

test('a late joiner on a bad connection gets the whole grid, with every hole in it', () => {
  const room = new TestRoom(game, { seed: 1 });
  const miner = room.join({ bot });
  room.runUntil(() => room.world.player.gold[miner.player] >= GOAL / 4, 60_000);
  miner.leave();

  const late = room.join({ link: { latencyMs: 75, loss: 0.1 } });
  room.run(3000);

  expect([...late.scene().match.tiles]).toEqual([...room.world.match.tiles]);
});

test('a bot digs its way to a win', () => {
  const room = new TestRoom(game, { seed: 2, link: { latencyMs: 50 } });
  const miner = room.join({ bot });
  room.runUntil(() => miner.result !== undefined, 120_000);

  // A result leaves long arrays out.
  expect(miner.result?.match).toEqual({ winner: miner.player });
  expect(miner.result?.players[0].gold).toBe(GOAL);
});

// A room and its players on a simulated clock and network: minutes of play take a moment.
import { TestRoom } from 'roomkeep/testing';
import { expect, test } from 'vitest';
import bot from './bot.js';
import game, { GOAL } from './rules.js';

test('a bot on a bad connection beats a player who stands still', () => {
  const room = new TestRoom(game, { seed: 1 });
  room.join({ name: 'Idle' });
  const racer = room.join({ name: 'Racer', bot, link: { latencyMs: 75, loss: 0.05 } });

  room.runUntil(() => racer.result !== undefined, 120_000);

  expect(racer.result?.match.winner).toBe(racer.player);
  expect(room.world.player.score[racer.player]).toBe(GOAL);
});

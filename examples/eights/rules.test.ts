import { TestRoom } from 'roomkeep/testing';
import { expect, test } from 'vitest';
import bot from './bot.js';
import game, { CARDS, HAND_SIZE } from './rules.js';

test('a hand is sent to its holder alone', () => {
  const room = new TestRoom(game, { seed: 1 });
  const [ada, bob, spectator] = [room.join(), room.join(), room.join({ spectator: true })];
  room.run(3000);
  const handOfAda = (client: typeof ada) => CARDS.filter((card) => client.scene().player.holds[ada.player][card]);

  expect(handOfAda(ada)).toHaveLength(HAND_SIZE);
  expect(handOfAda(bob)).toEqual([]);
  expect(handOfAda(spectator)).toEqual([]);
  expect(bob.scene().player.cards[ada.player]).toBe(HAND_SIZE);
});

test('bots on bad connections play to the end', () => {
  const room = new TestRoom(game, { seed: 2, link: { latencyMs: 100, loss: 0.1 } });
  const [first] = [room.join({ bot }), room.join({ bot }), room.join({ bot })];
  room.runUntil(() => first.result !== undefined, 600_000);

  const { match, players } = first.result!;
  expect(players.filter(({ cards }) => cards === 0).map(({ player }) => player)).toEqual([match.winner]);
});

test('a player who is thinking costs under 150 bytes a second each way', () => {
  const room = new TestRoom(game);
  const [ada] = [room.join(), room.join()];
  room.run(5000);
  const before = { ...ada.stats };
  room.run(20_000);

  expect((ada.stats.bytesIn - before.bytesIn) / 20).toBeLessThan(150);
  expect((ada.stats.bytesOut - before.bytesOut) / 20).toBeLessThan(150);
});

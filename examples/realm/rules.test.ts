import { TestRoom } from 'roomkeep/testing';
import { expect, it } from 'vitest';
import bot from './bot.js';
import game from './rules.js';

it('reports every item that goes into or out of a bag, through a move and a restore', () => {
  const room = new TestRoom(game, { link: { latencyMs: 40, loss: 0.05 } });
  const ann = room.join({ identity: 'ann', arrival: { gem: 5 }, bot });
  room.join({ identity: 'bo', bot });
  room.run(10_000);
  room.send('deliver', { to: ann.member.id, kind: 2 });
  room.run(1000);
  room.move();
  room.run(5000);
  const save = room.save();
  room.run(2000);
  room.restore(save);
  room.run(10_000);

  const bags = { ann: [0, 0, 5], bo: [0, 0, 0] };
  for (const { identity, values } of room.reports) bags[identity][values.kind] += values.by;
  const { world } = room;
  expect([[...world.player.bag[1]], [...world.player.bag[2]]]).toEqual([bags.ann, bags.bo]);
  expect(room.reports.filter(({ values }) => values.by < 0).length).toBeGreaterThan(5);
  const carried = [...bags.ann, ...bags.bo].reduce((sum, count) => sum + count);
  expect(carried + world.count(world.Item)).toBe(world.match.made + 5);
});

it('loses no delivery when the valley is full of players and items', () => {
  const room = new TestRoom(game);
  for (let seat = 1; seat < game.schema.players.max; seat++) room.join({ rules: false });
  room.join({ bot });
  for (let item = 0; item < 600; item++) room.send('deliver', { kind: item % 3 });
  room.runUntil(() => room.world.count(room.world.Item) === 200);
  const { made } = room.world.match;
  room.runUntil(() => room.world.match.made > made + 5);

  const { world } = room;
  const carried = world.players().flatMap((player) => [...world.player.bag[player]]);
  expect(carried.reduce((sum, count) => sum + count) + world.count(world.Item)).toBe(world.match.made);
});

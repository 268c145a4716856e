import { TestRoom } from 'roomkeep/testing';
import { expect, it } from 'vitest';
import { buildGame, loadBot } from '#server/builds';
import { verifyReplay } from '#core/record';
import { prepareGame } from '#core/sim';
import { fromRoot } from './support/server.js';

const folder = fromRoot('examples/tumble');

it('has stacks that stand and a predicted ball, and a bot topples them through a move, in a replay that verifies', async () => {
  const [{ game }, { bot }] = [await buildGame(folder), await loadBot(folder)];
  await prepareGame(game);
  const room = new TestRoom(game, { link: { latencyMs: 60, loss: 0.05 } });
  const heights = () => [...room.world.query(room.world.Crate)].map((crate) => room.world.Body.y[crate].toFixed(1));
  const ada = room.join();
  room.runUntil(() => room.world.tick > 1);
  const stacked = heights();
  room.run(3000);
  expect(heights()).toEqual(stacked);

  // Her own Rapier moves her ball before the server has heard of it, and ends up where the server's does.
  const ballX = (w) => w.Body.x[[...w.query(w.Ball)][0]];
  const restX = ballX(room.world);
  ada.setInput({ x: 1 });
  room.run(50);
  expect(ballX(ada.scene())).toBeGreaterThan(restX + 0.005);
  expect(ballX(room.world)).toBe(restX);
  ada.setInput({});
  room.run(3000);
  expect(ballX(ada.scene())).toBeCloseTo(ballX(room.world), 1);

  const { player } = room.join({ bot, rules: false });
  room.run(2000);
  room.move();
  room.runUntil(() => room.world.player.score[player] >= 2);
  expect(verifyReplay(room.replay(), () => game)).toMatchObject({ ok: true });
});

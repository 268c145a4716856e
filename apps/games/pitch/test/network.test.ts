import { expect, it } from 'vitest';
import { TestRoom } from '#sdk/testing';
import { scaled } from '../../../../test/support/scale.js';
import bot from '../bot.js';
import { ballOf } from '../physics.js';
import game from '../rules.js';
import { kickOff } from './players.js';

/** A round trip of 120 ms. */
const LINK = { latencyMs: 55, jitterMs: 10, loss: 0.05 };
const FRAME_MS = 1000 / 60;

it('answers one’s own kick in the next frame, with one sound, and the server then agrees', () => {
  const { room, w, players, ball, place, ballSpeed } = kickOff(2, { link: LINK });
  const [ada] = players;
  const kicks = [];
  const drawBall = (scene = ada.scene()) => ({ x: scene.Body.x[ballOf(scene)], vx: scene.Body.vx[ballOf(scene)] });
  const play = (frames) => Array.from({ length: frames }, () => (room.run(FRAME_MS), drawBall()));
  ada.on('drawn', (name) => name === 'kicked' && kicks.push(room.nowMs));
  place(ada.runner, -16.8, 5);
  place(ball, -15, 5);
  play(90);

  const kickedAtMs = room.nowMs;
  ada.setInput({ kick: true });
  const [first] = play(1);
  expect([first.x > -15, ballSpeed()]).toEqual([true, 0]);
  const path = play(60).map(({ x }) => x);
  expect(path).toEqual(path.toSorted((a, b) => a - b));
  expect(kicks.map((atMs) => atMs - kickedAtMs < 3 * FRAME_MS)).toEqual([true]);
  room.run(8000);
  expect(play(30).at(-1).x).toBeCloseTo(w.Body.x[ball], 1);
});

it('ends the countdown in the very frame in which a runner can first move', () => {
  const room = new TestRoom(game, { link: LINK });
  const [ada] = [room.join(), room.join()];
  ada.setInput({ moveX: 15 });
  room.run(2000);
  const frames = Array.from({ length: 180 }, () => {
    room.run(FRAME_MS);
    const scene = ada.scene();
    const moves = [...scene.query(scene.Runner)].some((runner) => scene.Body.vx[runner] > 0);
    return { moves, goes: scene.Ball.countdown[ballOf(scene)] === 0 };
  });
  expect(frames.at(-1).moves).toBe(true);
  expect(frames.filter(({ moves, goes }) => moves !== goes)).toEqual([]);
});

it('sends each of eight players under 12 kB/s', () => {
  const room = new TestRoom(game, { link: LINK });
  const clients = Array.from({ length: 8 }, (_, index) => room.join({ bot, rules: index < 2 }));
  const seconds = scaled(20, 170);
  room.run(5000);
  const before = clients.map(({ stats }) => stats.bytesIn);
  room.run(seconds * 1000);
  const rates = clients.map(({ stats }, index) => (stats.bytesIn - before[index]) / seconds / (1 - LINK.loss));
  console.info({ bytesPerSecond: Math.round(Math.max(...rates)) });
  expect(Math.max(...rates)).toBeLessThan(12_000);
});

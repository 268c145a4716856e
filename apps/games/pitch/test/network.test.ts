import { expect, it } from 'vitest';
import { seededRandom } from '#core/sim';
import { TestRoom } from '#sdk/testing';
import { scaled } from '../../../../test/support/scale.js';
import bot from '../bot.js';
import { BALL_RADIUS } from '../field.js';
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
  const clients = Array.from({ length: 8 }, () => room.join({ bot, rules: false }));
  const seconds = scaled(20, 170);
  room.run(5000);
  const before = clients.map(({ stats }) => stats.bytesIn);
  room.run(seconds * 1000);
  const rates = clients.map(({ stats }, index) => (stats.bytesIn - before[index]) / seconds / (1 - LINK.loss));
  console.info({ bytesPerSecond: Math.round(Math.max(...rates)) });
  expect(Math.max(...rates)).toBeLessThan(12_000);
});

it('draws a smooth ball among eight players, however often it is corrected', () => {
  const room = new TestRoom(game, { link: LINK, bot });
  const ada = room.join();
  for (let seats = 1; seats < 8; seats++) room.addBot();
  const think = bot({ player: ada.player, random: seededRandom(1), setInput: (input) => ada.setInput(input) });
  let spentMs = 0;
  for (const method of ['wake', 'scene']) {
    const call = ada[method].bind(ada);
    ada[method] = () => {
      const startMs = performance.now();
      const result = call();
      spentMs += performance.now() - startMs;
      return result;
    };
  }
  room.run(5000);

  const [slips, costsMs] = [[], []];
  let last;
  for (let frame = 0; frame < scaled(20, 170) * 60; frame++) {
    spentMs = 0;
    room.run(FRAME_MS);
    const scene = ada.scene();
    costsMs.push(spentMs);
    think(scene);
    const ball = ballOf(scene);
    const [x, y, vx, vy] = ['x', 'y', 'vx', 'vy'].map((field) => scene.Body[field][ball]);
    // How far the ball was drawn from where its own velocity took it, before or after any bounce in this frame.
    const slip = (from) => Math.hypot(x - last.x - from.vx / 60, y - last.y - from.vy / 60);
    if (last && scene.tick > scene.match.kickOffAt) slips.push(Math.min(slip(last), slip({ vx, vy })));
    last = { x, y, vx, vy };
  }
  const p99 = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length * 0.99)];
  const meanMs = costsMs.reduce((sum, ms) => sum + ms) / costsMs.length;
  console.info({ slipP99: p99(slips), meanMs, p99Ms: p99(costsMs) });
  expect(ada.stats.corrections).toBeGreaterThan(100);
  expect(p99(slips)).toBeLessThan(BALL_RADIUS);
});

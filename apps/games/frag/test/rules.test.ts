import { describe, expect, it } from 'vitest';
import { seededRandom } from '#core/sim';
import { TestRoom } from '#sdk/testing';
import { scaled } from '../../../../test/support/scale.js';
import bot from '../bot.js';
import { distanceToWall, isClear, MEDKIT_POINTS, OVERCHARGE_POINT, pushOutOfWalls, SPAWN_POINTS } from '../map.js';
import game from '../rules.js';
import { FULL_TILT, RADIUS, RUN_SPEED } from '../schema.js';
import { click, place, seat } from './fighters.js';

describe('frag', () => {
  it('never lets a fighter into a wall', () => {
    const random = seededRandom(1);
    const walkers = SPAWN_POINTS.map((point) => ({ ...point, direction: 0 }));
    let closest = RADIUS;
    for (let step = 0; step < 2000; step++) {
      for (const walker of walkers) {
        if (step % 40 === 0) walker.direction = (Math.floor(random() * 16) * Math.PI) / 8;
        walker.x += Math.cos(walker.direction) * 0.1;
        walker.y += Math.sin(walker.direction) * 0.1;
        pushOutOfWalls(walker, RADIUS);
        const probe = random() * 2 * Math.PI;
        closest = Math.min(closest, distanceToWall(walker.x, walker.y, Math.cos(probe), Math.sin(probe), RADIUS));
      }
    }
    expect(closest).toBeCloseTo(RADIUS, 6);
  });

  it('runs no faster on a diagonal, and stops at a wall', () => {
    const room = new TestRoom(game);
    const w = room.world;
    const [runner] = seat(room, [
      [17, 11],
      [2.5, 2.5],
    ]);
    runner.setInput({ moveX: FULL_TILT, moveY: FULL_TILT });
    room.run(500);
    expect(Math.hypot(w.Velocity.x[runner.fighter], w.Velocity.y[runner.fighter])).toBeCloseTo(RUN_SPEED, 1);
    place(w, runner.fighter, 15, 13);
    runner.setInput({ moveX: -FULL_TILT });
    room.run(1000);
    expect(w.Position.x[runner.fighter]).toBeCloseTo(12 + RADIUS, 2);
  });

  it('stops a shot at the first fighter or wall in its way', () => {
    const room = new TestRoom(game);
    const [shooter, ...targets] = seat(room, [
      [14, 13],
      [17, 13],
      [19, 13],
      [10, 13],
    ]);
    for (const aim of [0, -Math.PI]) {
      click(shooter, aim);
      room.run(500);
    }
    expect(targets.map(({ fighter }) => room.world.Fighter.health[fighter])).toEqual([66, 100, 100]);
  });

  it('fires where the mouse was at the click, however soon it moves on', () => {
    const room = new TestRoom(game);
    const [shooter, target] = seat(room, [
      [14, 13],
      [17, 13],
    ]);
    shooter.setInput({ aim: 0, fire: true });
    shooter.setInput({ aim: 2 });
    room.run(500);
    expect(room.world.Fighter.health[target.fighter]).toBe(66);
  });

  it('scores a frag on the third hit, and respawns the victim whole and out of sight', () => {
    const room = new TestRoom(game);
    const w = room.world;
    const [shooter, victim] = seat(room, [
      [14, 13],
      [17, 13],
    ]);
    shooter.setInput({ aim: 0, keepFiring: true });
    room.run(1000);
    expect([w.player.frags[shooter.player], w.player.deaths[victim.player], w.count(w.Fighter)]).toEqual([1, 1, 1]);
    room.run(2000);
    const fighter = w.player.eye[victim.player];
    expect(w.Fighter.health[fighter]).toBe(100);
    expect(isClear(14, 13, w.Position.x[fighter], w.Position.y[fighter])).toBe(false);
  });

  it('heals with a medkit, which then is gone for a while', () => {
    const room = new TestRoom(game);
    const [{ fighter }] = seat(room, [
      [MEDKIT_POINTS[0].x, MEDKIT_POINTS[0].y],
      [17, 13],
    ]);
    const healthAfterHurt = () => (
      (room.world.Fighter.health[fighter] = 10),
      room.run(100),
      room.world.Fighter.health[fighter]
    );
    expect([healthAfterHurt(), healthAfterHurt()]).toEqual([100, 10]);
  });

  it('frags with one overcharged shot, until that wears off', () => {
    const room = new TestRoom(game);
    const w = room.world;
    const [shooter] = seat(room, [
      [OVERCHARGE_POINT.x, OVERCHARGE_POINT.y],
      [24, OVERCHARGE_POINT.y],
    ]);
    room.runUntil(() => w.has(shooter.fighter, w.Overcharge), 20_000);
    click(shooter, 0);
    room.run(8100);
    expect([w.player.frags[shooter.player], w.count(w.Overcharge)]).toEqual([1, 0]);
  });

  it('is won by the last player, ten seconds after the others have gone with no bot in their place', () => {
    const room = new TestRoom({ ...game, schema: { ...game.schema, bots: { fillTo: 4 } } });
    const [stays, goes] = seat(room, [
      [14, 13],
      [17, 13],
    ]);
    room.kick(goes);
    room.run(9000);
    expect(room.end).toBeUndefined();
    room.run(2000);
    expect(stays.result.match.winner).toBe(stays.player);
  });

  it('is a free-for-all by default', () => {
    const room = new TestRoom(game);
    const players = seat(room, [
      [14, 13],
      [17, 13],
      [19, 13],
    ]);
    expect(players.map(({ player }) => room.world.team(player))).toEqual([0, 0, 0]);
  });

  it.each([2, scaled(6, 16)])('is played to the frag limit by %i bots', (count) => {
    const room = new TestRoom(game, { options: { fragLimit: 3 }, link: { latencyMs: 30 } });
    const bots = Array.from({ length: count }, () => room.join({ bot, rules: false }));
    room.runUntil(() => bots[0].status === 'closed', 240_000);
    const { match, players } = bots[0].result;
    expect(players.find(({ player }) => player === match.winner).frags).toBe(3);
  });
});

describe('a team deathmatch', () => {
  it('lets shots pass through teammates, and is won by the frags of a team together', () => {
    const room = new TestRoom(game, { options: { teamPlay: 1, fragLimit: 2 } });
    const w = room.world;
    const [ada, enemy, mate, otherEnemy] = seat(room, [
      [14, 13],
      [19, 13],
      [16, 13],
      [16, 15],
    ]);
    ada.setInput({ aim: 0, keepFiring: true });
    room.runUntil(() => w.player.deaths[enemy.player] === 1, 2000);
    expect(w.Fighter.health[mate.fighter]).toBe(100);
    mate.setInput({ aim: Math.PI / 2, keepFiring: true });
    room.run(1500);
    expect(otherEnemy.result.match).toEqual({ winner: 0, winningTeam: w.team(ada.player) });
  });

  it('shows teammates through walls, and no enemy', () => {
    const room = new TestRoom(game, { options: { teamPlay: 1 } });
    const [ada, , mate] = seat(room, [
      [2.5, 2.5],
      [37.5, 25.5],
      [36.5, 25.5],
    ]);
    const fighters = ada.state().entities.filter(({ components }) => components.Fighter);
    expect(fighters.map(({ owner }) => owner)).toEqual([ada.player, mate.player]);
  });
});

import { describe, expect, it } from 'vitest';
import { seededRandom } from '#core/sim';
import { TestRoom } from '#sdk/testing';
import { BALL_RADIUS, EMBER, HALF_LENGTH, TIDE, wallPush } from '../field.js';
import { isLinedUp, RUN_SPEED } from '../physics.js';
import game from '../rules.js';
import { FULL_TILT, ticks, TOP_BALL_SPEED } from '../schema.js';
import { kickOff } from './players.js';

function score({ room, w, ball, place }, team) {
  const before = w.match.ember + w.match.tide;
  place(ball, team === EMBER ? 18 : -18, 0, team === EMBER ? 20 : -20);
  room.runUntil(() => w.match.ember + w.match.tide > before, 1000);
}

describe('the ball', () => {
  it('never ends a tick in a wall, however hard and from wherever it is struck', () => {
    const { room, w, ball, place } = kickOff(2, { options: { minutes: 10 } });
    const random = seededRandom(1);
    let deepest = 0;
    for (let shot = 0; shot < 150; shot++) {
      const [angle, end] = [random() * 2 * Math.PI, shot % 2 ? 1 : -1];
      const velocity = [Math.cos(angle), Math.sin(angle)].map((share) => share * TOP_BALL_SPEED);
      place(ball, end * (12 + random() * 6), random() * 16 - 8, ...velocity);
      for (let tick = 0; tick < 20; tick++) {
        room.run(16);
        const push = wallPush(w.Body.x[ball], w.Body.y[ball], BALL_RADIUS);
        deepest = Math.max(deepest, Math.hypot(push.x, push.y));
      }
    }
    expect(deepest).toBeLessThan(0.01);
  });

  it('is passed by a tap, even an early one, and struck far harder after a run-up', () => {
    const speedAfter = (from, holdMs) => {
      const { room, players, ball, place, ballSpeed } = kickOff(2);
      place(players[0].runner, from, 0, RUN_SPEED);
      place(ball, 0, 0);
      players[0].setInput({ moveX: FULL_TILT, kick: true });
      room.run(holdMs);
      players[0].setInput({ moveX: FULL_TILT });
      room.runUntil(() => ballSpeed() > 0, 1000);
      return ballSpeed();
    };
    expect(speedAfter(-3, 40)).toBeCloseTo(18, -0.5);
    expect(speedAfter(-8, 700)).toBeCloseTo(32, -0.5);
  });

  it('stays with a runner who dribbles round a bend', () => {
    const { room, w, players, ball, place } = kickOff(2);
    const [ada] = players;
    place(ada.runner, -12, -4);
    place(ball, -10, -4);
    for (const [moveX, moveY] of [
      [15, 0],
      [15, 15],
      [15, 0],
    ]) {
      ada.setInput({ moveX, moveY });
      room.run(800);
    }
    expect(w.Body.y[ball]).toBeGreaterThan(0);
    expect(Math.hypot(w.Body.x[ball] - w.Body.x[ada.runner], w.Body.y[ball] - w.Body.y[ada.runner])).toBeLessThan(3);
  });

  it.each([false, true])('slips out from between two who meet head on (kicking: %s)', (kick) => {
    const { room, w, players, ball, place } = kickOff(2);
    players.forEach((player, index) => {
      place(player.runner, index ? 4 : -4, 0);
      player.setInput({ moveX: index ? -FULL_TILT : FULL_TILT, kick });
    });
    room.run(2000);
    expect(Math.abs(w.Body.y[ball])).toBeGreaterThan(2);
  });
});

it('lets a runner sprint only while their stamina lasts', () => {
  const { room, w, players, place } = kickOff(2);
  const [ada] = players;
  place(ada.runner, -17, 5);
  ada.setInput({ moveX: FULL_TILT, sprint: true });
  room.run(1000);
  expect(w.Body.vx[ada.runner]).toBeCloseTo(RUN_SPEED * 1.5, 1);
  room.run(1300);
  expect(w.Body.vx[ada.runner]).toBeCloseTo(RUN_SPEED, 1);
});

describe('a goal', () => {
  it('counts once, stops the clock, and gives the other team the kick-off, for which nobody can move', () => {
    const match = kickOff(2);
    const { room, w, players, ball } = match;
    score(match, EMBER);
    const ticksLeft = w.match.endsAt - w.match.kickOffAt;
    expect(ticks(180) - ticksLeft).toBeLessThan(20);
    players[0].setInput({ moveX: FULL_TILT });
    room.runUntil(() => isLinedUp(w));
    room.run(1500);
    expect([w.match.ember, w.match.tide]).toEqual([1, 0]);
    expect([players[0].runner, ball, players[1].runner].map((body) => w.Body.x[body])).toEqual([-8, 0, 3]);
  });

  it.each([
    { touches: [3, 1], goals: [1, 0, 0], assists: [0, 0, 1] },
    { touches: [1, 2], goals: [1, 0, 0], assists: [0, 0, 0] },
    { touches: [2], goals: [0, 0, 0], assists: [0, 0, 0] },
  ])('for Ember after touches by $touches credits goals $goals and assists $assists', ({ touches, goals, assists }) => {
    const match = kickOff(3);
    const { room, w, ball } = match;
    for (const player of touches) {
      w.Ball.touchedBy[ball] = player;
      room.run(50);
    }
    score(match, EMBER);
    expect(w.players().map((player) => w.player.goals[player])).toEqual(goals);
    expect(w.players().map((player) => w.player.assists[player])).toEqual(assists);
  });

  it('that is stopped is a save', () => {
    const { room, w, players, ball, place } = kickOff(2);
    place(players[1].runner, HALF_LENGTH - 2, 0);
    place(ball, 5, 0, 30);
    w.Ball.touchedBy[ball] = players[0].player;
    room.run(1500);
    expect([w.match.ember, w.player.saves[players[1].player]]).toEqual([0, 1]);
  });
});

describe('the match', () => {
  const toFullTime = ({ room, w }) => {
    w.match.endsAt = w.tick + 1;
    room.run(5000);
  };

  it('is won by the team that leads at full time', () => {
    const match = kickOff(2);
    score(match, TIDE);
    match.room.run(5000);
    toFullTime(match);
    expect(match.players[0].result.match).toEqual({ winningTeam: TIDE, ember: 0, tide: 1 });
  });

  it('goes to overtime on equal scores, where the next goal wins', () => {
    const match = kickOff(2);
    toFullTime(match);
    expect([match.w.match.overtime, match.room.end]).toEqual([1, undefined]);
    score(match, EMBER);
    match.room.run(3000);
    expect(match.players[0].result.match).toEqual({ winningTeam: EMBER, ember: 1, tide: 0 });
  });

  it('is a draw if overtime runs out too', () => {
    const match = kickOff(2);
    toFullTime(match);
    toFullTime(match);
    expect(match.players[0].result.match).toEqual({ winningTeam: 0, ember: 0, tide: 0 });
  });

  it('ends when a team has had no opponents for ten seconds', () => {
    const room = new TestRoom(game);
    const players = [room.join({ team: TIDE }), room.join({ team: TIDE })];
    room.run(17_000);
    expect(players[1].result.match.winningTeam).toBe(TIDE);
  });
});

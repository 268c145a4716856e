// Kick-offs, goals and the clock. Only the server decides these, so no goal is ever shown and then taken back.
import { NO_PLAYER, NO_TEAM } from 'roomkeep/game';
import type { Entity, Player, Team } from 'roomkeep/game';
import { attackSign, BALL_RADIUS, EMBER, GOAL_HALF_WIDTH, HALF_LENGTH, length, otherTeam, TIDE } from './field.js';
import { ballOf, isLinedUp } from './physics.js';
import { COUNT_TICKS, FULL_STAMINA, goalsField, ticks, TOP_BALL_SPEED } from './schema.js';
import type { World } from './schema.js';

const FIRST_COUNTDOWN_TICKS = 6 * COUNT_TICKS;
const COUNTDOWN_TICKS = 3 * COUNT_TICKS;
const CELEBRATION_TICKS = ticks(2.5);
/** Without a goal in this time, the match is a draw. */
const OVERTIME_TICKS = ticks(3 * 60);
/** A team with no opponents waits this long for some, and then wins. */
const UNOPPOSED_TICKS = ticks(10);
/** Stopping a ball that would have been in the goal within this time is a save. */
const SAVE_SECONDS = 0.7;

/** Distances from the halfway line and the middle, for each of a team's runners in turn. */
const FORMATION = [
  [8, 0],
  [16, 0],
  [11, -6],
  [11, 6],
];
/** The team that conceded starts this near the ball. */
const KICK_OFF_DISTANCE = 3;

export function start(w: World): void {
  w.spawn({ Body: {}, Ball: {} });
  w.match.kickOffAt = FIRST_COUNTDOWN_TICKS;
  w.match.endsAt = FIRST_COUNTDOWN_TICKS + ticks(w.options.minutes * 60);
}

/** During play, a newcomer runs on from their own goal. */
export function join(w: World, player: Player): void {
  w.spawn({ Body: { x: -attackSign(w.team(player)) * (HALF_LENGTH + 1) }, Runner: {} }, player);
  if (isLinedUp(w)) lineUp(w);
}

function place(w: World, body: Entity, x: number, y: number): void {
  w.add(body, { Body: { x, y, vx: 0, vy: 0 } });
  w.teleported(body);
}

function lineUp(w: World): void {
  const { match } = w;
  for (const team of [EMBER, TIDE]) {
    const runners = [...w.query(w.Runner)].filter((runner) => w.team(w.owner(runner)) === team);
    // People take the kick-offs, and bots the places behind.
    runners.sort((a, b) => Number(w.isBot(w.owner(a))) - Number(w.isBot(w.owner(b))));
    runners.forEach((runner, index) => {
      const [back, aside] = FORMATION[index];
      const kicksOff = index === 0 && team === match.concededLast;
      place(w, runner, -attackSign(team) * (kicksOff ? KICK_OFF_DISTANCE : back), aside);
      w.add(runner, { Runner: { stamina: FULL_STAMINA, sprinting: 0, charge: 0, swing: 0 } });
    });
  }
  place(w, ballOf(w), 0, 0);
  w.add(ballOf(w), { Ball: { spin: 0, touchedBy: NO_PLAYER } });
  match.lastTouch = match.previousTouch = NO_PLAYER;
}

/** Stops the clock until the next kick-off. */
function stopPlay({ match, tick }: World): void {
  match.lineUpAt = tick + CELEBRATION_TICKS;
  match.kickOffAt = match.lineUpAt + COUNTDOWN_TICKS;
  match.endsAt += match.kickOffAt - tick;
}

function decide(w: World, winningTeam: Team): void {
  w.match.winningTeam = winningTeam;
  w.match.decided = 1;
  w.setJoinable(false);
}

/** The team into whose goal the ball is about to fly, if any. */
function threatenedTeam(w: World, ball: Entity): Team {
  const { x, y, vx, vy } = w.Body;
  const seconds = (Math.sign(vx[ball]) * HALF_LENGTH - x[ball]) / vx[ball];
  const onTarget = seconds < SAVE_SECONDS && Math.abs(y[ball] + vy[ball] * seconds) < GOAL_HALF_WIDTH;
  return onTarget ? (vx[ball] > 0 ? TIDE : EMBER) : NO_TEAM;
}

export function creditTouches(w: World): void {
  const { match } = w;
  const ball = ballOf(w);
  const by = w.Ball.touchedBy[ball];
  const wasThreatened = match.threatened;
  match.threatened = threatenedTeam(w, ball);
  if (by === match.lastTouch || w.tick < match.kickOffAt) return;

  const team = w.team(by);
  const isSave = team === wasThreatened && team !== match.threatened && w.team(match.lastTouch) === otherTeam(team);
  if (isSave && w.Body.x[ball] * attackSign(team) < -HALF_LENGTH / 2) {
    w.player.saves[by]++;
    w.emit.saved({ by });
  }
  match.previousTouch = match.lastTouch;
  match.lastTouch = by;
}

export function awardGoals(w: World): void {
  const { match, Body } = w;
  const ball = ballOf(w);
  if (w.tick < match.kickOffAt || Math.abs(Body.x[ball]) < HALF_LENGTH + BALL_RADIUS) return;
  const team = Body.x[ball] > 0 ? EMBER : TIDE;
  // A shot that goes in off a defender is still the attacker's.
  const [scorer, assist = NO_PLAYER] = [match.lastTouch, match.previousTouch].filter((by) => w.team(by) === team);
  match[goalsField(team)]++;
  match.concededLast = otherTeam(team);
  if (scorer) w.player.goals[scorer]++;
  if (assist) w.player.assists[assist]++;
  const speed = Math.min(length(Body.vx[ball], Body.vy[ball]), TOP_BALL_SPEED);
  w.emit.goal({ team, by: scorer ?? match.lastTouch, assist, speed });
  stopPlay(w);
  if (match.overtime) decide(w, team);
}

export function keepTime(w: World): void {
  const { match } = w;
  if (w.tick === match.lineUpAt) return match.decided ? w.finish() : lineUp(w);
  if (w.tick < match.kickOffAt) return;

  const [first] = w.players();
  const opposed = w.players().some((player) => w.team(player) !== w.team(first));
  match.ticksUnopposed = opposed ? 0 : match.ticksUnopposed + 1;
  if (match.ticksUnopposed >= UNOPPOSED_TICKS) {
    stopPlay(w);
    return decide(w, w.team(first ?? NO_PLAYER));
  }

  if (w.tick < match.endsAt) return;
  stopPlay(w);
  if (match.ember !== match.tide) return decide(w, match.ember > match.tide ? EMBER : TIDE);
  if (match.overtime) return decide(w, NO_TEAM);
  match.overtime = 1;
  match.concededLast = NO_TEAM;
  match.endsAt += OVERTIME_TICKS;
}

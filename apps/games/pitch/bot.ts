import type { Bot, Sight } from 'roomkeep/client';
import type { Entity } from 'roomkeep/game';
import { attackSign, clamp, GOAL_HALF_WIDTH, HALF_LENGTH, HALF_WIDTH, otherTeam, RUNNER_RADIUS } from './field.js';
import type { Point } from './field.js';
import { ballOf, REACH, RUN_SPEED } from './physics.js';
import { FULL_STAMINA, FULL_TILT, goalsField, TICK_RATE, ticks } from './schema.js';
import type { Pitch } from './schema.js';

/** A bot plays between these two: at its best when three goals down, and at its gentlest when two up. */
const BEST = { reactionSeconds: 0.15, aimError: 2.5, pace: 1 };
const GENTLEST = { reactionSeconds: 0.7, aimError: 9, pace: 0.5 };
/** A person gets the ball even from this much further off than a bot on their team. */
const COURTESY = 3;
const SHOOTING_RANGE = 17;

const distance = (a: Point, b: Point) => Math.hypot(b.x - a.x, b.y - a.y);
const dot = (a: Point, b: Point) => a.x * b.x + a.y * b.y;
const step = (from: Point, way: Point, far: number): Point => ({ x: from.x + way.x * far, y: from.y + way.y * far });
function towards(from: Point, to: Point): Point {
  const far = distance(from, to) || 1;
  return { x: (to.x - from.x) / far, y: (to.y - from.y) / far };
}

type Role = 'attack' | 'keep' | 'support';
interface Move {
  to: Point;
  kick?: boolean;
}

/** Gets behind the ball without running through it, then drives it at `aim`. The bot's own goal is at -x. */
function attack(here: Point, ball: Point, aim: Point, pressed: boolean): Move {
  const line = towards(ball, aim);
  const toBall = towards(here, ball);
  const near = distance(here, ball) < 5;
  const clears = ball.x < -HALF_LENGTH / 3 && toBall.x > 0.25;
  // There is no room behind a ball by the wall, so it is played off the wall.
  const banks = Math.abs(ball.y) > HALF_WIDTH - REACH && toBall.x > 0.1;
  const digsOut = ball.x < REACH - HALF_LENGTH && Math.abs(ball.y) > GOAL_HALF_WIDTH;
  if (clears || banks || digsOut) return { to: ball, kick: near };
  if (dot(toBall, line) > 0.85) {
    return { to: step(ball, line, 0.4), kick: near && (pressed || distance(ball, aim) < SHOOTING_RANGE) };
  }
  const behind = step(ball, line, -REACH);
  if (dot(toBall, line) > 0.2) return { to: behind };
  const across = { x: -line.y, y: line.x };
  return { to: step(behind, across, dot(toBall, across) > 0 ? -REACH - 0.6 : REACH + 0.6) };
}

function keep(here: Point, ball: Point): Move {
  const goal = { x: -HALF_LENGTH, y: 0 };
  const out = clamp(distance(goal, ball) * 0.4, 2, 13);
  return { to: step(goal, towards(goal, ball), out), kick: distance(here, ball) < 4 && ball.x > here.x };
}

function support(here: Point, ball: Point, wing: number): Move {
  const to = { x: clamp(ball.x - 4, -12, 12), y: clamp(ball.y / 3 + wing * 6, -9, 9) };
  return { to, kick: distance(here, ball) < 3 && ball.x > here.x + RUNNER_RADIUS };
}

/** The nearest of a team goes for the ball, the hindmost keeps goal, and the rest wait on the wings. */
const bot: Bot<Pitch> = ({ player, setInput, random }) => {
  /** What it saw when it last looked. Until it looks again, it takes the ball to roll on. */
  let plan: ReturnType<typeof look> | undefined;

  /** Positions are mirrored, so that every bot attacks towards +x. */
  const placeOf = (w: Sight<Pitch>, body: Entity): Point => ({
    x: w.Body.x[body] * attackSign(w.team(player)),
    y: w.Body.y[body],
  });

  function look(w: Sight<Pitch>, self: Entity) {
    const team = w.team(player);
    const lead = w.match[goalsField(team)] - w.match[goalsField(otherTeam(team))];
    const ease = clamp((lead + 3) / 5, 0, 1);
    const form = (name: keyof typeof BEST) => BEST[name] + (GENTLEST[name] - BEST[name]) * ease;

    const ball = placeOf(w, ballOf(w));
    const runners = [...w.query(w.Runner)];
    const mates = runners.filter((runner) => w.team(w.owner(runner)) === team);
    const effort = (runner: Entity) => {
      const at = placeOf(w, runner);
      const isMoving = Math.hypot(w.Body.vx[runner], w.Body.vy[runner]) > 1 || w.tick < w.match.kickOffAt + TICK_RATE;
      const bias = runner === self || w.isBot(w.owner(runner)) ? 0 : isMoving ? -COURTESY : Infinity;
      return distance(at, ball) + (at.x > ball.x ? 3 : 0) + bias;
    };
    const [attacker, ...rest] = mates.sort((a, b) => effort(a) - effort(b));
    const [keeper, ...wings] = rest.sort((a, b) => placeOf(w, a).x - placeOf(w, b).x);
    const role: Role = self === attacker ? 'attack' : self === keeper ? 'keep' : 'support';
    const isAboveOtherWing = wings.some((other) => w.Body.y[other] > w.Body.y[self]);

    return {
      role,
      wing: wings.length > 1 ? (isAboveOtherWing ? -1 : 1) : ball.y > 0 ? -1 : 1,
      ball,
      velocity: { x: w.Body.vx[ballOf(w)] * attackSign(team), y: w.Body.vy[ballOf(w)] },
      aim: { x: HALF_LENGTH + 1, y: (random() * 2 - 1) * form('aimError') },
      pressed: runners.some((runner) => !mates.includes(runner) && distance(placeOf(w, runner), ball) < 5),
      pace: form('pace'),
      sprints: random() > ease && w.Runner.stamina[self] > FULL_STAMINA / 2,
      tick: w.tick,
      until: w.tick + ticks(form('reactionSeconds') * (0.7 + 0.6 * random())),
    };
  }

  return (w) => {
    const self = [...w.query(w.Runner)].find((runner) => w.owner(runner) === player);
    if (!self || w.tick < w.match.kickOffAt) return setInput({});
    if (!plan || w.tick >= plan.until || w.tick < plan.tick) plan = look(w, self);

    const here = placeOf(w, self);
    const secondsAhead = (w.tick - plan.tick) / TICK_RATE + Math.min(0.5, distance(here, plan.ball) / RUN_SPEED / 2);
    const rolled = step(plan.ball, plan.velocity, secondsAhead * 0.75);
    const ball = { x: clamp(rolled.x, -HALF_LENGTH, HALF_LENGTH), y: clamp(rolled.y, -HALF_WIDTH, HALF_WIDTH) };
    const { to, kick } =
      plan.role === 'attack'
        ? attack(here, ball, plan.aim, plan.pressed)
        : plan.role === 'keep'
          ? keep(here, ball)
          : support(here, ball, plan.wing);

    // However late it reacts, it sees a ball at its feet well enough not to play it towards its own goal.
    const trueBall = placeOf(w, ballOf(w));
    const toBall = towards(here, trueBall);
    const isBehind = distance(here, trueBall) < REACH + 1 && toBall.x < (here.x < 0 ? -0.2 : -0.7);
    const risksOwnGoal = isBehind && Math.abs(trueBall.y) < HALF_WIDTH - 2 * REACH;
    const straight = towards(here, to);
    const side = toBall.x * straight.y - toBall.y * straight.x < 0 ? -1 : 1;
    const way = risksOwnGoal && dot(straight, toBall) > 0 ? { x: -toBall.y * side, y: toBall.x * side } : straight;
    const tilt = FULL_TILT * plan.pace * (plan.role === 'attack' ? 1 : Math.min(1, distance(here, to) / 2));
    setInput({
      moveX: Math.round(way.x * tilt * attackSign(w.team(player))),
      moveY: Math.round(way.y * tilt),
      kick: kick && !risksOwnGoal,
      sprint: plan.sprints && distance(here, to) > 6,
    });
  };
};

export default bot;

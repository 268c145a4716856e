// Running, kicking and bouncing. Every client predicts all of it, for everyone.
import { NO_ENTITY } from 'roomkeep/game';
import type { Entity, Player } from 'roomkeep/game';
import { BALL_RADIUS, GOAL_HALF_WIDTH, HALF_LENGTH, length, RUNNER_RADIUS, wallPush } from './field.js';
import type { Point } from './field.js';
import {
  COUNT_TICKS,
  FULL_CHARGE,
  FULL_STAMINA,
  FULL_TILT,
  RECOVERY_TICKS,
  SWING_TICKS,
  TOP_BALL_SPEED,
} from './schema.js';
import type { World } from './schema.js';

export const RUN_SPEED = 9;
const SPRINT_SPEED = 13.5;
/** Charging a kick costs speed, so that holding the button all the time is not the best play. */
const CHARGING_PACE = 0.82;
/** The share of the way to the wanted velocity that a runner gains in a tick. */
const GRIP = 0.13;
const STAMINA_TO_START_SPRINT = FULL_STAMINA / 3;

/** From centre to centre. */
export const REACH = RUNNER_RADIUS + BALL_RADIUS + 0.45;
const SOFTEST_KICK = 17;
const HARDEST_KICK = 32;
/** How far the stick turns a kick from the line between runner and ball, and how much it then bends. */
const STEERING = 0.45;
const BEND = 0.9;
/** How strongly a dribbled ball is drawn to the front of its runner, and how much of that it takes up in a tick. */
const DRIBBLE_PULL = 7;
const DRIBBLE_GRIP = 0.09;
/** The speed that a pinched ball gains in a tick. */
const SQUEEZE = 2;

/** Shares lost in a second. */
const BALL_DRAG = 0.75;
const NET_DRAG = 7;
/** Radians a second, lost each second. */
const SPIN_DECAY = 0.7;
/** A runner weighs 1. */
const BALL_MASS = 0.18;
const BOUNCE = { runners: 0.5, ballOffRunner: 0.25, ballOffWall: 0.78, ballOffNet: 0.15 };
const QUIETEST_BOUNCE = 4;

export function ballOf(w: Pick<World, 'query' | 'Ball'>): Entity {
  for (const ball of w.query(w.Ball)) return ball;
  return NO_ENTITY;
}

/** Everyone stands still, waiting for the whistle. */
export const isLinedUp = ({ tick, match }: { tick: number; match: { lineUpAt: number; kickOffAt: number } }): boolean =>
  tick >= match.lineUpAt && tick < match.kickOffAt;

/** The direction of a kick, from the unit vector between runner and ball, and a stick whose length is at most 1. */
export function kickDirection(toBall: Point, stick: Point): Point {
  const x = toBall.x + stick.x * STEERING;
  const y = toBall.y + stick.y * STEERING;
  return { x: x / length(x, y), y: y / length(x, y) };
}

function stickOf(w: World, player: Player): Point {
  const { moveX, moveY } = w.input(player);
  const tilt = Math.max(FULL_TILT, length(moveX, moveY));
  return { x: moveX / tilt, y: moveY / tilt };
}

export function countDown(w: World): void {
  w.Ball.countdown[ballOf(w)] = isLinedUp(w) ? Math.ceil((w.match.kickOffAt - w.tick) / COUNT_TICKS) : 0;
}

export function run(w: World): void {
  if (isLinedUp(w)) return;
  const { vx, vy } = w.Body;
  const { stamina, sprinting, charge, swing } = w.Runner;
  for (const runner of w.query(w.Runner)) {
    const { kick, sprint } = w.input(w.owner(runner));
    const stick = stickOf(w, w.owner(runner));

    const hasStamina = stamina[runner] > (sprinting[runner] ? 0 : STAMINA_TO_START_SPRINT);
    sprinting[runner] = sprint && hasStamina && (stick.x || stick.y) ? 1 : 0;
    stamina[runner] = sprinting[runner]
      ? Math.max(0, stamina[runner] - 2)
      : Math.min(FULL_STAMINA, stamina[runner] + 1);

    swing[runner] = kick && swing[runner] >= 0 ? SWING_TICKS : swing[runner] - Math.sign(swing[runner]);
    if (swing[runner] <= 0) charge[runner] = 0;
    else if (kick) charge[runner] = Math.min(FULL_CHARGE, charge[runner] + 1);

    const speed = (sprinting[runner] ? SPRINT_SPEED : RUN_SPEED) * (kick ? CHARGING_PACE : 1);
    vx[runner] += (stick.x * speed - vx[runner]) * GRIP;
    vy[runner] += (stick.y * speed - vy[runner]) * GRIP;
  }
}

/** Kicks on one tick add up, so that no seat wins a tackle by its number. */
export function playBall(w: World): void {
  const { x, y, vx, vy } = w.Body;
  const ball = ballOf(w);
  let kicks = 0;
  let holder = NO_ENTITY;
  for (const runner of w.query(w.Runner)) {
    const distance = length(x[ball] - x[runner], y[ball] - y[runner]);
    if (distance > REACH || distance === 0) continue;
    const by = w.owner(runner);
    const stick = stickOf(w, by);
    const toBall = { x: (x[ball] - x[runner]) / distance, y: (y[ball] - y[runner]) / distance };
    if (holder) squeezeOut(w, ball, holder, runner);
    holder = runner;
    if (w.Runner.swing[runner] <= 0) {
      if (kicks === 0) dribble(w, runner, ball, toBall, stick);
      continue;
    }

    const power = w.Runner.charge[runner] / FULL_CHARGE;
    const speed = SOFTEST_KICK + (HARDEST_KICK - SOFTEST_KICK) * power + 3 * w.Runner.sprinting[runner];
    const direction = kickDirection(toBall, stick);
    if (kicks++ === 0) vx[ball] = vy[ball] = 0;
    vx[ball] += direction.x * speed;
    vy[ball] += direction.y * speed;
    w.Ball.spin[ball] = (toBall.x * stick.y - toBall.y * stick.x) * BEND * power;
    w.Ball.touchedBy[ball] = by;
    w.Runner.swing[runner] = -RECOVERY_TICKS;
    w.emit.kicked({ by, speed }, { at: runner, unreliable: true });
  }
}

/** A ball that is pinched between two runners slips out on the nearer side, so that no tackle is a deadlock. */
function squeezeOut(w: World, ball: Entity, a: Entity, b: Entity): void {
  const { x, y, vx, vy } = w.Body;
  const apart = length(x[b] - x[a], y[b] - y[a]);
  if (apart < REACH) return;
  const across = { x: (y[a] - y[b]) / apart, y: (x[b] - x[a]) / apart };
  const side = (x[ball] - x[a]) * across.x + (y[ball] - y[a]) * across.y < 0 ? -1 : 1;
  vx[ball] += across.x * side * SQUEEZE;
  vy[ball] += across.y * side * SQUEEZE;
}

/** A slow ball just ahead of a runner follows their turns a little, which a touch screen needs. */
function dribble(w: World, runner: Entity, ball: Entity, toBall: Point, stick: Point): void {
  const { vx, vy } = w.Body;
  const slipX = vx[runner] - vx[ball];
  const slipY = vy[runner] - vy[ball];
  if (toBall.x * stick.x + toBall.y * stick.y < 0.2 || length(slipX, slipY) > RUN_SPEED) return;
  const tilt = length(stick.x, stick.y);
  vx[ball] += (slipX + (stick.x / tilt - toBall.x) * DRIBBLE_PULL * REACH) * DRIBBLE_GRIP;
  vy[ball] += (slipY + (stick.y / tilt - toBall.y) * DRIBBLE_PULL * REACH) * DRIBBLE_GRIP;
}

export function move(w: World): void {
  const { x, y, vx, vy } = w.Body;
  const ball = ballOf(w);
  const drag = Math.abs(x[ball]) > HALF_LENGTH + BALL_RADIUS ? NET_DRAG : BALL_DRAG;
  const turn = w.Ball.spin[ball] * w.dt;
  const turnedX = vx[ball] - vy[ball] * turn;
  const turnedY = vy[ball] + vx[ball] * turn;
  const kept = Math.min(1 - drag * w.dt, (TOP_BALL_SPEED - 1) / length(turnedX, turnedY));
  vx[ball] = turnedX * kept;
  vy[ball] = turnedY * kept;
  w.Ball.spin[ball] -= Math.sign(turn) * Math.min(Math.abs(w.Ball.spin[ball]), SPIN_DECAY * w.dt);

  for (const body of w.query(w.Body)) {
    x[body] += vx[body] * w.dt;
    y[body] += vy[body] * w.dt;
  }
}

export function collide(w: World): void {
  const ball = ballOf(w);
  for (const runner of w.query(w.Runner)) {
    for (const other of w.query(w.Runner)) {
      if (other > runner) separate(w, runner, other, 2 * RUNNER_RADIUS, 1, BOUNCE.runners);
    }
    if (!separate(w, runner, ball, RUNNER_RADIUS + BALL_RADIUS, BALL_MASS, BOUNCE.ballOffRunner)) continue;
    w.Ball.touchedBy[ball] = w.owner(runner);
    w.Ball.spin[ball] = 0;
  }
  for (const runner of w.query(w.Runner)) keepInside(w, runner, RUNNER_RADIUS, 0);

  const along = Math.abs(w.Body.x[ball]);
  const inNet = along > HALF_LENGTH + BALL_RADIUS;
  const speed = keepInside(w, ball, BALL_RADIUS, inNet ? BOUNCE.ballOffNet : BOUNCE.ballOffWall);
  if (speed < QUIETEST_BOUNCE || inNet) return;
  const post = length(along - HALF_LENGTH, Math.abs(w.Body.y[ball]) - GOAL_HALF_WIDTH) < 1.3 * BALL_RADIUS;
  w.Ball.spin[ball] = 0;
  w.emit.bounced({ speed, post: Number(post) }, { at: ball, unreliable: true });
}

/** Bounces a runner and another body of that mass apart. Returns whether they overlapped. */
function separate(w: World, runner: Entity, other: Entity, apart: number, mass: number, bounce: number): boolean {
  const { x, y, vx, vy } = w.Body;
  const distance = length(x[other] - x[runner], y[other] - y[runner]);
  if (distance >= apart) return false;
  const normalX = distance ? (x[other] - x[runner]) / distance : 0;
  const normalY = distance ? (y[other] - y[runner]) / distance : 1;
  const closing = (vx[runner] - vx[other]) * normalX + (vy[runner] - vy[other]) * normalY;
  const shove = (body: Entity, share: number) => {
    x[body] += normalX * (apart - distance) * share;
    y[body] += normalY * (apart - distance) * share;
    vx[body] += normalX * Math.max(0, closing) * (1 + bounce) * share;
    vy[body] += normalY * Math.max(0, closing) * (1 + bounce) * share;
  };
  shove(runner, -mass / (1 + mass));
  shove(other, 1 / (1 + mass));
  return true;
}

/** Returns the speed at which the body met a wall, or 0. */
function keepInside(w: World, body: Entity, radius: number, bounce: number): number {
  const { x, y, vx, vy } = w.Body;
  const push = wallPush(x[body], y[body], radius);
  const depth = length(push.x, push.y);
  if (depth === 0) return 0;
  const speed = Math.max(0, -(vx[body] * push.x + vy[body] * push.y) / depth);
  x[body] += push.x;
  y[body] += push.y;
  vx[body] += (push.x / depth) * speed * (1 + bounce);
  vy[body] += (push.y / depth) * speed * (1 + bounce);
  return Math.min(speed, TOP_BALL_SPEED);
}

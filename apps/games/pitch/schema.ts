import { defineSchema, fixed, flag, initially, int, moving, notInResult, playerRef } from 'roomkeep/game';
import { predictedByAll, serverOnly, teamRef } from 'roomkeep/game';
import type { WorldOf } from 'roomkeep/game';
import { EMBER, GOAL_DEPTH, HALF_LENGTH, HALF_WIDTH } from './field.js';

export const TICK_RATE = 60;
export const ticks = (seconds: number): number => Math.round(seconds * TICK_RATE);

export const TEAM_NAMES = ['Ember', 'Tide'] as const;
/** The field of `match` that holds a team's goals. */
export const goalsField = (team: number): 'ember' | 'tide' => (team === EMBER ? 'ember' : 'tide');

/** A stick pushed all the way. */
export const FULL_TILT = 15;
export const TOP_BALL_SPEED = 36;
/** A sprint spends two of these in a tick, and rest gives one back. */
export const FULL_STAMINA = ticks(3);
/** Holding Kick for this long gives the hardest shot. */
export const FULL_CHARGE = ticks(0.6);
/** A kick stays ready for this long after its button is let go, so that a tap a moment early still connects. */
export const SWING_TICKS = ticks(0.15);
export const COUNT_TICKS = ticks(2 / 3);
export const RECOVERY_TICKS = ticks(0.25);

const x = fixed(-HALF_LENGTH - GOAL_DEPTH, HALF_LENGTH + GOAL_DEPTH, 1 / 8);
const y = fixed(-HALF_WIDTH, HALF_WIDTH, 1 / 8);
const speed = fixed(-TOP_BALL_SPEED, TOP_BALL_SPEED, 1);
const impact = int(0, TOP_BALL_SPEED);
const tilt = int(-FULL_TILT, FULL_TILT);
const tally = int(0, 255);
const moment = int(0, ticks(3600));

export const schema = defineSchema({
  players: { min: 2, max: 8 },
  teams: { count: 2, names: TEAM_NAMES },
  bots: { fillTo: 4, takeOver: true },
  queues: { ranked: { players: 4, rated: true, botsAfterMs: 20_000 } },
  maxEntities: 16,
  tickRate: TICK_RATE,
  shareInputs: true,
  options: { minutes: initially(3, int(1, 10)) },
  match: {
    winningTeam: teamRef(),
    ember: tally,
    tide: tally,
    ...notInResult({
      overtime: flag(),
      // These are ticks, not countdowns: they are sent once, and a client predicts the kick-off to the tick.
      lineUpAt: moment,
      kickOffAt: moment,
      endsAt: moment,
      /** The match finishes at `lineUpAt`. */
      decided: flag(),
    }),
    ...serverOnly({
      concededLast: teamRef(),
      lastTouch: playerRef(),
      previousTouch: playerRef(),
      /** The team into whose goal the ball was about to fly on the tick before. */
      threatened: teamRef(),
      ticksUnopposed: moment,
    }),
  },
  player: { goals: tally, assists: tally, saves: tally },
  // All are held, and none is a `press`, so that others' clients can go on predicting with the latest.
  input: { moveX: tilt, moveY: tilt, kick: flag(), sprint: flag() },
  components: {
    Body: predictedByAll({ x: moving(x), y: moving(y), vx: speed, vy: speed }),
    Runner: {
      stamina: initially(FULL_STAMINA, int(0, FULL_STAMINA)),
      sprinting: flag(),
      charge: int(0, FULL_CHARGE),
      /** Above 0 the kick is ready; below 0 the runner is recovering from one. */
      swing: int(-RECOVERY_TICKS, SWING_TICKS),
    },
    Ball: {
      /** It bends the ball's path, in radians a second. */
      spin: fixed(-2, 2, 1 / 4),
      touchedBy: playerRef(),
      /** For the view. It is predicted with the runners, who are a round trip ahead of `scene.tick`. */
      countdown: int(0, 7),
    },
  },
  events: {
    kicked: { by: playerRef(), speed: impact },
    bounced: { speed: impact, post: flag() },
    saved: { by: playerRef() },
    /** `by` is of the other team for an own goal. */
    goal: { team: teamRef(), by: playerRef(), assist: playerRef(), speed: impact },
  },
});

export type Pitch = typeof schema;
export type World = WorldOf<Pitch>;

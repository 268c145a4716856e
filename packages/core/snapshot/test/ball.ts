// Cars that push a ball about, all predicted on one clock. Units are metres and seconds.
import { defineGame, defineSchema, fixed, hypot, int, moving, predicted, predictedByAll, press } from 'roomkeep/game';

export const TOUCH_DISTANCE = 1.5;
const [HALF_PITCH, ACCELERATION, CAR_DRAG, BALL_DRAG, KICK_SPEED] = [20, 40, 4, 0.6, 14];
const [place, speed] = [moving(fixed(-HALF_PITCH, HALF_PITCH, 0.01)), fixed(-50, 50, 0.01)];

export const ballSchema = defineSchema({
  players: { min: 1, max: 8 },
  maxEntities: 16,
  shareInputs: true,
  input: { dx: int(-1, 1), dy: int(-1, 1), kick: press() },
  match: { hits: int(0, 9999) },
  components: {
    Body: predictedByAll({ x: place, y: place, vx: speed, vy: speed }),
    Car: {},
    Ball: { hitTick: int(0, 1e6) },
  },
  events: { hit: { by: int(0, 8) } },
});

function drive(w) {
  const { x, y, vx, vy } = w.Body;
  for (const body of w.query(w.Body)) {
    const { dx, dy } = w.input(w.owner(body));
    const drag = w.has(body, w.Car) ? CAR_DRAG : BALL_DRAG;
    vx[body] += (dx * ACCELERATION - vx[body] * drag) * w.dt;
    vy[body] += (dy * ACCELERATION - vy[body] * drag) * w.dt;
    if (Math.abs((x[body] += vx[body] * w.dt)) > HALF_PITCH) vx[body] *= -1;
    if (Math.abs((y[body] += vy[body] * w.dt)) > HALF_PITCH) vy[body] *= -1;
  }
}

function hit(w) {
  const { x, y, vx, vy } = w.Body;
  for (const ball of w.query(w.Ball)) {
    for (const car of w.query(w.Car)) {
      const distance = hypot(x[ball] - x[car], y[ball] - y[car]) || 1;
      const reach = w.input(w.owner(car)).kick ? 2 * TOUCH_DISTANCE : TOUCH_DISTANCE;
      if (distance > reach || w.tick < w.Ball.hitTick[ball] + 20) continue;
      vx[ball] = (KICK_SPEED * (x[ball] - x[car])) / distance;
      vy[ball] = (KICK_SPEED * (y[ball] - y[car])) / distance;
      w.Ball.hitTick[ball] = w.tick;
      w.emit.hit({ by: w.owner(car) }, { at: ball });
    }
  }
}

export const BALL = 1;

export const ballGame = defineGame(ballSchema, {
  start: (w) => w.spawn({ Body: {}, Ball: {} }),
  join: (w, player) => w.spawn({ Body: player === 1 ? { x: -2.5 } : { y: 4 + player }, Car: {} }, player),
  systems: [predicted(drive), predicted(hit), (w) => (w.match.hits += w.Ball.hitTick[BALL] === w.tick)],
});

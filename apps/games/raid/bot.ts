import type { Bot, Sight } from 'roomkeep/client';
import type { Entity } from 'roomkeep/game';
import { BULLET, FULL_TILT, HEIGHT, MONSTERS, SECOND, SHIP, WIDTH } from './figures.js';
import type { Raid } from './schema.js';

interface Hazard {
  x: number;
  y: number;
  vx: number;
  vy: number;
  radius: number;
}
interface Point {
  x: number;
  y: number;
}

/** It looks up about as often as a person does. */
const THINK_TICKS = 6;
const LOOK_AHEAD_SECONDS = [0.08, 0.16, 0.26, 0.38, 0.5];
/** By seat: the part of the field that it guards, so that a crew of bots spreads out. */
const LANES = [0.4, 0.65, 0.15, 0.9];
const COMFORT = 26;
const MOVES = [-1, 0, 1].flatMap((x) => [-1, 0, 1].map((y) => ({ x, y })));

/** Lines up on a monster or goes for a pick-up, by whichever of nine moves runs into the least. */
const bot: Bot<Raid> = ({ player, setInput, random }) => {
  const home = { x: 170 + random() * 130, y: HEIGHT * LANES[player - 1] };
  let known = new Map<Entity, Hazard>();
  let lastTick = -THINK_TICKS;

  return (w) => {
    if (Math.abs(w.tick - lastTick) < THINK_TICKS) return;
    known = trackHazards(w, known, (w.tick - lastTick) / SECOND);
    lastTick = w.tick;
    const ship = [...w.query(w.Ship)].find((ship) => w.owner(ship) === player);
    if (!ship) return setInput({});

    const at = { x: w.Position.x[ship], y: w.Position.y[ship] };
    const goal = chooseGoal(w, at, home);
    const hazards = [...known.values()];
    const plans = MOVES.map((move) => {
      const risk = LOOK_AHEAD_SECONDS.reduce(
        (sum, seconds) => sum + riskAt(after(at, move, seconds), seconds, hazards),
        0,
      );
      const next = after(at, move, THINK_TICKS / SECOND);
      return { move, risk, cost: risk + Math.abs(next.x - goal.x) * 0.4 + Math.abs(next.y - goal.y) + random() * 6 };
    });
    const { move, risk } = plans.reduce((best, plan) => (plan.cost < best.cost ? plan : best));
    setInput({
      dx: move.x * FULL_TILT,
      dy: move.y * FULL_TILT,
      fire: true,
      bomb: risk > 2000 && w.Ship.shield[ship] === 0,
    });
  };
};
export default bot;

/** Velocities are not sent, so it works them out from where things were when it last looked. */
function trackHazards(w: Sight<Raid>, before: Map<Entity, Hazard>, seconds: number): Map<Entity, Hazard> {
  const hazards = new Map<Entity, Hazard>();
  const track = (entity: Entity, radius: number) => {
    const x = w.Position.x[entity];
    const y = w.Position.y[entity];
    const last = before.get(entity) ?? { x, y };
    hazards.set(entity, { x, y, vx: (x - last.x) / seconds, vy: (y - last.y) / seconds, radius });
  };
  for (const bullet of w.query(w.Bullet)) track(bullet, BULLET.radius);
  for (const monster of w.query(w.Monster)) track(monster, MONSTERS[w.Monster.kind[monster]].radius);
  return hazards;
}

function chooseGoal(w: Sight<Raid>, at: Point, home: Point): Point {
  const { x, y } = w.Position;
  for (const pickup of w.query(w.Pickup)) if (x[pickup] < WIDTH * 0.6) return { x: x[pickup], y: y[pickup] };
  const offLane = (monster: Entity) => Math.abs(y[monster] - (at.y + home.y) / 2);
  const [target] = [...w.query(w.Monster)].filter((one) => x[one] > at.x + 60).sort((a, b) => offLane(a) - offLane(b));
  if (!target) return home;
  return { x: home.x, y: y[target] + (home.y / HEIGHT - 0.5) * 2 * MONSTERS[w.Monster.kind[target]].radius };
}

function after(at: Point, move: Point, seconds: number): Point {
  const distance = (SHIP.speed * seconds) / (move.x && move.y ? Math.SQRT2 : 1);
  return {
    x: Math.max(20, Math.min(WIDTH - 20, at.x + move.x * distance)),
    y: Math.max(20, Math.min(HEIGHT - 20, at.y + move.y * distance)),
  };
}

function riskAt(at: Point, seconds: number, hazards: Hazard[]): number {
  let risk = 0;
  for (const { x, y, vx, vy, radius } of hazards) {
    const dx = x + vx * seconds - at.x;
    const dy = y + vy * seconds - at.y;
    const squeeze = Math.min(COMFORT, radius + SHIP.radius + COMFORT - Math.sqrt(dx * dx + dy * dy));
    if (squeeze > 0) risk += (squeeze * squeeze * 0.25) / seconds;
  }
  return risk;
}

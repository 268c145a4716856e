import type { Bot, Sight } from 'roomkeep/client';
import type { Entity } from 'roomkeep/game';
import { SHIPS, WEAPONS } from './catalogue.js';
import type { Weapon } from './catalogue.js';
import { TICK_RATE, ticks } from './schema.js';
import type { Arena } from './schema.js';

/** Without prediction, a turn takes about this many snapshots to show. Allowing for it keeps the nose from swinging. */
const SNAPSHOTS_IN_FLIGHT = 4;
const SNAPSHOT_SECONDS = 0.02;
/** A bot aims no better than a person with keys. */
const AIM_ERROR_RADIANS = 0.25;
const ATTACKING_SHARE = 0.6;

interface Point {
  x: number;
  y: number;
}

const turnBetween = (from: number, to: number) => Math.atan2(Math.sin(to - from), Math.cos(to - from));
const placeOf = (w: Sight<Arena>, entity: Entity): Point => ({ x: w.Position.x[entity], y: w.Position.y[entity] });
const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

function nearest(w: Sight<Arena>, ship: Entity, candidates: Iterable<Entity>): Entity | undefined {
  const here = placeOf(w, ship);
  let best: { entity: Entity; distance: number } | undefined;
  for (const entity of candidates) {
    const away = distance(here, placeOf(w, entity));
    if (entity !== ship && (!best || away < best.distance)) best = { entity, distance: away };
  }
  return best?.entity;
}

/** Makes attack runs on the nearest ship, leading its shots, and breaks off between them. Hurt, it goes for salvage. */
const bot: Bot<Arena> = ({ player, command, setInput, random }) => {
  const recentTurns = new Array<number>(SNAPSHOTS_IN_FLIGHT).fill(0);
  let chosen = false;
  let plan = { attacking: false, aimError: 0, waypoint: { x: 0, y: 0 }, until: 0 };
  let tracked = { entity: 0, tick: 0, x: 0, y: 0, vx: 0, vy: 0 };

  /** Others' velocities are not sent, so they are worked out from one snapshot to the next. */
  function track(w: Sight<Arena>, entity: Entity) {
    const { x, y } = placeOf(w, entity);
    const perSecond = entity === tracked.entity && w.tick > tracked.tick ? TICK_RATE / (w.tick - tracked.tick) : 0;
    tracked = { entity, tick: w.tick, x, y, vx: (x - tracked.x) * perSecond, vy: (y - tracked.y) * perSecond };
    return tracked;
  }

  return (w) => {
    if (!chosen) command('choose', { model: Math.floor(random() * SHIPS.length) });
    chosen = true;
    const ship = w.player.eye[player];
    if (!ship || !w.has(ship, w.Ship)) return setInput({});

    const model = SHIPS[w.Ship.model[ship]];
    const [primary, secondary] = model.weapons.map((id) => WEAPONS[id]);
    const here = placeOf(w, ship);
    const enemy = nearest(w, ship, w.query(w.Ship));
    const salvage = w.Ship.health[ship] < model.health / 2 ? nearest(w, ship, w.query(w.Salvage)) : undefined;
    const range = enemy ? distance(here, placeOf(w, enemy)) : Infinity;

    if (w.tick >= plan.until) {
      const spread = (width: number) => (random() * 2 - 1) * width;
      plan = {
        attacking: random() < ATTACKING_SHARE,
        aimError: spread(AIM_ERROR_RADIANS),
        waypoint: { x: spread(w.match.radius * 0.6), y: spread(w.match.radius * 0.6) },
        until: w.tick + ticks(1 + random() * 1.5),
      };
    }

    let goal = plan.waypoint;
    let aiming = false;
    if (salvage && distance(here, placeOf(w, salvage)) < range) {
      goal = placeOf(w, salvage);
    } else if (enemy && plan.attacking) {
      const { x, y, vx, vy } = track(w, enemy);
      const seconds = range / primary.speed + SNAPSHOTS_IN_FLIGHT * SNAPSHOT_SECONDS;
      goal = { x: x + (vx - w.Velocity.x[ship]) * seconds, y: y + (vy - w.Velocity.y[ship]) * seconds };
      aiming = true;
    }

    const turnStep = model.turnRate * SNAPSHOT_SECONDS;
    const heading = recentTurns.reduce((sum, turn) => sum + turn * turnStep, w.Position.heading[ship]);
    const error = turnBetween(heading, Math.atan2(goal.y - here.y, goal.x - here.x) + (aiming ? plan.aimError : 0));
    const turn = Math.abs(error) > turnStep ? Math.sign(error) : 0;
    recentTurns.shift();
    recentTurns.push(turn);

    const worthFiring = ({ speed, lifeSeconds }: Weapon) =>
      speed ? aiming && range < speed * lifeSeconds && Math.abs(error) < 0.06 + 40 / range : range < 220;
    const tooClose = aiming && range < primary.speed * primary.lifeSeconds * 0.35;
    setInput({
      left: turn < 0,
      right: turn > 0,
      accelerate: Math.abs(error) < 0.9 && !tooClose,
      brake: Math.abs(error) > 2,
      primary: worthFiring(primary),
      secondary: worthFiring(secondary),
    });
  };
};

export default bot;

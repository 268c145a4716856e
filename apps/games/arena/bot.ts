import type { Bot, Sight } from 'roomkeep/client';
import type { Entity } from 'roomkeep/game';
import { SHIPS, WEAPONS } from './catalogue.js';
import type { Weapon } from './catalogue.js';
import { TICK_RATE } from './schema.js';
import type { Arena } from './schema.js';

/** A turn ordered within about this many snapshots does not show in them yet. */
const SNAPSHOTS_IN_FLIGHT = 4;
const SNAPSHOT_SECONDS = 0.02;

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

/** Hunts the nearest ship and leads its shots, goes for salvage when hurt, and roams when it sees nobody. */
const bot: Bot<Arena> = ({ player, command, setInput, random }) => {
  const recentTurns = new Array<number>(SNAPSHOTS_IN_FLIGHT).fill(0);
  let chosen = false;
  let waypoint: Point = { x: 0, y: 0 };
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

    let goal = waypoint;
    if (salvage && distance(here, placeOf(w, salvage)) < range) {
      goal = placeOf(w, salvage);
    } else if (enemy) {
      const { x, y, vx, vy } = track(w, enemy);
      const seconds = range / primary.speed + SNAPSHOTS_IN_FLIGHT * SNAPSHOT_SECONDS;
      goal = { x: x + (vx - w.Velocity.x[ship]) * seconds, y: y + (vy - w.Velocity.y[ship]) * seconds };
    } else if (distance(here, waypoint) < 200) {
      waypoint = { x: (random() - 0.5) * w.match.radius, y: (random() - 0.5) * w.match.radius };
    }

    const turnStep = model.turnRate * SNAPSHOT_SECONDS;
    const heading = recentTurns.reduce((sum, turn) => sum + turn * turnStep, w.Position.heading[ship]);
    const error = turnBetween(heading, Math.atan2(goal.y - here.y, goal.x - here.x));
    const turn = Math.abs(error) > turnStep ? Math.sign(error) : 0;
    recentTurns.shift();
    recentTurns.push(turn);

    const worthFiring = ({ speed, lifeSeconds }: Weapon) =>
      speed ? range < speed * lifeSeconds && Math.abs(error) < 0.06 + 40 / range : range < 220;
    const tooClose = range < primary.speed * primary.lifeSeconds * 0.35;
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

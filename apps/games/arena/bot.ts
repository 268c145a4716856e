import type { Bot, Sight } from 'roomkeep/client';
import type { Entity, Player } from 'roomkeep/game';
import { SHIPS, WEAPONS } from './catalogue.js';
import type { Weapon } from './catalogue.js';
import { TICK_RATE, ticks } from './schema.js';
import type { Arena } from './schema.js';

/** Without prediction, a turn takes about this many snapshots to show. Allowing for it keeps the nose from swinging. */
const SNAPSHOTS_IN_FLIGHT = 4;
const SNAPSHOT_SECONDS = 0.02;
/** A bot plays between these two, so that it stays within reach of the people whom it plays against. */
const BEST = { aimErrorRadians: 0.25, attackingShare: 0.6, reactionSeconds: 0 };
const GENTLEST = { aimErrorRadians: 0.6, attackingShare: 0.3, reactionSeconds: 0.7 };

interface Point {
  x: number;
  y: number;
}

const turnBetween = (from: number, to: number) => Math.atan2(Math.sin(to - from), Math.cos(to - from));
const placeOf = (w: Sight<Arena>, entity: Entity): Point => ({ x: w.Position.x[entity], y: w.Position.y[entity] });
const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

/** From 0, when it is six kills behind the best person or there is none, to 1, when it is three ahead. */
function easeOf(w: Sight<Arena>, bot: Player): number {
  const people = w.players().filter((player) => !w.isBot(player));
  if (!w.isBot(bot) || people.length === 0) return 0;
  const lead = w.player.kills[bot] - Math.max(...people.map((player) => w.player.kills[player]));
  return Math.min(Math.max((lead + 6) / 9, 0), 1);
}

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
  let chooseAt = 0;
  let plan = { attacking: false, aimError: 0, firesFrom: 0, waypoint: { x: 0, y: 0 }, until: 0 };
  let tracked = { entity: 0, tick: 0, x: 0, y: 0, vx: 0, vy: 0 };

  /** Others' velocities are not sent, so they are worked out from one snapshot to the next. */
  function track(w: Sight<Arena>, entity: Entity) {
    const { x, y } = placeOf(w, entity);
    const perSecond = entity === tracked.entity && w.tick > tracked.tick ? TICK_RATE / (w.tick - tracked.tick) : 0;
    tracked = { entity, tick: w.tick, x, y, vx: (x - tracked.x) * perSecond, vy: (y - tracked.y) * perSecond };
    return tracked;
  }

  return (w) => {
    const ship = w.player.eye[player];
    // Only without a ship, so that a bot which stands in for someone leaves their choice alone.
    if (!ship && w.tick >= chooseAt) {
      command('choose', { model: Math.floor(random() * SHIPS.length) });
      chooseAt = w.tick + TICK_RATE;
    }
    if (!ship || !w.has(ship, w.Ship)) return setInput({});

    const model = SHIPS[w.Ship.model[ship]];
    const [primary, secondary] = model.weapons.map((id) => WEAPONS[id]);
    const here = placeOf(w, ship);
    const enemy = nearest(w, ship, w.query(w.Ship));
    const salvage = w.Ship.health[ship] < model.health / 2 ? nearest(w, ship, w.query(w.Salvage)) : undefined;
    const range = enemy ? distance(here, placeOf(w, enemy)) : Infinity;

    if (w.tick >= plan.until) {
      const spread = (width: number) => (random() * 2 - 1) * width;
      const ease = easeOf(w, player);
      const form = (name: keyof typeof BEST) => BEST[name] + (GENTLEST[name] - BEST[name]) * ease;
      plan = {
        attacking: random() < form('attackingShare'),
        aimError: spread(form('aimErrorRadians')),
        firesFrom: w.tick + ticks(form('reactionSeconds')),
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
      w.tick >= plan.firesFrom &&
      (speed ? aiming && range < speed * lifeSeconds && Math.abs(error) < 0.06 + 40 / range : range < 220);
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

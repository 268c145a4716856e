import type { Bot, Sight } from 'roomkeep/client';
import type { Entity, Player } from 'roomkeep/game';
import { HEIGHT, isClear, isWall, MEDKIT_POINTS, OVERCHARGE_POINT, SPAWN_POINTS, WIDTH } from './map.js';
import type { Point } from './map.js';
import { areAllies, fragsOf, FULL_HEALTH, FULL_TILT, RANGE, ticks } from './schema.js';
import type { Frag } from './schema.js';

/** A bot plays between these two, so that it stays within reach of the people whom it plays against. */
const BEST = { reactionSeconds: 0.35, aimErrorRadians: 0.14 };
const GENTLEST = { reactionSeconds: 1.6, aimErrorRadians: 0.6 };
const FIGHTING_DISTANCE = 6;

const LANDMARKS = [...SPAWN_POINTS, ...MEDKIT_POINTS];
const NEIGHBOURS = [1, -1, WIDTH, -WIDTH];
const tileOf = ({ x, y }: Point) => Math.floor(y) * WIDTH + Math.floor(x);
const centreOf = (tile: number): Point => ({ x: (tile % WIDTH) + 0.5, y: Math.floor(tile / WIDTH) + 0.5 });
const distance = (a: Point, b: Point) => Math.hypot(b.x - a.x, b.y - a.y);
const bearing = (from: Point, to: Point) => Math.atan2(to.y - from.y, to.x - from.x);
const placeOf = (w: Sight<Frag>, entity: Entity): Point => ({ x: w.Position.x[entity], y: w.Position.y[entity] });

/** From 0, when it is five frags behind the best person against it or there is none, to 1, when it is two ahead. */
function easeOf(w: Sight<Frag>, bot: Player): number {
  const people = w.players().filter((player) => !w.isBot(player) && !areAllies(w, bot, player));
  if (!w.isBot(bot) || people.length === 0) return 0;
  const lead = fragsOf(w, bot) - Math.max(...people.map((player) => fragsOf(w, player)));
  return Math.min(Math.max((lead + 5) / 7, 0), 1);
}

/** For every tile, the next one on a shortest way to the goal. */
function routesTo(goal: Point): Int16Array {
  const next = new Int16Array(WIDTH * HEIGHT);
  const frontier = [tileOf(goal)];
  next[frontier[0]] = frontier[0];
  for (const tile of frontier) {
    for (const step of NEIGHBOURS) {
      const neighbour = tile + step;
      if (next[neighbour] || isWall(neighbour % WIDTH, Math.floor(neighbour / WIDTH))) continue;
      next[neighbour] = tile;
      frontier.push(neighbour);
    }
  }
  return next;
}

/** Patrols, circles and shoots whoever it sees, follows them round corners, and looks for a medkit when hurt. */
const bot: Bot<Frag> = ({ player, setInput, random }) => {
  let goal = OVERCHARGE_POINT;
  let routes = routesTo(goal);
  let fireAt = Infinity;
  let circling = { direction: 1, aimError: 0, until: 0 };

  function headFor(point: Point): void {
    if (tileOf(point) !== tileOf(goal)) routes = routesTo(point);
    goal = point;
  }

  function nextGoal(here: Point, health: number): Point {
    const medkits = MEDKIT_POINTS.filter((point) => distance(here, point) > 2);
    if (health < FULL_HEALTH / 2) return medkits.sort((a, b) => distance(here, a) - distance(here, b))[0];
    return random() < 0.4 ? OVERCHARGE_POINT : LANDMARKS[Math.floor(random() * LANDMARKS.length)];
  }

  const towards = (direction: number) => ({
    moveX: Math.round(Math.cos(direction) * FULL_TILT),
    moveY: Math.round(Math.sin(direction) * FULL_TILT),
  });

  return (w) => {
    const fighter = w.player.eye[player];
    if (!fighter || !w.has(fighter, w.Fighter)) return setInput({});
    const here = placeOf(w, fighter);
    const [enemy] = [...w.query(w.Fighter)]
      .filter((other) => !areAllies(w, player, w.owner(other)))
      .map((other) => placeOf(w, other))
      .filter((there) => distance(here, there) < RANGE * 0.75 && isClear(here.x, here.y, there.x, there.y))
      .sort((a, b) => distance(here, a) - distance(here, b));

    if (!enemy) {
      fireAt = Infinity;
      if (distance(here, goal) < 0.75) headFor(nextGoal(here, w.Fighter.health[fighter]));
      const direction = bearing(here, centreOf(routes[routes[tileOf(here)]]));
      return setInput({ ...towards(direction), aim: direction });
    }

    headFor(enemy);
    const ease = easeOf(w, player);
    const form = (name: keyof typeof BEST) => BEST[name] + (GENTLEST[name] - BEST[name]) * ease;
    fireAt = Math.min(fireAt, w.tick + ticks(form('reactionSeconds')));
    if (w.tick >= circling.until) {
      const aimError = (random() * 2 - 1) * form('aimErrorRadians');
      circling = { direction: random() < 0.5 ? -1 : 1, aimError, until: w.tick + ticks(0.25 + random() / 2) };
    }
    const direction = bearing(here, enemy);
    const swerve = distance(here, enemy) > FIGHTING_DISTANCE ? 0.9 : 1.9;
    setInput({
      ...towards(direction + swerve * circling.direction),
      aim: direction + circling.aimError,
      keepFiring: w.tick >= fireAt,
    });
  };
};

export default bot;

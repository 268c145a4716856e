// Slow, clumsy stand-ins for someone in their first match. They share no code with the games' own bots.
import { SHIPS } from '../../apps/games/arena/catalogue.js';
import { distanceToWall, isClear } from '../../apps/games/frag/map.js';
import { BARRACKS, MINE } from '../../apps/games/siege/kinds.js';
import { homeOf, VEINS } from '../../apps/games/siege/map.js';
import { buildingRefusal, buildingsOf, keepOf, phaseOf, rollOf, troopsOf } from '../../apps/games/siege/realm.js';
import { BATTLE } from '../../apps/games/siege/schema.js';

const placeOf = (component, entity) => ({ x: component.x[entity], y: component.y[entity] });
const distance = (a, b) => Math.hypot(b.x - a.x, b.y - a.y);
const bearing = (from, to) => Math.atan2(to.y - from.y, to.x - from.x);
const nearest = (points, to) => points.sort((a, b) => distance(a, to) - distance(b, to))[0];
const turnBetween = (from, to) => Math.atan2(Math.sin(to - from), Math.cos(to - from));
/** The nearest of the eight ways that keys can go. */
const keys = (direction, tilt) => ({
  moveX: Math.round(Math.cos(direction) * 1.3) * tilt,
  moveY: Math.round(Math.sin(direction) * 1.3) * tilt,
});

/** Acts only every so many ticks, and then on what `look` saw the time before. */
function slowly(everyTicks, look, act) {
  let [nextTick, seen] = [0, undefined];
  return (w) => {
    if (w.tick < nextTick) return;
    nextTick = w.tick + everyTicks;
    act(w, seen);
    seen = look(w);
  };
}

/** Five times a second, runs with keys at where the ball was, roughly from behind, and kicks when facing forwards. */
const pitch = ({ player, setInput, random }) =>
  slowly(
    12,
    (w) => placeOf(w.Body, [...w.query(w.Ball)][0]),
    (w, ball) => {
      const self = [...w.query(w.Runner)].find((runner) => w.owner(runner) === player);
      if (!self || !ball) return;
      const here = placeOf(w.Body, self);
      const toGoal = bearing(ball, { x: w.team(player) === 1 ? 21 : -21, y: 0 });
      const off = turnBetween(toGoal, bearing(here, ball));
      const round = toGoal + Math.PI + (Math.abs(off) > 1.6 ? Math.sign(off) : 0);
      const to = Math.abs(off) < 0.7 ? ball : { x: ball.x + Math.cos(round) * 2.5, y: ball.y + Math.sin(round) * 2.5 };
      setInput({ ...keys(bearing(here, to) + (random() - 0.5) * 0.4, 15), kick: Math.abs(off) < 1 });
    },
  );

/** Wanders, takes 0.6 s to notice an enemy, and then stands and fires, unsteadily, at where they were 0.2 s ago. */
function frag({ player, setInput, random }) {
  let [heading, glances] = [0, 0];
  const eyeOf = (w) => placeOf(w.Position, w.player.eye[player]);
  const look = (w, here = eyeOf(w)) => {
    const others = [...w.query(w.Fighter)].filter((other) => w.owner(other) !== player);
    const places = others.map((other) => placeOf(w.Position, other));
    return nearest(
      places.filter((at) => distance(here, at) < 11 && isClear(here.x, here.y, at.x, at.y)),
      here,
    );
  };
  return slowly(12, look, (w, enemy) => {
    const here = eyeOf(w);
    glances = enemy ? glances + 1 : 0;
    if (glances >= 3) return setInput({ aim: bearing(here, enemy) + (random() - 0.5) * 0.2, keepFiring: true });
    for (
      let tries = 0;
      tries < 8 && distanceToWall(here.x, here.y, Math.cos(heading), Math.sin(heading), 2) < 2;
      tries++
    ) {
      heading = (Math.floor(random() * 8) * Math.PI) / 4;
    }
    if (random() < 0.05) heading = (Math.floor(random() * 8) * Math.PI) / 4;
    setInput({ ...keys(heading, 7), aim: heading });
  });
}

/** Turns towards where the nearest ship was, never leads a shot or dodges, and holds the trigger when roughly on target. */
function arena({ player, setInput, command, random }) {
  const eyeOf = (w) => placeOf(w.Position, w.player.eye[player]);
  const look = (w) => {
    const others = [...w.query(w.Ship)].filter((other) => w.owner(other) !== player);
    return nearest(
      others.map((other) => placeOf(w.Position, other)),
      eyeOf(w),
    );
  };
  return slowly(24, look, (w, enemy) => {
    const ship = w.player.eye[player];
    if (!ship) return command('choose', { model: Math.floor(random() * SHIPS.length) });
    const to = enemy ?? { x: 0, y: 0 };
    const off = turnBetween(w.Position.heading[ship], bearing(eyeOf(w), to)) + (random() - 0.5) * 0.2;
    const range = distance(eyeOf(w), to);
    const fires = Boolean(enemy) && Math.abs(off) < 0.4 && range < 600;
    const accelerate = Math.abs(off) < 0.8 && range > 300;
    setInput({
      left: off < -0.25,
      right: off > 0.25,
      accelerate,
      brake: range < 300,
      primary: fires,
      secondary: fires,
    });
  });
}

/** Gives one order in five seconds: two mines, a barracks, troops at random, and at 50 troops, all at the enemy's keep. */
function siege({ player, command, random }) {
  const home = homeOf(player);
  return slowly(
    100,
    () => {},
    (w) => {
      const keep = keepOf(w, player);
      const rival = [...w.query(w.Realm)].find((other) => other !== keep);
      if (!keep || !rival) return;
      const army = troopsOf(w, player);
      const kind = buildingsOf(w, player).length < 3 ? MINE : BARRACKS;
      const sites = kind === MINE ? VEINS : [{ x: home.x + 300, y: home.y }];
      const site = buildingsOf(w, player).length < 4 && sites.find((at) => !buildingRefusal(w, keep, kind, at));
      if (site) return command('build', { kind, ...site });
      if (!w.Realm.ready[keep]) return command('ready', { ready: 1 });
      if (phaseOf(w) !== BATTLE || army.length < 50 || random() < 0.6)
        return command('train', { kind: Math.floor(random() * 4) });
      command('select', { roll: rollOf(w, army) });
      command('attack', { ...placeOf(w.Position, rival), target: rival });
    },
  );
}

export const BEGINNERS = { pitch, frag, arena, siege };

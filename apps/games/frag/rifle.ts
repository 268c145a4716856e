import { cos, NO_ENTITY, sin } from 'roomkeep/game';
import type { Entity, Values, View } from 'roomkeep/game';
import { distanceToWall } from './map.js';
import { areAllies, RADIUS, RANGE, ticks } from './schema.js';
import type { Frag, World } from './schema.js';

const RELOAD_TICKS = ticks(0.3);
const DAMAGE = 34;
const OVERCHARGED_DAMAGE = 100;
const RESPAWN_SECONDS = 2;

/** What the server's world, its past and a client's scene have in common. */
type Seen = Omit<View<Frag>, 'commands' | 'input' | 'near'>;
export type Shot = Values<Frag['events']['shot']>;

/** Where a shot ends: in the first enemy in its way, or else at a wall or the end of its range. */
export function trace(w: Seen, { by, x, y, aim }: Shot): { target: Entity; distance: number } {
  const dx = cos(aim);
  const dy = sin(aim);
  let target = NO_ENTITY;
  let distance = distanceToWall(x, y, dx, dy, RANGE);
  for (const fighter of w.query(w.Fighter)) {
    const along = (w.Position.x[fighter] - x) * dx + (w.Position.y[fighter] - y) * dy;
    const aside = (w.Position.x[fighter] - x) * dy - (w.Position.y[fighter] - y) * dx;
    if (areAllies(w, w.owner(fighter), by) || along < 0 || Math.abs(aside) > RADIUS) continue;
    const entry = Math.max(0, along - Math.sqrt(RADIUS * RADIUS - aside * aside));
    if (entry >= distance) continue;
    target = fighter;
    distance = entry;
  }
  return { target, distance };
}

export const shotOf = (w: Seen, shooter: Entity): Shot => ({
  by: w.owner(shooter),
  x: w.Position.x[shooter],
  y: w.Position.y[shooter],
  aim: w.Fighter.aim[shooter],
  overcharged: Number(w.has(shooter, w.Overcharge)),
});

/** Fires, without judging hits. The shooter's client predicts this. */
export function pullTriggers(w: World): void {
  for (const fighter of w.query(w.Fighter)) {
    const player = w.owner(fighter);
    const { aim, fire, keepFiring } = w.input(player);
    w.Fighter.aim[fighter] = aim;
    if (!(fire || keepFiring) || w.tick < w.Rifle.readyAt[fighter]) continue;
    w.Rifle.readyAt[fighter] = w.tick + RELOAD_TICKS;
    w.emit.shot(shotOf(w, fighter), { at: fighter, unreliable: true });
  }
}

/** Judges each of this tick's shots against the fighters where its shooter saw them. */
export function judgeShots(w: World): void {
  const { health } = w.Fighter;
  for (const shooter of w.query(w.Fighter)) {
    if (w.Rifle.readyAt[shooter] !== w.tick + RELOAD_TICKS) continue;
    const shot = shotOf(w, shooter);
    const { by } = shot;
    const { target } = trace(w.seenBy(by), shot);
    if (!target || health[target] <= 0) continue;

    health[target] -= shot.overcharged ? OVERCHARGED_DAMAGE : DAMAGE;
    const victim = w.owner(target);
    const fatal = Number(health[target] <= 0);
    // Without the shot's direction, which would lead an onlooker to a shooter whom they cannot see.
    w.emit.hit({ by, victim, fatal, x: w.Position.x[target], y: w.Position.y[target] }, { at: target });
    if (!fatal) continue;
    w.player.frags[by] += 1;
    if (w.options.teamPlay) w.match.teamFrags[w.team(by)] += 1;
    w.player.deaths[victim] += 1;
    w.emit.fragged({ by, victim });
  }
}

/** Comes after all shots are judged, so that no seat has the edge when two fire on the same tick. */
export function fall(w: World): void {
  for (const fighter of w.query(w.Fighter)) {
    if (w.Fighter.health[fighter] > 0) continue;
    const player = w.owner(fighter);
    const Position = { x: w.Position.x[fighter], y: w.Position.y[fighter] };
    w.despawn(fighter);
    w.player.eye[player] = w.spawn({ Position, Body: { respawnAt: w.tick + ticks(RESPAWN_SECONDS) } }, player);
  }
}

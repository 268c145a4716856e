import type { Entity, Player, View } from 'roomkeep/game';
import { BOMB_DAMAGE, Gift, MISSILE, PICKUP, SHIP, VOLLEYS, WIDTH } from '../figures.js';
import type { Raid, World } from '../schema.js';
import { addScore } from './crew.js';

const RAM_DAMAGE = 4;

/** Each player's ship and missiles, where they are now, meet everything else where that player saw it. */
export function collide(w: World): void {
  for (const player of w.players()) {
    const seen = w.seenBy(player);
    strike(w, seen, player);
    if (!w.connected(player)) continue;
    for (const ship of w.query(w.Ship)) {
      if (w.owner(ship) !== player) continue;
      if (w.Ship.bombing[ship]) explodeBomb(w, player);
      if (w.Ship.shield[ship] === 0) crash(w, seen, ship, player);
      for (const pickup of seen.query(seen.Pickup))
        if (touches(w, ship, SHIP.radius, seen, pickup)) collect(w, pickup, player);
    }
  }
}

function touches(w: World, own: Entity, radius: number, seen: View<Raid>, other: Entity): boolean {
  const dx = seen.Position.x[other] - w.Position.x[own];
  const dy = seen.Position.y[other] - w.Position.y[own];
  const reach = radius + w.Hitbox.radius[other];
  return dx * dx + dy * dy < reach * reach;
}

function harm(w: World, monster: Entity, damage: number, by: Player): void {
  w.Health.damage[monster] += damage;
  w.Health.by[monster] = by;
}

function strike(w: World, seen: View<Raid>, player: Player): void {
  const monsters = [...seen.query(seen.Monster)];
  for (const missile of w.query(w.Missile)) {
    if (w.owner(missile) !== player) continue;
    const monster = monsters.find((monster) => touches(w, missile, MISSILE.radius, seen, monster));
    if (!monster) continue;
    harm(w, monster, 1, player);
    w.despawn(missile);
  }
}

function crash(w: World, seen: View<Raid>, ship: Entity, player: Player): void {
  for (const bullet of seen.query(seen.Bullet)) {
    if (!touches(w, ship, SHIP.radius, seen, bullet)) continue;
    w.Health.damage[ship] = 1;
    w.despawn(bullet);
  }
  for (const monster of seen.query(seen.Monster)) {
    if (!touches(w, ship, SHIP.radius, seen, monster)) continue;
    w.Health.damage[ship] = 1;
    harm(w, monster, RAM_DAMAGE, player);
  }
}

function explodeBomb(w: World, player: Player): void {
  for (const bullet of w.query(w.Bullet)) w.despawn(bullet);
  for (const monster of w.query(w.Monster)) if (w.Position.x[monster] < WIDTH) harm(w, monster, BOMB_DAMAGE, player);
}

/** The whole crew gets the gift, so that nobody has to race a friend for it. */
function collect(w: World, pickup: Entity, player: Player): void {
  const gift = w.Pickup.gift[pickup];
  w.despawn(pickup);
  w.emit.collected({ x: w.Position.x[pickup], y: w.Position.y[pickup], gift });
  addScore(w, player, PICKUP.points);
  if (gift === Gift.Life) w.match.lives++;
  for (const ship of w.query(w.Ship)) {
    if (gift === Gift.Power && w.Ship.power[ship] < VOLLEYS.length - 1) w.Ship.power[ship]++;
    if (gift === Gift.Bomb && w.Ship.bombs[ship] < SHIP.maxBombs) w.Ship.bombs[ship]++;
    if (gift === Gift.Repair) w.Health.left[ship] = SHIP.health;
  }
}

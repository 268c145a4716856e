import { NO_ENTITY } from 'roomkeep/game';
import type { Entity, Player } from 'roomkeep/game';
import { DIFFICULTIES, HEIGHT, SHIP } from '../figures.js';
import type { World } from '../schema.js';

/** By seat, in fifths of the field's height. */
const STARTING_ROWS = [2, 3, 1, 4];

export function start(w: World): void {
  w.match.lives = DIFFICULTIES[w.options.difficulty].lives;
  w.match.largestCrew = 1;
}

/** A newcomer gets the crew's best weapon, and brings a ship and a spare unless they replace a leaver. */
export function join(w: World, player: Player): void {
  const crew = w.players().length;
  const bringsShip = crew > w.match.largestCrew || w.tick === 1;
  w.match.lives += Math.max(0, crew - w.match.largestCrew);
  w.match.largestCrew = Math.max(crew, w.match.largestCrew);
  let power = 0;
  for (const ship of w.query(w.Ship)) power = Math.max(power, w.Ship.power[ship]);
  if (bringsShip) launchShip(w, player, power);
  else w.player.power[player] = power;
}

export function respawnShips(w: World): void {
  for (const player of w.players()) {
    const ship = shipOf(w, player);
    if (!w.connected(player)) {
      // Kept full, so that they come back with time to look round.
      if (ship) w.Ship.shield[ship] = SHIP.shieldOnArrival;
    } else if (w.player.respawnIn[player] > 0) {
      w.player.respawnIn[player]--;
    } else if (!ship && w.match.lives > 0 && launchShip(w, player, w.player.power[player])) {
      w.match.lives--;
    }
  }
}

export function shipOf(w: World, player: Player): Entity {
  for (const ship of w.query(w.Ship)) if (w.owner(ship) === player) return ship;
  return NO_ENTITY;
}

export function addScore(w: World, player: Player, points: number): void {
  w.player.score[player] += points;
  w.match.score += points;
}

function launchShip(w: World, player: Player, power: number): Entity {
  return w.spawn(
    {
      Ship: { power, bombs: SHIP.bombs, shield: SHIP.shieldOnArrival },
      Position: { x: 120, y: (STARTING_ROWS[player - 1] * HEIGHT) / 5 },
      Thrust: {},
      Health: { left: SHIP.health, full: SHIP.health },
    },
    player,
  );
}

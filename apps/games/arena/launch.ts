// How ships get into the universe.
import { atan2, cos, sin } from 'roomkeep/game';
import type { Player } from 'roomkeep/game';
import { SHIPS } from './catalogue.js';
import { Sound } from './schema.js';
import type { World } from './schema.js';
import { makeSound } from './senses.js';

const PLACES_TRIED = 96;
const RIM_MARGIN = 80;

/** A newcomer's choice launches them. A later one counts from their next ship. */
export function chooseShips(w: World): void {
  for (const { player, model } of w.commands) {
    w.player.model[player] = model;
    if (w.player.eye[player]) continue;
    launch(w, player);
    w.emit.entered({ player });
  }
}

export function respawn(w: World): void {
  for (const wreck of w.query(w.Wreck)) {
    if (w.tick < w.Wreck.respawnAt[wreck]) continue;
    w.despawn(wreck);
    launch(w, w.owner(wreck));
  }
}

function launch(w: World, player: Player): void {
  const model = w.player.model[player];
  const { x, y } = loneliestPlace(w);
  const ship = w.spawn(
    {
      Ship: { model, health: SHIPS[model].health },
      Position: { x, y, heading: atan2(-y, -x) },
      Velocity: {},
      Primary: {},
      Secondary: {},
    },
    player,
  );
  w.player.eye[player] = ship;
  makeSound(w, Sound.warp, ship);
}

/** Of many random places, the one whose nearest ship is farthest. */
function loneliestPlace(w: World): { x: number; y: number } {
  let best = { x: 0, y: 0, clearance: -1 };
  for (let tried = 0; tried < PLACES_TRIED; tried++) {
    const bearing = w.random() * 2 * Math.PI;
    const distance = Math.sqrt(w.random()) * (w.match.radius - RIM_MARGIN);
    const place = { x: cos(bearing) * distance, y: sin(bearing) * distance, clearance: Infinity };
    for (const ship of w.query(w.Ship)) {
      const dx = w.Position.x[ship] - place.x;
      const dy = w.Position.y[ship] - place.y;
      place.clearance = Math.min(place.clearance, dx * dx + dy * dy);
    }
    if (place.clearance > best.clearance) best = place;
  }
  return best;
}

/** The universe fits its crowd, so that two players find each other. It shrinks slowly enough to fly away from. */
export function resizeUniverse(w: World): void {
  const radius = Math.round(650 + 195 * Math.sqrt(w.players().length));
  if (radius > w.match.radius) w.match.radius = radius;
  else if (radius < w.match.radius && w.tick % 10 === 0) w.match.radius -= 1;
}

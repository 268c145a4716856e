// What each player gets to see and hear.
import type { Entity, Player, View } from 'roomkeep/game';
import { EARSHOT, VIEW_RANGE } from './schema.js';
import type { Arena, World } from './schema.js';

/** In a full packet, ships matter more: a shot flies straight, so a late one is still right. */
const SHIP_PRIORITY = 4;

export function interest(w: View<Arena>, player: Player, see: (entity: Entity, priority?: number) => void): void {
  const eye = w.player.eye[player];
  if (!eye) return;
  for (const entity of w.near(w.Position, w.Position.x[eye], w.Position.y[eye], VIEW_RANGE)) {
    see(entity, w.has(entity, w.Ship) ? SHIP_PRIORITY : 1);
  }
}

/** Sounds from where `entity` is, in the name of its owner, to everyone within earshot. */
export function makeSound(w: World, kind: number, entity: Entity, weapon = 0): void {
  const x = w.Position.x[entity];
  const y = w.Position.y[entity];
  const listeners = w.players().filter((player) => {
    const eye = w.player.eye[player];
    const dx = w.Position.x[eye] - x;
    const dy = w.Position.y[eye] - y;
    return eye && dx * dx + dy * dy <= EARSHOT * EARSHOT;
  });
  w.emit.sound({ kind, weapon, source: w.owner(entity), x, y }, { to: listeners, spectators: true, unreliable: true });
}

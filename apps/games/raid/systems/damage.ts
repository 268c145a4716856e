import { SHIP } from '../figures.js';
import type { World } from '../schema.js';

export function applyDamage(w: World): void {
  const { Health, Position } = w;
  for (const entity of w.query(Health)) {
    if (Health.damage[entity] === 0) continue;
    Health.left[entity] = Math.max(0, Health.left[entity] - Health.damage[entity]);
    Health.damage[entity] = 0;
    if (!w.has(entity, w.Ship)) continue;

    const player = w.owner(entity);
    w.Ship.shield[entity] = SHIP.shieldAfterHit;
    w.player.streak[player] = 0;
    w.emit.hurt({ x: Position.x[entity], y: Position.y[entity], player, fatal: Health.left[entity] > 0 ? 0 : 1 });
  }
}

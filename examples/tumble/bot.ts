// Rolls at the nearest crate.
import type { Bot } from 'roomkeep/client';
import type { Entity } from 'roomkeep/game';
import { FLOOR_RADIUS } from './level.js';
import type { TumbleSchema } from './rules.js';

const bot: Bot<TumbleSchema> = (context) => (w) => {
  const { x, y, z, vx, vz } = w.Body;
  const ball = [...w.query(w.Ball)].find((entity) => w.owner(entity) === context.player);
  if (ball === undefined) return;
  const distance = (crate: Entity) => Math.hypot(x[crate] - x[ball], z[crate] - z[ball]);
  const [crate] = [...w.query(w.Crate)].filter((entity) => y[entity] > 0).sort((a, b) => distance(a) - distance(b));
  // It turns back for the middle if it would be over the edge in half a second.
  const isSafe = Math.hypot(x[ball] + vx[ball] / 2, z[ball] + vz[ball] / 2) < FLOOR_RADIUS;
  const [dx, dz] = crate !== undefined && isSafe ? [x[crate] - x[ball], z[crate] - z[ball]] : [-x[ball], -z[ball]];
  const length = Math.hypot(dx, dz) || 1;
  context.setInput({ x: dx / length, z: dz / length });
};
export default bot;

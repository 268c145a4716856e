import { MONSTERS, WIDTH } from '../figures.js';
import { ARRIVALS, SECTOR_STARTS } from '../level.js';
import type { World } from '../schema.js';
import { spawnMonster } from './swarm.js';

export function spawnWaves(w: World): void {
  const { match } = w;
  // The level waits while everyone is away.
  if (!w.players().some((player) => w.connected(player))) return;
  if (match.clock++ === SECTOR_STARTS[match.sector]) match.sector++;
  while (ARRIVALS[match.nextArrival]?.tick <= match.clock) {
    const { kind, y, gift } = ARRIVALS[match.nextArrival++];
    spawnMonster(w, kind, WIDTH + MONSTERS[kind].radius + 10, y, gift);
  }
}

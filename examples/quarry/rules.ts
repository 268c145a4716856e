// Miners blast through a grid of 128 by 128 tiles. The grid is one field: only the cells that change are sent.
import { array, defineGame, defineSchema, fixed, int, moving, playerRef, predicted, press } from 'roomkeep/game';
import type { WorldOf } from 'roomkeep/game';

export const about = {
  title: 'Quarry',
  description: 'Blast through the rock for gold. The first to have forty nuggets wins.',
  controls: 'Arrows or WASD to walk, Space to set a charge',
};

export const SIZE = 128;
export const GOAL = 40;
export const [AIR, ROCK, GOLD] = [0, 1, 2];
const SPEED = 10;
const FUSE_TICKS = 20;
const BLAST_RADIUS = 4;

const along = moving(fixed(0, SIZE - 1, 1 / 16));
const schema = defineSchema({
  players: { min: 1, max: 8 },
  tickRate: 30,
  maxEntities: 16,
  input: { dx: int(-1, 1), dy: int(-1, 1), blast: press() },
  match: { tiles: array(int(AIR, GOLD), SIZE * SIZE), winner: playerRef() },
  player: { gold: int(0, GOAL) },
  components: { Position: { x: along, y: along }, Miner: {}, Charge: { fuse: int(0, FUSE_TICKS) } },
});
export type Schema = typeof schema;
type World = WorldOf<Schema>;

export const cellAt = (x: number, y: number) => Math.round(y) * SIZE + Math.round(x);
const inside = (x: number, y: number) => Math.min(x, y) >= 0 && Math.max(x, y) <= SIZE - 1;

/** Clears a disc of tiles, and returns how many were gold. */
function carve(w: World, x: number, y: number): number {
  let gold = 0;
  for (let dy = -BLAST_RADIUS; dy <= BLAST_RADIUS; dy++) {
    for (let dx = -BLAST_RADIUS; dx <= BLAST_RADIUS; dx++) {
      if (dx * dx + dy * dy > BLAST_RADIUS * BLAST_RADIUS || !inside(x + dx, y + dy)) continue;
      if (w.match.tiles[cellAt(x + dx, y + dy)] === GOLD) gold++;
      w.match.tiles[cellAt(x + dx, y + dy)] = AIR;
    }
  }
  return gold;
}

function walk(w: World): void {
  const { x, y } = w.Position;
  const open = (x: number, y: number) => inside(x, y) && w.match.tiles[cellAt(x, y)] === AIR;
  for (const miner of w.query(w.Miner)) {
    const player = w.owner(miner);
    const { dx, dy, blast } = w.input(player);
    const step = SPEED * w.dt;
    if (open(x[miner] + dx * step, y[miner])) x[miner] += dx * step;
    if (open(x[miner], y[miner] + dy * step)) y[miner] += dy * step;
    if (blast && ![...w.query(w.Charge)].some((charge) => w.owner(charge) === player)) {
      w.spawn({ Charge: { fuse: FUSE_TICKS }, Position: { x: x[miner], y: y[miner] } }, player);
    }
  }
}

function explode(w: World): void {
  for (const charge of w.query(w.Charge)) {
    if (--w.Charge.fuse[charge] > 0) continue;
    const player = w.owner(charge);
    const gold = w.player.gold[player] + carve(w, Math.round(w.Position.x[charge]), Math.round(w.Position.y[charge]));
    w.player.gold[player] = Math.min(gold, GOAL);
    w.despawn(charge);
    if (gold < GOAL) continue;
    w.match.winner = player;
    return w.finish();
  }
}

export default defineGame(schema, {
  start(w) {
    for (let cell = 0; cell < SIZE * SIZE; cell++) w.match.tiles[cell] = w.random() < 0.06 ? GOLD : ROCK;
  },
  join(w, player) {
    const at = { x: w.randomInt(8, SIZE - 9), y: w.randomInt(8, SIZE - 9) };
    carve(w, at.x, at.y);
    w.spawn({ Miner: {}, Position: at }, player);
  },
  systems: [predicted(walk), explode],
});

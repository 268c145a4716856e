// The rules run on the server. All of a match's state is declared in the schema: keep none in variables.
import { defineGame, defineSchema, fixed, hypot, int, moving, playerRef, predicted } from 'roomkeep/game';
import type { WorldOf } from 'roomkeep/game';

export const about = {
  title: 'Gems',
  description: 'Race for the gems. The first to have ten wins.',
  controls: 'Arrows or WASD to run',
};

export const WIDTH = 32;
export const HEIGHT = 18;
export const GOAL = 10;
const SPEED = 8;

const x = fixed(0, WIDTH, 1 / 64);
const y = fixed(0, HEIGHT, 1 / 64);

const schema = defineSchema({
  players: { min: 1, max: 8 },
  maxEntities: 32,
  input: { dx: int(-1, 1), dy: int(-1, 1) },
  match: { winner: playerRef() },
  player: { score: int(0, GOAL) },
  components: {
    Position: { x: moving(x), y: moving(y) },
    Runner: {},
    Gem: {},
  },
  events: { collected: { x, y, by: playerRef() } },
});
export type Schema = typeof schema;
type World = WorldOf<Schema>;

const inside = (value: number, size: number) => Math.max(0.5, Math.min(size - 0.5, value));
const anywhere = (w: World) => ({ x: 1 + w.random() * (WIDTH - 2), y: 1 + w.random() * (HEIGHT - 2) });

function run(w: World): void {
  for (const runner of w.query(w.Runner)) {
    const input = w.input(w.owner(runner));
    const speed = SPEED;
    const step = (speed * w.dt) / (hypot(input.dx, input.dy) || 1);
    w.Position.x[runner] = inside(w.Position.x[runner] + input.dx * step, WIDTH);
    w.Position.y[runner] = inside(w.Position.y[runner] + input.dy * step, HEIGHT);
  }
}

function collectGems(w: World): void {
  const { x, y } = w.Position;
  for (const runner of w.query(w.Runner)) {
    const player = w.owner(runner);
    for (const gem of w.query(w.Gem)) {
      if (hypot(x[gem] - x[runner], y[gem] - y[runner]) > 1) continue;
      w.despawn(gem);
      w.emit.collected({ x: x[gem], y: y[gem], by: player });
      if (++w.player.score[player] < GOAL) continue;
      w.match.winner = player;
      return w.finish();
    }
  }
}

function dropGems(w: World): void {
  if (w.count(w.Gem) < 3) w.spawn({ Gem: {}, Position: anywhere(w) });
}

export default defineGame(schema, {
  join: (w, player) => w.spawn({ Runner: {}, Position: anywhere(w) }, player),
  // A player's own browser runs `run` too, so their runner answers at once on any connection.
  systems: [predicted(run), collectGems, dropGems],
});

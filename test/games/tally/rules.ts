// Each player counts 1, 2, 3… by command, so a command that is lost, doubled or out of order shows in the state.
import { defineGame, defineSchema, fixed, int, moving } from 'roomkeep/game';
import type { WorldOf } from 'roomkeep/game';

const VERSION = 1;
/** So that the random input of the start-up check does not hang. */
const HANG_KEY = 271_828;

/** So that a hang takes no CPU from other tests. */
const idle = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);

const schema = defineSchema({
  players: { min: 1, max: 8 },
  maxEntities: 16,
  match: { version: int(0, 9) },
  player: { counted: int(0, 1_000_000), repeated: int(0, 1_000_000), skipped: int(0, 1_000_000) },
  commands: { count: { n: int(0, 1_000_000) }, finish: {}, hang: { key: int(0, 1_000_000) } },
  components: { Position: { x: moving(fixed(0, 100, 1 / 16)) } },
});
type World = WorldOf<typeof schema>;

function obey(w: World): void {
  w.match.version = VERSION;
  const { counted, repeated, skipped } = w.player;
  for (const command of w.commands) {
    const { player } = command;
    if (command.type === 'finish') w.finish();
    else if (command.type === 'hang') while (command.key === HANG_KEY) idle();
    else if (command.n <= counted[player]) repeated[player] += 1;
    else {
      skipped[player] += command.n - counted[player] - 1;
      counted[player] = command.n;
    }
  }
}

/** Makes every tick's hash depend on all that came before. */
function wander(w: World): void {
  for (const entity of w.query(w.Position)) w.Position.x[entity] = (w.Position.x[entity] + w.random()) % 100;
}

export default defineGame(schema, {
  join: (w, player) => w.spawn({ Position: {} }, player),
  systems: [obey, wander],
});

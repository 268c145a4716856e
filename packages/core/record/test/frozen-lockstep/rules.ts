// Frozen: the checkpoint and the replay beside this file were made with these rules. Change none of the three.
import { array, defineGame, defineSchema, entityRef, fixed, hypot, initially, int, list, moving } from 'roomkeep/game';
import { playerRef, text } from 'roomkeep/game';
import type { WorldOf } from 'roomkeep/game';

const LAST_TICK = 200;
const coordinate = fixed(-20, 20, 0.05);

const schema = defineSchema({
  players: { min: 1, max: 3 },
  maxEntities: 24,
  tickRate: 20,
  lockstep: { delayMs: 150 },
  options: { speed: initially(4, fixed(1, 9, 0.5)) },
  match: { motto: text(16), mural: array(int(0, 255), 120) },
  player: { caught: int(0, 9999) },
  commands: { say: { words: text(16) }, chase: { prey: entityRef() }, paint: { mural: list(int(0, 255), 120) } },
  events: { caught: { by: playerRef() } },
  components: {
    Position: { x: moving(coordinate), y: moving(coordinate) },
    Hound: { prey: entityRef() },
    Hare: {},
  },
});
type World = WorldOf<typeof schema>;

function obey(w: World): void {
  for (const command of w.commands) {
    if (command.type === 'say') w.match.motto = command.words;
    else if (command.type === 'paint') command.mural.forEach((shade, cell) => (w.match.mural[cell] = shade));
    else
      for (const hound of w.query(w.Hound)) if (w.owner(hound) === command.player) w.Hound.prey[hound] = command.prey;
  }
  if (w.tick === LAST_TICK) w.finish();
}

function hunt(w: World): void {
  const { x, y } = w.Position;
  if (w.tick % 5 === 0) w.spawn({ Hare: {}, Position: { x: w.randomInt(-5, 5), y: w.randomInt(-5, 5) } });
  for (const hound of w.query(w.Hound)) {
    const prey = w.Hound.prey[hound];
    if (!w.has(prey, w.Hare)) continue;
    const share = Math.min(1, (w.options.speed * w.dt) / hypot(x[prey] - x[hound], y[prey] - y[hound]));
    x[hound] += (x[prey] - x[hound]) * share;
    y[hound] += (y[prey] - y[hound]) * share;
    if (share < 1) continue;
    w.despawn(prey);
    w.player.caught[w.owner(hound)] += 1;
    w.emit.caught({ by: w.owner(hound) });
  }
}

export default defineGame(schema, {
  join: (w, player) => w.spawn({ Hound: {}, Position: {} }, player),
  systems: [obey, hunt],
});

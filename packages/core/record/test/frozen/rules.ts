// Frozen: the checkpoint and the replay beside this file were made with these rules. Change none of the three.
import {
  angle,
  array,
  atan2,
  cos,
  defineGame,
  defineSchema,
  entityRef,
  fixed,
  initially,
  int,
  list,
} from 'roomkeep/game';
import { moving, ownerOnly, playerRef, predicted, press, serverOnly, sin, text } from 'roomkeep/game';
import type { WorldOf } from 'roomkeep/game';

const LAST_TICK = 300;
const coordinate = moving(fixed(-20, 20, 0.05));

const schema = defineSchema({
  players: { min: 1, max: 3 },
  maxEntities: 24,
  tickRate: 30,
  rewindMs: 200,
  options: { speed: initially(4, fixed(1, 9, 0.5)) },
  input: { heading: angle(), tag: press() },
  match: { motto: text(16), paint: array(playerRef(), 40) },
  player: { tags: int(0, 9999), ...ownerOnly({ last: entityRef() }) },
  commands: { say: { words: text(16) }, paint: { cells: list(int(0, 39), 4) } },
  events: { tagged: { by: playerRef() } },
  components: {
    Position: { x: coordinate, y: coordinate },
    Runner: {},
    Moth: serverOnly({ heading: angle() }),
  },
});
type World = WorldOf<typeof schema>;

function run(w: World): void {
  for (const runner of w.query(w.Runner)) {
    const { heading } = w.input(w.owner(runner));
    w.Position.x[runner] += cos(heading) * w.options.speed * w.dt;
    w.Position.y[runner] += sin(heading) * w.options.speed * w.dt;
  }
}

function flutter(w: World): void {
  const { x, y } = w.Position;
  if (w.tick % 5 === 0) w.spawn({ Moth: {}, Position: { x: w.randomInt(-9, 9), y: w.randomInt(-9, 9) } });
  for (const moth of w.query(w.Moth)) {
    w.Moth.heading[moth] = atan2(-y[moth], -x[moth]) + w.random();
    x[moth] += cos(w.Moth.heading[moth]) / 4;
    y[moth] += sin(w.Moth.heading[moth]) / 4;
  }
}

function tag(w: World): void {
  for (const runner of w.query(w.Runner)) {
    const by = w.owner(runner);
    if (!w.input(by).tag) continue;
    const seen = w.seenBy(by);
    for (const other of seen.near(seen.Position, w.Position.x[runner], w.Position.y[runner], 4)) {
      if (!w.has(other, w.Moth)) continue;
      w.player.tags[by] += 1;
      w.player.last[by] = other;
      w.emit.tagged({ by }, { at: other });
      if (w.random() < 0.5) w.despawn(other);
    }
  }
}

function obey(w: World): void {
  for (const command of w.commands) {
    if (command.type === 'say') w.match.motto = command.words;
    else for (const cell of command.cells) w.match.paint[cell] = command.player;
  }
  if (w.tick === LAST_TICK) w.finish();
}

export default defineGame(schema, {
  join: (w, player) => w.spawn({ Runner: {}, Position: {} }, player),
  systems: [predicted(run), flutter, tag, obey],
});

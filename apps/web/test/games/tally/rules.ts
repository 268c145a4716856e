// A game that costs nothing to draw: walk along a line, and be the first to press Space often enough.
import {
  defineGame,
  defineSchema,
  fixed,
  flag,
  initially,
  int,
  moving,
  playerRef,
  predicted,
  press,
  text,
} from 'roomkeep/game';

const POINTS_A_PRESS = 1;

export const about = { title: 'Tally', description: 'Count faster than your friends.', controls: 'Space to score' };

const schema = defineSchema({
  players: { min: 1, max: 2 },
  // Playwright is told of every packet, and a test's page draws only ten frames a second.
  sendRate: 15,
  maxEntities: 4,
  options: { pointsToWin: initially(3, int(1, 99)), double: flag(), motto: text(8) },
  match: { winner: playerRef() },
  player: { score: int(0, 999) },
  input: { dx: int(-1, 1), tap: press() },
  commands: { crash: {} },
  components: { Position: { x: moving(fixed(0, 1000, 1 / 16)) } },
  events: { scored: {} },
});

export default defineGame(schema, {
  join: (w, player) => w.spawn({ Position: {} }, player),
  systems: [
    predicted((w) => {
      for (const walker of w.query(w.Position)) w.Position.x[walker] += w.input(w.owner(walker)).dx;
    }),
    (w) => {
      if (w.commands.length > 0) throw new Error('asked to crash');
      for (const player of w.players()) {
        if (!w.input(player).tap) continue;
        w.player.score[player] += POINTS_A_PRESS * (1 + w.options.double);
        w.emit.scored({});
        if (w.player.score[player] < w.options.pointsToWin) continue;
        w.match.winner = player;
        w.finish();
      }
    },
  ],
});

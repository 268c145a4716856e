// Four seats, one option of each kind, and commands that end or lock the match.
import { defineGame, defineSchema, fixed, flag, initially, int } from 'roomkeep/game';

export const about = { title: 'Quad' };

const schema = defineSchema({
  players: { min: 1, max: 4 },
  maxEntities: 8,
  tickRate: 20,
  catalogue: { colours: ['red', 'blue'] },
  options: { level: initially(2, int(1, 9)), speed: initially(1, fixed(0.5, 2, 0.1)), hard: flag() },
  player: { score: int(0, 99) },
  commands: { win: {}, lock: {} },
  components: { Token: {} },
});

export default defineGame(schema, {
  join: (w, player) => w.spawn({ Token: {} }, player),
  systems: [
    (w) => {
      for (const { type, player } of w.commands) {
        if (type === 'lock') w.setJoinable(false);
        else {
          w.player.score[player] = 7;
          w.finish();
        }
      }
    },
  ],
});

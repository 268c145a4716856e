// Frozen with the stores beside it. It draws on every tick, and keeps what a leaver owned.
import { defineGame, defineSchema, int, NO_PLAYER, playerRef } from 'roomkeep/game';

/** So that the random input of the start-up check does not throw. */
const CRASH_KEY = 271_828;

const schema = defineSchema({
  players: { min: 1, max: 4 },
  maxEntities: 16,
  tickRate: 10,
  lockstep: { delayMs: 200 },
  match: { draws: int(0, 999_999), leaves: int(0, 999), owned: int(0, 16), lastLeaver: playerRef() },
  player: { points: int(0, 999_999) },
  commands: { score: {}, finish: {}, crash: { key: int(0, 999_999) } },
  components: { Relic: { worth: int(0, 999) } },
});

export default defineGame(schema, {
  join: (w, player) => void w.spawn({ Relic: { worth: w.randomInt(0, 999) } }, player),
  leave(w, player) {
    w.match.leaves += 1;
    w.match.lastLeaver = player;
  },
  systems: [
    function draw(w) {
      w.match.draws = (w.match.draws * 31 + w.randomInt(0, 999)) % 1_000_000;
      w.match.owned = 0;
      for (const relic of w.query(w.Relic)) if (w.owner(relic) !== NO_PLAYER) w.match.owned += 1;
    },
    function obey(w) {
      for (const command of w.commands) {
        if (command.type === 'score') w.player.points[command.player] += 1 + Math.floor(w.random() * 9);
        else if (command.type === 'finish') w.finish();
        else if (command.key === CRASH_KEY) throw new Error('thrown on purpose');
      }
    },
  ],
});

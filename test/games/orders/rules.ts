// Has an input and a command with every kind of field, and takes no players once it has begun.
import { angle, defineGame, defineSchema, entityRef, fixed, flag, int } from 'roomkeep/game';
import { list, playerRef, press, text } from 'roomkeep/game';

const schema = defineSchema({
  players: { min: 1, max: 2 },
  maxEntities: 4,
  // Slow enough that a busy machine sends every packet that is due.
  tickRate: 4,
  options: { ordersToWin: int(0, 100) },
  input: { aim: angle(), throttle: fixed(-1, 1, 0.1), brake: flag(), fire: press() },
  commands: {
    send: { units: list(entityRef(), 3), to: playerRef(), x: fixed(0, 10, 0.5), count: int(-3, 3) },
    say: { words: text(5) },
    pass: {},
  },
  player: { orders: int(0, 10_000) },
  components: { Unit: { size: int(0, 3) } },
});

export default defineGame(schema, {
  start: (w) => w.setJoinable(false),
  join: (w, player) => void w.spawn({ Unit: {} }, player),
  systems: [
    (w) => {
      for (const { player } of w.commands) w.player.orders[player]++;
      const { ordersToWin } = w.options;
      if (ordersToWin > 0 && w.players().every((player) => w.player.orders[player] >= ordersToWin)) w.finish();
    },
  ],
});

import { defineGame, defineSchema, flag, int } from 'roomkeep/game';

const schema = defineSchema({
  players: { min: 2, max: 2 },
  maxEntities: 0,
  components: {},
  input: { run: flag() },
  player: { score: int(0, 30) },
});
export type Schema = typeof schema;

export default defineGame(schema, {
  systems: [
    (w) => {
      for (const player of w.players()) if (w.input(player).run && ++w.player.score[player] === 30) w.finish();
    },
  ],
});

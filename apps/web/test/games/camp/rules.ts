// A world that only counts its visits.
import { defineGame, defineSchema, int } from 'roomkeep/game';

const schema = defineSchema({
  players: { min: 1, max: 2 },
  sendRate: 15,
  persistent: true,
  maxEntities: 0,
  match: { visits: int(0, 99) },
  components: {},
});

export default defineGame(schema, { join: (w) => w.match.visits++, systems: [] });

// Eight seats, and something hidden from each player.
import { defineGame, defineSchema, int, ownerOnly } from 'roomkeep/game';

const schema = defineSchema({
  players: { min: 1, max: 8 },
  maxEntities: 8,
  tickRate: 20,
  player: ownerOnly({ card: int(0, 51) }),
  components: {},
});

export default defineGame(schema, { systems: [] });

import { defineGame, defineSchema } from 'roomkeep/game';

const schema = defineSchema({
  players: { min: 2, max: 2 },
  maxEntities: 8,
  tickRate: 20,
  lockstep: { delayMs: 150 },
  commands: { wave: {} },
  components: {},
});

export default defineGame(schema, { systems: [] });

// One tick a second, like a game played in turns.
import { defineGame, defineSchema } from 'roomkeep/game';

const schema = defineSchema({ players: { min: 1, max: 8 }, maxEntities: 1, tickRate: 1, components: {} });

export default defineGame(schema, { systems: [] });

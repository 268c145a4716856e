// Its roster takes many seconds of its budget.
import { defineGame, defineSchema } from 'roomkeep/game';

const schema = { players: { min: 1, max: 48 }, tickRate: 10, bytesPerSecond: 1200, maxEntities: 1, components: {} };

export default defineGame(defineSchema(schema), { systems: [] });

import { defineGame, defineSchema } from 'roomkeep/game';

export default defineGame(defineSchema({ players: { min: 1, max: 2 }, chat: false, maxEntities: 0, components: {} }), {
  systems: [],
});

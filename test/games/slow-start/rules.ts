// Takes two seconds to start.
import { defineGame, defineSchema } from 'roomkeep/game';

const schema = defineSchema({ players: { min: 1, max: 2 }, maxEntities: 1, components: {} });

export default defineGame(schema, {
  start: () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2000),
  systems: [],
});

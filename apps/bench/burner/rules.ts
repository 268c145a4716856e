// A bad neighbour: a room that spends a set time on every tick.
import { defineGame, defineSchema, initially, int } from 'roomkeep/game';

// Rules are given no clock. This one only decides how long a tick takes, and never what it does.
const { process: clock } = globalThis;

const schema = defineSchema({
  players: { min: 1, max: 1 },
  maxEntities: 1,
  options: { burnMs: initially(2, int(0, 100)) },
  components: {},
});

export default defineGame(schema, {
  systems: [
    function burn(w): void {
      for (const endSeconds = clock.uptime() + w.options.burnMs / 1000; clock.uptime() < endSeconds;);
    },
  ],
});

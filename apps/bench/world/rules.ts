// A persistent world of 1,000 entities, which reports each command that it is given.
import { defineGame, defineSchema, int } from 'roomkeep/game';

const ENTITIES = 1000;
const number = int(0, 9999);

const schema = defineSchema({
  players: { min: 1, max: 4 },
  maxEntities: ENTITIES,
  persistent: true,
  commands: { note: { number } },
  reports: { noted: { number } },
  components: { Position: { x: number, y: number } },
});

export default defineGame(schema, {
  start(w) {
    for (let count = 0; count < ENTITIES; count++)
      w.spawn({ Position: { x: w.randomInt(0, 9999), y: w.randomInt(0, 9999) } });
  },
  systems: [
    function report(w): void {
      for (const { number } of w.commands) w.report.noted({ number });
    },
  ],
});

// A large world with a rewind history, of which only a part moves.
import { defineGame, defineSchema, int, moving, type Entity } from 'roomkeep/game';

const MAX_ENTITIES = 60_000;
const EDGE = 16383;

const schema = defineSchema({
  players: { min: 1, max: 4 },
  maxEntities: MAX_ENTITIES,
  rewindMs: 250,
  options: { entities: int(1, MAX_ENTITIES), movers: int(0, MAX_ENTITIES) },
  input: { buttons: int(0, 255) },
  components: { Position: { x: moving(int(0, EDGE)), y: moving(int(0, EDGE)) } },
});

export default defineGame(schema, {
  start(w) {
    for (let count = 0; count < w.options.entities; count++) {
      w.spawn({ Position: { x: w.randomInt(0, EDGE), y: w.randomInt(0, EDGE) } });
    }
  },
  systems: [
    function move(w): void {
      const { entities, movers } = w.options;
      const { x, y } = w.Position;
      // Nothing is ever despawned, so the entities are numbered from 1 without a gap.
      for (let index = 0; index < Math.min(movers, entities); index++) {
        const entity = (1 + Math.floor((index * entities) / movers)) as Entity;
        x[entity] = (x[entity] + 1 + (entity & 7)) & EDGE;
        y[entity] = (y[entity] + 1 + (entity & 3)) & EDGE;
      }
    },
  ],
});

import { defineGame, defineSchema, flag, int, serverOnly } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { expect, it } from 'vitest';

const schema = defineSchema({
  players: { min: 1, max: 1 },
  maxEntities: 4,
  match: { beat: flag() },
  components: { Counter: { value: int(0, 15) }, Still: { value: int(0, 7) }, Secret: serverOnly({ value: int(0, 7) }) },
  events: { ping: { value: int(0, 255) } },
});
const game = defineGame(schema, {
  join: (w, player) => w.spawn({ Counter: {}, Still: {}, Secret: {} }, player),
  systems: [
    (w) => {
      for (const entity of w.query(w.Counter)) w.Counter.value[entity] = w.tick % 16;
      if (w.tick === 200) w.emit.ping({ value: 1 });
      if (w.tick === 200) w.match.beat = 1;
    },
  ],
});

it('counts the bits that were read for each component, field and event', () => {
  const room = new TestRoom(game);
  const client = room.join();
  room.run(2000);
  const before = { ...client.stats };
  const bits = client.meter();
  room.run(3000);

  const snapshots = client.stats.snapshots - before.snapshots;
  expect([...bits.keys()].sort()).toEqual(['Counter', 'Still', 'entities', 'events.ping', 'match.beat']);
  // A flag for each field says whether it changed. An event also has its tick, and whether it was predicted.
  expect(bits.get('Counter')).toBe(snapshots * (1 + 4));
  expect(bits.get('Still')).toBe(snapshots);
  expect(bits.get('events.ping')).toBe(16 + 1 + 8);
  expect([...bits.values()].reduce((sum, each) => sum + each)).toBeLessThan(
    (client.stats.bytesIn - before.bytesIn) * 8,
  );
});

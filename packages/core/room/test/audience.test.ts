import { defineGame, defineSchema, int, ownerOnly, serverOnly } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { expect, it } from 'vitest';
import { ReplayPlayer } from '#core/record';

const n = int(0, 9);
const schema = defineSchema({
  players: { min: 2, max: 2 },
  maxEntities: 8,
  tickRate: 10,
  components: { Card: ownerOnly({ n }), Trap: serverOnly({ n }), FaceUp: {} },
  events: { told: { n } },
});
const [HELD, TRAP, TURNED_DOWN, DISCARDED, FLASH] = [1, 2, 3, 4, 5];
const EMIT_TICK = 5;

function play(w) {
  if (w.tick === 1) {
    w.spawn({ Card: {} }, 1);
    w.spawn({ Trap: {} });
    w.spawn({ Card: {}, FaceUp: {} }, 1);
    w.spawn({ Card: {} }, 1);
  }
  if (w.tick !== EMIT_TICK) return;
  w.remove(TURNED_DOWN, w.FaceUp);
  w.despawn(DISCARDED);
  w.despawn(w.spawn({ FaceUp: {} }));
  for (const at of [HELD, TRAP, TURNED_DOWN, DISCARDED, FLASH]) w.emit.told({ n: at }, { at });
}

it.each([
  ['without', undefined, [FLASH]],
  ['with', (w, player, see) => [HELD, TRAP, TURNED_DOWN, DISCARDED].forEach((entity) => see(entity)), []],
])('%s `interest`, an event at a hidden entity is for its owner alone, in a replay too', (_, interest, unseen) => {
  const game = defineGame(schema, { systems: [play], interest });
  const room = new TestRoom(game);
  const heard = [room.join(), room.join(), room.join({ spectator: true })].map((client) => {
    const told = [];
    client.on('event', (_, { n }) => told.push(n));
    return told;
  });
  room.run(1000);
  const byPlayer = [
    [HELD, TURNED_DOWN, DISCARDED, ...unseen],
    [TURNED_DOWN, ...unseen],
  ];
  expect(heard).toEqual([...byPlayer, [TURNED_DOWN, FLASH]]);

  const replayed = [1, 2].map((player) => {
    const replay = new ReplayPlayer(room.replay(), () => game);
    while (replay.tick < EMIT_TICK) replay.step(replay.scene(player));
    return replay.events(player).map(({ values }) => values.n);
  });
  expect(replayed).toEqual(byPlayer);
});

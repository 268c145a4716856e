// Colyseus's clients. They answer each patch with an input, and speak to the benchmark as src/load.ts does.
import { once } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { Client } from '@colyseus/sdk';
import { Drift } from './drift.js';

const { url, workload, plain } = JSON.parse(process.argv[2]);
const { rooms, players, options, burnMs } = workload;
const lobby = new Client(url);

/** One core cannot decode for them all, so only a room's first client does. The server's work is the same. */
function play(room, decodes) {
  const input = plain ? undefined : room.input();
  let buttons = 0;
  const patch = room.serializer.patch.bind(room.serializer);
  room.serializer.patch = (...bytes) => {
    if (decodes) patch(...bytes);
    buttons = (buttons + 1) & 255 || 1;
    if (plain) return room.sendBytes(0, Uint8Array.of(buttons));
    input.data.buttons = buttons;
    input.send();
  };
  return room;
}

function isRight({ tick, rocks }) {
  const expected = {};
  const drift = new Drift(options, {
    add: (id, values) => (expected[id] = values),
    remove: (id) => delete expected[id],
  });
  while (drift.tick < tick) drift.step();
  return tick > 0 && isDeepStrictEqual(rocks, expected);
}

const decoders = [];
for (let index = 0; index < rooms; index++) {
  const first = play(await lobby.create('drift', options), true);
  decoders.push(first);
  for (let player = 1; player < players; player++) play(await lobby.joinById(first.roomId), false);
}
if (burnMs) await lobby.create('burner', { burnMs });

process.send(rooms);
await once(process, 'message');
const states = decoders.map(({ state }) => state.toJSON());
process.send({ wrongStates: states.filter((state) => !isRight(state)).length });

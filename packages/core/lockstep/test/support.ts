import { onTestFinished } from 'vitest';
import { defineGame, defineSchema, entityRef, int, list, moving, Stepper } from '#core/sim';
import { TestRoom } from '#sdk/testing';

/** Calls `listener` after each step of every simulation, a client's too, until the test ends. */
export function afterEachStep(listener) {
  const { step } = Stepper.prototype;
  Stepper.prototype.step = function (frame) {
    step.call(this, frame);
    listener(this);
  };
  onTestFinished(() => void (Stepper.prototype.step = step));
}

/** A game that does no more than report each order, and move a marker at a steady pace. */
export function ordersGame(tickRate = 20) {
  const schema = defineSchema({
    players: { min: 1, max: 4 },
    maxEntities: 16,
    tickRate,
    lockstep: { delayMs: 150 },
    match: { orders: int(0, 1e6) },
    commands: {
      say: { id: int(0, 65_535), padding: list(int(0, 255), 3000) },
      aim: { at: entityRef(), padding: list(int(0, 255), 200) },
      remove: { at: entityRef() },
      add: {},
      whisper: {},
    },
    components: { Marker: { x: moving(int(0, 1e7)) } },
    events: {
      said: { by: int(0, 4), id: int(0, 65_535), tick: int(0, 1e7) },
      aimed: { at: entityRef() },
      whispered: {},
    },
  });
  function obey(w) {
    for (const command of w.commands) {
      w.match.orders++;
      if (command.type === 'say') w.emit.said({ by: command.player, id: command.id, tick: w.tick });
      if (command.type === 'aim') w.emit.aimed({ at: command.at });
      if (command.type === 'remove') w.despawn(command.at);
      if (command.type === 'add') w.spawn({ Marker: {} });
      if (command.type === 'whisper') w.emit.whispered({}, { to: command.player });
    }
    for (const marker of w.query(w.Marker)) w.Marker.x[marker] += 10;
  }
  return defineGame(schema, { start: (w) => void w.spawn({ Marker: {} }), systems: [obey] });
}

export const padding = (bytes) => new Array(bytes).fill(7);

/** A room of `ordersGame` with a client on each link, settled in. Each client's `heard` lists its `said` events. */
export function ordersRoom(links, { tickRate, ...settings } = {}) {
  const room = new TestRoom(ordersGame(tickRate), settings);
  const join = (options) => {
    const client = Object.assign(room.join(options), { heard: [] });
    client.on('event', (name, values) => name === 'said' && client.heard.push({ ...values, atMs: room.nowMs }));
    return client;
  };
  const clients = links.map((link) => join({ link }));
  room.runUntil(() => clients.every((client) => client.state().entities.length > 0));
  room.run(3000);
  return { room, clients, join };
}

import { TestRoom } from '#sdk/testing';
import { ballOf } from '../physics.js';
import game from '../rules.js';

/** A match just after its kick-off. Odd players are Ember, even ones Tide, and all stand along the top wall. */
export function kickOff(count, settings = {}) {
  const room = new TestRoom(game, settings);
  const w = room.world;
  const clients = Array.from({ length: count }, (_, index) => room.join({ team: 1 + (index % 2) }));
  room.runUntil(() => w.tick > 0 && w.tick >= w.match.kickOffAt);
  const place = (body, x, y, vx = 0, vy = 0) => w.add(body, { Body: { x, y, vx, vy } });
  const players = clients.map((client, index) => {
    const runner = [...w.query(w.Runner)].find((runner) => w.owner(runner) === client.player);
    place(runner, index * 3 - 10, -10.5);
    return Object.assign(client, { runner });
  });
  const ball = ballOf(w);
  return { room, w, players, ball, place, ballSpeed: () => Math.hypot(w.Body.vx[ball], w.Body.vy[ball]) };
}

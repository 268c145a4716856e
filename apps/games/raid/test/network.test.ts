import { TestRoom } from 'roomkeep/testing';
import { expect, it } from 'vitest';
import { buildGame } from '#server/builds';
import { scaled } from '../../../../test/support/scale.js';
import bot from '../bot.js';
import { ARRIVALS } from '../level.js';
import game from '../rules.js';

const BAD_LINK = { latencyMs: 65, jitterMs: 20, loss: 0.05 };

it('flying, firing and bombing at full power need no correction', () => {
  const room = new TestRoom(game, { link: { latencyMs: 75 } });
  const pilot = room.join();
  room.run(1000);
  const w = room.world;
  const [ship] = w.query(w.Ship);
  w.match.nextArrival = ARRIVALS.length;
  w.Ship.power[ship] = 3;
  room.run(1000);
  const { corrections } = pilot.stats;
  const events = [];
  pilot.on('event', (name) => events.push(name));

  for (let i = 0; i < 100; i++) {
    pilot.setInput({ dx: (i % 9) - 4, dy: ((i * 5) % 9) - 4, fire: i % 7 > 0, bomb: i % 30 === 0 });
    room.run(130);
  }
  expect(pilot.stats.corrections).toBe(corrections);
  expect(events).toEqual(['bombed', 'bombed']);
});

it('hides nothing, so that its rooms can be watched', async () => {
  expect((await buildGame(`${import.meta.dirname}/..`)).hidesState).toBe(false);
});

it('two bots get through the level over a bad link', () => {
  const room = new TestRoom(game, { seed: 1, options: { difficulty: 0 }, link: BAD_LINK });
  const pilots = [room.join({ bot }), room.join({ bot })];
  const goal = scaled({ sector: 2 }, { won: 1 });
  room.runUntil(() => room.end !== undefined || room.world.match.sector === goal.sector, 400_000);
  room.run(1000);
  for (const pilot of pilots) {
    const { match, players } = pilot.result ?? pilot.state();
    expect(match).toMatchObject(goal);
    for (const { kills } of players) expect(kills).toBeGreaterThan(5);
  }
});

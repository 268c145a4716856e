import { describe, expect, it } from 'vitest';
import { Frame, Simulation } from '#core/sim';
import { TestRoom } from '#sdk/testing';
import { scaled } from '../../../../test/support/scale.js';
import { isClear } from '../map.js';
import game from '../rules.js';
import { FULL_HEALTH, FULL_TILT, RUN_SPEED } from '../schema.js';
import { click, place, seat } from './fighters.js';

const FRAME_MS = 7;
const fightersSentTo = (player) => player.state().entities.filter(({ components }) => components.Fighter);

describe('what a player is sent', () => {
  it('has nothing of an enemy well behind a wall, not even their shots, until they come out', () => {
    const room = new TestRoom(game);
    const [me, enemy] = seat(room, [
      [6.5, 2.5],
      [10.5, 2.5],
    ]);
    const events = [];
    me.on('event', (name) => events.push(name));
    enemy.setInput({ aim: -Math.PI, keepFiring: true });
    room.run(1000);
    expect(fightersSentTo(me).map(({ owner }) => owner)).toEqual([me.player]);
    expect(events).toEqual([]);

    place(room.world, enemy.fighter, 2.5, 2.5);
    room.run(500);
    expect(fightersSentTo(me)[1].components.Fighter).toEqual({ aim: expect.any(Number) });
    expect(events).toContain('shot');
  });

  it('has an enemy before the player, running ahead of the server, comes round the corner', () => {
    const room = new TestRoom(game, { link: { latencyMs: 75 } });
    const [me] = seat(room, [
      [7, 9.5],
      [4, 4.5],
    ]);
    place(room.world, room.world.player.eye[2], 3.5, 6.5);
    place(room.world, me.fighter, 12, 9.5);
    room.run(1000);
    expect(fightersSentTo(me)).toHaveLength(1);

    me.setInput({ moveX: -FULL_TILT });
    room.runUntil(() => {
      const { Position, player } = me.scene();
      return isClear(Position.x[player.eye[me.player]], Position.y[player.eye[me.player]], 3.5, 6.5);
    }, 3000);
    const scene = me.scene();
    expect(scene.count(scene.Fighter)).toBe(2);
  });
});

/** The share of shots that hit, each aimed at the centre of a target as it is drawn while it runs to and fro. */
function hitRate(game, link, shots) {
  const room = new TestRoom(game, { link });
  const w = room.world;
  const [shooter, target] = seat(room, [
    [13.5, 14],
    [22, 14],
  ]);
  let direction = 1;
  let [fired, hits] = [0, 0];
  shooter.on('event', (name) => name === 'hit' && hits++);

  for (let frame = 1; fired < shots; frame++) {
    const own = target.scene();
    const ownY = own.Position.y[own.player.eye[target.player]];
    if (Math.abs(ownY - 14) > 3.3) direction = ownY > 14 ? -1 : 1;
    target.setInput({ moveY: direction * FULL_TILT });
    w.Fighter.health[target.fighter] = FULL_HEALTH;

    const scene = shooter.scene();
    if (frame % 53 === 0) {
      const { x, y } = scene.Position;
      const [me, other] = [shooter, target].map(({ player }) =>
        [...scene.query(scene.Fighter)].find((fighter) => scene.owner(fighter) === player),
      );
      click(shooter, Math.atan2(y[other] - y[me], x[other] - x[me]));
      fired++;
    }
    room.run(FRAME_MS);
  }
  room.run(1000);
  return hits / fired;
}

describe('lag compensation', () => {
  const shots = scaled(100, 1000);

  it.each([
    { latencyMs: 75, jitterMs: 0, loss: 0 },
    { latencyMs: 65, jitterMs: 20, loss: 0.05 },
  ])('lands 99% of well-aimed shots at a 150 ms round trip (jitter $jitterMs ms, loss $loss)', (link) => {
    const rewinding = hitRate(game, link, shots);
    const plain = hitRate({ ...game, schema: { ...game.schema, rewindMs: 1 } }, link, shots / 2);
    console.info({ ...link, rewinding, plain });
    expect(rewinding).toBeGreaterThanOrEqual(0.99);
    expect(plain).toBeLessThan(0.3);
  });

  it('goes back 250 ms and no further, whatever lag is claimed', () => {
    const hitsWhereTargetWas = (agoMs) => {
      const simulation = new Simulation(game, { seed: 1 });
      const { world: w, layout } = simulation;
      const frame = new Frame(layout);
      frame.seatChanges.push({ change: 'join', player: 1 }, { change: 'join', player: 2 });
      simulation.step(frame);
      frame.clear();
      const [shooter, target] = [w.player.eye[1], w.player.eye[2]];
      const input = (player, field) =>
        player * layout.input.length + layout.input.findIndex(({ name }) => name === field);
      place(w, target, 22, 10.5);
      frame.inputs[input(2, 'moveY')] = FULL_TILT;
      for (let tick = 0; tick < 60; tick++) simulation.step(frame);

      place(w, shooter, 17, w.Position.y[target] - (RUN_SPEED * agoMs) / 1000);
      frame.inputs[input(1, 'fire')] = 1;
      frame.viewLag[1] = 0xffff;
      simulation.step(frame);
      return w.Fighter.health[target] < FULL_HEALTH;
    };
    // The target is 133 ms of running wide.
    expect([150, 180, 290, 320, 600].map(hitsWhereTargetWas)).toEqual([false, true, true, false, false]);
  });
});

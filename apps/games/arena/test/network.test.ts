import { describe, expect, it } from 'vitest';
import { TestRoom } from '#sdk/testing';
import { scaled } from '../../../../test/support/scale.js';
import bot from '../bot.js';
import game from '../rules.js';
import { EARSHOT, Sound, VIEW_RANGE } from '../schema.js';
import { launch, place } from './pilots.js';

const shipsSentTo = (pilot) => pilot.state().entities.filter(({ components }) => components.Ship);

describe('what a pilot is sent', () => {
  function fourInLine() {
    const room = new TestRoom(game);
    const pilots = launch(room, [0, 1, 2, 3]);
    const distances = [0, EARSHOT - 20, VIEW_RANGE - 20, VIEW_RANGE + 40];
    pilots.forEach(({ ship }, index) => place(room.world, ship, distances[index] - 600, 0));
    room.run(300);
    return { room, pilots };
  }

  it('is what is in range, and of another ship only its type, position and heading', () => {
    const { room, pilots } = fourInLine();
    const [me, near, far, beyond] = pilots;
    near.setInput({ primary: true, accelerate: true });
    room.run(100);
    expect(shipsSentTo(me).map(({ owner }) => owner)).toEqual([me.player, near.player, far.player]);
    const fieldsOf = ({ components }) => Object.values(components).flatMap(Object.keys).sort();
    const others = me.state().entities.filter(({ owner }) => owner !== me.player);
    expect(new Set(others.map((entity) => fieldsOf(entity).join()))).toEqual(
      new Set(['heading,model,x,y', 'heading,weapon,x,y']),
    );
    expect(fieldsOf(shipsSentTo(me)[0])).toContain('health');
    expect(Object.keys(me.state().players[3]).sort()).toEqual(['deaths', 'kills', 'name', 'player']);

    const gone = [];
    me.on('despawn', (_, reason) => gone.push(reason));
    near.setInput({});
    place(room.world, far.ship, 700, 300);
    place(room.world, beyond.ship, 0, 300);
    room.run(200);
    expect(shipsSentTo(me).map(({ owner }) => owner)).toEqual([me.player, near.player, beyond.player]);
    expect(gone).toContain('out-of-view');
  });

  it('has sounds from within earshot only, and its own once', () => {
    const { room, pilots } = fourInLine();
    const spectator = room.join({ spectator: true });
    room.run(300);
    const [heard, heardBySpectator] = [pilots[0], spectator].map((listener) => {
      const sources = [];
      listener.on('event', (name, { kind, source }) => name === 'sound' && kind === Sound.fire && sources.push(source));
      return sources;
    });
    for (const pilot of pilots) pilot.setInput({ primary: true });
    room.run(60);
    for (const pilot of pilots) pilot.setInput({});
    room.run(500);
    expect(heard.sort()).toEqual([pilots[0].player, pilots[1].player]);
    expect(heardBySpectator).toHaveLength(4);
  });

  it('is under 12 kB/s with 64 bots fighting and 15 ships in view, and the budget hides no staleness', () => {
    const seconds = scaled(4, 60);
    const room = new TestRoom(game, { options: { killLimit: 200 }, link: { latencyMs: 25, jitterMs: 5 } });
    const w = room.world;
    const bots = Array.from({ length: 64 }, () => room.join({ bot, rules: false }));
    room.run(scaled(4000, 10_000));

    const before = bots.map(({ stats }) => ({ ...stats }));
    const [tickBefore, killsBefore] = [w.tick, w.players().reduce((sum, player) => sum + w.player.kills[player], 0)];
    let [inView, samples, misplaced] = [0, 0, 0];
    for (let sample = 0; sample < seconds * 2; sample++) {
      room.run(500);
      for (const pilot of bots) {
        const others = shipsSentTo(pilot).filter(({ owner }) => owner !== pilot.player);
        inView += others.length;
        samples++;
        for (const { owner, components } of others) {
          const ship = w.player.eye[owner];
          const error = Math.hypot(
            components.Position.x - w.Position.x[ship],
            components.Position.y - w.Position.y[ship],
          );
          // A ship at its fastest goes this far in the 50 ms that news of it may take.
          if (error > 30) misplaced++;
        }
      }
    }

    const perSecond = (field) => bots.map(({ stats }, index) => (stats[field] - before[index][field]) / seconds);
    const bytes = perSecond('bytesIn');
    const kills = w.players().reduce((sum, player) => sum + w.player.kills[player], 0) - killsBefore;
    const mean = bytes.reduce((sum, each) => sum + each) / bytes.length;
    console.info({
      shipsInView: inView / samples,
      meanBytes: mean,
      mostBytes: Math.max(...bytes),
      kills,
      misplaced: misplaced / inView,
    });
    expect(kills / seconds).toBeGreaterThan(1);
    expect(inView / samples).toBeGreaterThanOrEqual(15);
    expect(Math.max(...bytes)).toBeLessThan(12_000);
    expect(misplaced / inView).toBeLessThan(0.01);
    expect((w.tick - tickBefore) / seconds).toBeCloseTo(200, 0);
    for (const packets of perSecond('packetsIn')) expect(packets).toBeCloseTo(50, 0);
  });
});

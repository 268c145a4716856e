import { defineGame, fixed, int, moving, ownerOnly, serverOnly } from 'roomkeep/game';
import { describe, expect, it } from 'vitest';
import { ReplayPlayer } from '#core/record';
import { compileSchema, Frame } from '#core/sim';
import { randomFrames, sprawl } from '../../sim/test/support.js';
import { record } from './support.js';

const n = int(0, 9);
const hideAndSeek = defineGame(
  {
    players: { min: 1, max: 3 },
    maxEntities: 9,
    player: ownerOnly({ card: n }),
    components: { Body: { x: moving(fixed(0, 999, 1)), ...ownerOnly({ ammo: n }) }, Brain: serverOnly({ plan: n }) },
    events: { ping: { n } },
  },
  {
    join(w, player) {
      w.spawn({ Body: { ammo: 5 }, Brain: { plan: 6 } }, player);
      w.player.card[player] = 7;
    },
    interest: (w, player, see) => see(2),
    systems: [
      (w) => {
        for (const body of w.query(w.Body)) w.Body.x[body] += 10;
        if (w.tick === 4) w.teleported(1);
        if (w.tick === 6) w.missing();
        [{}, { to: 2 }, { at: 2 }, { at: 3 }].forEach((audience, n) => w.emit.ping({ n }, audience));
      },
    ],
  },
);

function watch() {
  const frame = new Frame(compileSchema(hideAndSeek.schema));
  frame.seatChanges.push(...[1, 2, 3].map((player) => ({ change: 'join', player })));
  return new ReplayPlayer(
    record(hideAndSeek, [frame, ...Array(9).fill(new Frame(compileSchema(hideAndSeek.schema)))]).file,
    () => hideAndSeek,
  );
}

describe('a replay player', () => {
  it('seeks in both directions, across a change of build', () => {
    const two = { ...sprawl, rules: { ...sprawl.rules, systems: sprawl.rules.systems.slice(1) } };
    const frames = randomFrames(compileSchema(sprawl.schema), 1, 1000);
    const first = record(sprawl, frames.slice(0, 450), { end: null });
    const second = record(two, frames.slice(450), { save: first.saves[450], build: 'two' });
    const player = new ReplayPlayer(Buffer.concat([first.file, ...second.chunks]), (build) =>
      build === 'one' ? sprawl : two,
    );
    expect([player.seek(700, 100), player.tick]).toEqual([false, 100]);
    for (const tick of [700, 1, 1000, 600, 601, 300, 451, 450, 999]) {
      expect(player.seek(tick)).toBe(true);
      expect(player.simulation.hash()).toBe(first.hashes[tick] ?? second.hashes[tick]);
    }
    expect([player.step(), player.step(), player.tick]).toEqual([true, false, 1000]);
  });

  it('interpolates, but not across a spawn or a teleport', () => {
    const player = watch();
    const xAt = (tick) => (player.seek(Math.ceil(tick)), player.scene(0, tick).Body.x[1]);
    expect([0.5, 2.25, 3.5, 1.5].map(xAt)).toEqual([10, 22.5, 40, 15]);
    expect([player.scene(0, 1.5).tick, player.nameOf(2)]).toEqual([1.5, 'one@1']);
  });

  it('shows a player only what they could see', () => {
    const player = watch();
    player.seek(2);
    const seenBy = (viewer) => {
      const w = player.scene(viewer);
      const events = player.events(viewer).map(({ values }) => values.n);
      return [[...w.query(w.Body)], [w.Body.ammo[1], w.Body.ammo[2]], w.count(w.Brain), [...w.player.card], events];
    };
    expect(seenBy(1)).toEqual([[1, 2], [5, 0], 0, [0, 7, 0, 0], [0, 2]]);
    expect(seenBy(0)).toEqual([[1, 2, 3], [5, 5], 3, [0, 7, 7, 7], [0, 1, 2, 3]]);
  });

  it('stops on the tick before a crash', () => {
    const player = watch();
    player.seek(99);
    expect([player.tick, player.fault.tick, player.step(), player.scene().Body.x[1]]).toEqual([5, 6, false, 50]);
  });
});

import { defineGame, defineSchema, int, playerRef } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { verifyReplay } from '#core/record';
import { undeliveredReports } from '#core/room';

const coins = int(0, 9999);
const game = defineGame(
  defineSchema({
    players: { min: 1, max: 2 },
    maxEntities: 1,
    tickRate: 20,
    match: { pot: coins },
    player: { coins },
    arrival: { coins },
    serverCommands: { gift: { to: playerRef(), coins } },
    reports: { given: { coins }, left: { who: playerRef(), coins } },
    components: {},
  }),
  {
    join: (w, player, arrival) => void (w.player.coins[player] = arrival.coins),
    leave: (w, who) => w.report.left({ who, coins: w.player.coins[who] }, { about: who }),
    systems: [
      (w) => {
        for (const { to, coins } of w.serverCommands) {
          if (to) w.player.coins[to] += coins;
          else w.match.pot += coins;
          w.report.given({ coins });
        }
      },
    ],
  },
);

function playing() {
  const room = new TestRoom(game);
  const [ann, bo] = [room.join({ identity: 'ann', arrival: { coins: 7 } }), room.join({ identity: 'bo' })];
  room.run(500);
  return { room, ann, bo };
}

describe('a match and its back end', () => {
  it('give arrivals and server commands to the rules, in frames that a replay holds', () => {
    const { room, ann } = playing();
    room.send('gift', { to: ann.member.id, coins: 3 });
    room.run(2000);
    expect([room.world.player.coins[1], room.world.player.coins[2]]).toEqual([10, 0]);
    expect(verifyReplay(room.replay(), () => game)).toMatchObject({ ok: true });
    expect(() => room.join({ arrival: { coins: -1 } })).toThrow(/arrival\.coins must be/);
  });

  it("do not give a seat's next holder what was meant for the last, and name a leaver whose seat is taken at once", () => {
    const { room, ann } = playing();
    room.kick(ann);
    room.join({ identity: 'cy', arrival: { coins: 1 } });
    room.run(500);
    room.send('gift', { to: ann.member.id, coins: 3 });
    room.run(100);
    expect([room.world.player.coins[1], room.world.match.pot]).toEqual([1, 3]);
    expect(room.reports[0]).toMatchObject({ name: 'left', identity: 'ann', values: { who: ann.member.id, coins: 7 } });
  });

  it('apply an id once through a restore and for ten minutes, and again if the restore undid it', () => {
    const { room } = playing();
    const send = (id, coins) => (room.send('gift', { coins }, { id }), room.run(3000));
    send('kept', 1);
    const save = room.save();
    send('undone', 10);
    room.restore(save);
    send('kept', 1);
    send('undone', 10);
    room.run(585_000);
    send('kept', 1);
    expect([room.world.match.pot, room.reports.map(({ values }) => values.coins)]).toEqual([11, [1, 10]]);
  });

  it("run a leave that comes with the room's close", () => {
    const { room, bo } = playing();
    room.kick(bo);
    room.close();
    expect(room.reports).toMatchObject([{ name: 'left', identity: 'bo' }]);
  });

  it('store undelivered reports where a host can read them without the rules', () => {
    const { room } = playing();
    const { match } = room.instance;
    const give = (coins) => (room.send('gift', { coins }), match.step());
    give(1);
    give(2);
    const { checkpoint } = room.save();
    match.backEnd.markDelivered(1);
    give(3);
    const reports = undeliveredReports(checkpoint, [match.increment().bytes]);
    expect(reports.map(({ number, values }) => [number, values.coins])).toEqual([
      [2, 2],
      [3, 3],
    ]);
  });
});

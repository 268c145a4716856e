import { defineGame, defineSchema, fixed, int, moving, ownerOnly, teamOnly, text } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { switchTeam } from '../../../../test/stress/secrets.js';

const common = {
  players: { min: 1, max: 4 },
  teams: { count: 2 },
  maxEntities: 8,
  events: { call: { team: int(0, 2) } },
};
const callTeams = (w) => w.tick === 90 && [1, 2].forEach((team) => w.emit.call({ team }, { team }));

const game = defineGame(
  defineSchema({
    ...common,
    player: teamOnly({ boost: int(1, 99), motto: text(8) }),
    components: {
      Unit: { x: moving(fixed(0, 999, 0.1)), ...teamOnly({ ammo: int(0, 99) }), ...ownerOnly({ code: int(0, 99) }) },
      Mine: teamOnly({ fuse: int(0, 99) }),
    },
  }),
  {
    join(w, player) {
      w.player.boost[player] = 10 + player;
      w.player.motto[player] = `go ${player}`;
      w.spawn({ Unit: { ammo: 20 + player, code: 30 + player } }, player);
      w.spawn({ Mine: { fuse: 40 + player } }, player);
    },
    systems: [callTeams, (w) => [...w.query(w.Unit)].forEach((unit) => (w.Unit.x[unit] += w.dt))],
  },
);

function playing(rules = game) {
  const room = new TestRoom(rules, { link: { latencyMs: 40, loss: 0.1 }, holdStart: true });
  const seats = [1, 2, 1].map((team) => room.join({ team }));
  const spectator = room.join({ spectator: true });
  const calls = [...seats, spectator].map((seat) => {
    const heard = [];
    seat.on('event', (_, { team }) => heard.push(team));
    return heard;
  });
  room.runUntil(() => room.clients.every(({ status }) => status === 'connected'));
  room.start();
  room.run(3000);
  return { room, seats, spectator, calls };
}

/** Every secret in a client's scene. */
function secretsOf(client) {
  const w = client.scene();
  const units = [...w.query(w.Unit)].flatMap((unit) => [w.Unit.ammo[unit], w.Unit.code[unit]]);
  const mines = [...w.query(w.Mine)].map((mine) => w.Mine.fuse[mine]);
  const rows = w.players().flatMap((player) => [w.player.boost[player], w.player.motto[player]]);
  return [...units, ...mines, ...rows].filter(Boolean).sort();
}
const secretsFor = (player, team) =>
  [30 + player, ...team.flatMap((mate) => [10 + mate, 20 + mate, 40 + mate, `go ${mate}`])].sort();

describe('teamOnly fields', () => {
  it('reach their team, and neither a rival nor a spectator', () => {
    const { seats, spectator } = playing();
    expect(seats.map(secretsOf)).toEqual([secretsFor(1, [1, 3]), secretsFor(2, [2]), secretsFor(3, [1, 3])]);
    expect(secretsOf(spectator)).toEqual([]);
    expect(seats[0].state().players.map(({ boost }) => boost)).toEqual([11, undefined, 13]);
  });

  it.each([
    ['', () => {}],
    [' just before a move', (room) => (room.run(20), room.move())],
  ])('follow a change of team%s, for the one who changes and for the others', (_, upset) => {
    const { room, seats } = playing();
    switchTeam(room, seats[2]);
    upset(room);
    room.run(4000);
    expect(seats.map(secretsOf)).toEqual([secretsFor(1, [1]), secretsFor(2, [2, 3]), secretsFor(3, [2, 3])]);
  });

  it('do not show what changed during a spell as rivals, for which the client was sent nothing', () => {
    function sentIfRival(changesBoost) {
      const { room, seats } = playing();
      const datagrams = [];
      room.onSend = (datagram, to) => to.port === seats[0].address.port && datagrams.push(datagram.slice());
      seats[0].backlogBytes = 2000;
      switchTeam(room, seats[2]);
      for (const boost of [changesBoost ? 50 : 13, 13]) {
        room.run(100);
        room.world.player.boost[3] = boost;
      }
      room.run(100);
      switchTeam(room, seats[2]);
      room.run(100);
      seats[0].backlogBytes = 0;
      room.run(500);
      return datagrams;
    }
    expect(sentIfRival(true)).toEqual(sentIfRival(false));
  });

  it("of the old team do not pass to a seat's next occupant", () => {
    const { room, seats } = playing();
    seats[2].leave();
    const next = room.join({ team: 2, link: {} });
    const seen = new Set();
    next.on('snapshot', () => secretsOf(next).forEach((secret) => seen.add(secret)));
    room.run(2000);
    expect([...seen].sort()).toEqual(secretsFor(3, [2, 3]));
  });
});

describe.each([
  ['snapshots', game],
  [
    'lockstep',
    defineGame(defineSchema({ ...common, lockstep: { delayMs: 150 }, components: {} }), { systems: [callTeams] }),
  ],
])('with %s', (_, rules) => {
  it('an event for a team fires for that team alone', () => {
    expect(playing(rules).calls).toEqual([[1], [2], [1], []]);
  });

  it("a client's world has each player's team, and who the creator is", () => {
    const w = playing(rules).seats[1].scene();
    expect(w.players().map((player) => [w.team(player), w.isCreator(player), w.isBot(player)])).toEqual([
      [1, true, false],
      [2, false, false],
      [1, false, false],
    ]);
  });
});

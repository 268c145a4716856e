import { defineGame, defineSchema, flag, int, ownerOnly, press, serverOnly, teamOnly } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { verifyReplay } from '#core/record';

const seating = {
  players: { min: 2, max: 4 },
  teams: { count: 2 },
  bots: { fillTo: 4, takeOver: true },
  maxEntities: 8,
};
const commands = { add: { n: int(0, 9) }, eject: { seat: int(1, 4) } };
const counts = { total: int(0, 1e6), joins: int(0, 99), botTicks: int(0, 1e6) };

const counting = {
  join: (w, player) => void w.player.joins[player]++,
  systems: [
    (w) => {
      for (const player of w.players()) if (w.isBot(player) && w.connected(player)) w.player.botTicks[player]++;
      for (const command of w.commands) {
        if (command.type === 'add') w.player.total[command.player] += command.n;
        else w.kick(command.seat);
      }
    },
  ],
};
const GAMES = {
  snapshots: defineGame(defineSchema({ ...seating, commands, player: counts, components: {} }), counting),
  lockstep: defineGame(
    defineSchema({ ...seating, commands, player: counts, components: {}, lockstep: { delayMs: 100 } }),
    counting,
  ),
};
/** Adds nothing to the total, so that a person's own commands can be counted. */
const busy =
  ({ command }) =>
  (w) =>
    void (w.tick % 5 === 0 && command('add', { n: 0 }));
const adder =
  ({ command }) =>
  (w) =>
    void (w.tick % 10 === 0 && command('add', { n: 1 }));
const marks = (client) => client.roster().map(({ player, bot, connected }) => [player, bot, connected]);

describe.each(Object.entries(GAMES))('bots, by %s', (_, game) => {
  it('count towards the start, play through a move and a restore, and leave a replay that needs none', () => {
    const room = new TestRoom(game, { bot: adder, link: { latencyMs: 30, loss: 0.05 } });
    room.addBot();
    room.addBot();
    room.run(3000);
    expect(room.world.tick).toBe(0);
    const ann = room.join();
    room.run(3000);
    room.move();
    room.run(3000);
    const save = room.save();
    room.run(500);
    room.restore(save);
    const before = room.world.player.total[1];
    room.run(5000);
    expect([room.world.player.total[1] > before + 10, marks(ann)]).toEqual([
      true,
      [
        [1, true, true],
        [2, true, true],
        [3, false, true],
      ],
    ]);
    expect(ann.state().players[0].total).toBeGreaterThan(before + 10);
    expect([ann.stats.corrections, ann.scene().isBot(1), ann.scene().team(2)]).toEqual([0, true, 2]);
    room.close();
    expect(room.end.result.players.map(({ bot, team }) => [bot, team])).toEqual([
      [true, 1],
      [true, 2],
      [false, 1],
    ]);
    expect(verifyReplay(room.replay(), () => game)).toMatchObject({ ok: true });
  });

  it('play for somebody who has dropped, with no hook, and cost them no command', () => {
    const room = new TestRoom(game, { bot: busy, link: { latencyMs: 30 } });
    const [ann, bo] = [room.join(), room.join()];
    room.run(1000);
    ann.command('add', { n: 1 });
    room.run(1000);
    ann.link.loss = 1;
    ann.command('add', { n: 2 });
    room.runUntil(() => room.world.isBot(1));
    room.run(1000);
    room.move();
    room.run(4000);
    expect([room.world.connected(1), marks(bo)[0]]).toEqual([true, [1, true, true]]);
    ann.link.loss = 0;
    room.runUntil(() => !room.world.isBot(1));
    ann.command('add', { n: 4 });
    room.run(2000);
    expect([room.world.player.total[1], room.world.player.joins[1], marks(bo)[0]]).toEqual([7, 1, [1, false, true]]);
  });

  it("keep a leaver's seat as it was, until a person takes it afresh", () => {
    const room = new TestRoom(game, { bot: adder });
    const [ann] = [room.join(), room.join(), room.join(), room.join()];
    room.run(1000);
    ann.command('add', { n: 9 });
    room.run(1000);
    ann.leave();
    room.run(2000);
    expect([room.world.isBot(1), room.world.player.joins[1], room.world.player.total[1] > 9]).toEqual([true, 1, true]);
    expect(room.seats.room.departed).toMatchObject([{ name: 'Player 1', row: { total: 9 } }]);
    const newcomer = room.join();
    room.run(2000);
    expect([newcomer.player, newcomer.state().players[0]]).toMatchObject([1, { total: 0, joins: 1, botTicks: 0 }]);
  });

  it('stand still after a throw, and the match goes on', () => {
    const clumsy =
      ({ player, command }) =>
      (w) =>
        command('add', { n: player === 1 && w.tick > 30 ? 99 : 1 });
    const room = new TestRoom(game, { bot: clumsy });
    room.addBot();
    room.join();
    expect(() => room.run(2000)).toThrow(/The bot \w+ threw on tick 31.*add.n must be from 0 to 9/s);
    room.run(1000);
    const total = room.world.player.total[1];
    room.run(1000);
    expect([room.end, room.world.player.total[1]]).toEqual([undefined, total]);
  });

  it('stay when the rules kick the person whom they replace', () => {
    const room = new TestRoom(game, { bot: busy });
    const [ann, bo] = [room.join(), room.join()];
    room.run(1000);
    for (let count = 0; count < 3; count++) ann.command('eject', { seat: 2 });
    room.run(2000);
    expect([bo.closeReason, marks(ann)[1]]).toEqual(['kicked', [2, true, true]]);
  });
});

describe('a bot', () => {
  const secrets = {
    ...ownerOnly({ own: int(0, 99) }),
    ...teamOnly({ ours: int(0, 99) }),
    ...serverOnly({ plan: int(0, 99) }),
  };
  const schema = defineSchema({
    ...seating,
    input: { fire: press(), run: flag() },
    match: { roll: int(0, 1e6) },
    player: { ...secrets, shots: int(0, 1e4), steps: int(0, 1e4) },
    components: { Unit: { seat: int(0, 4), ...secrets } },
  });
  const game = defineGame(schema, {
    join(w, player) {
      w.player.own[player] = w.player.ours[player] = w.player.plan[player] = player;
      w.spawn({ Unit: { seat: player, own: player, ours: player, plan: player } }, player);
    },
    interest(w, _player, see) {
      for (const unit of w.query(w.Unit)) if (w.owner(unit) !== 4) see(unit);
    },
    systems: [
      (w) => {
        w.match.roll = w.randomInt(0, 1e6);
        for (const player of w.players()) {
          w.player.shots[player] += w.input(player).fire;
          w.player.steps[player] += w.input(player).run;
        }
      },
    ],
  });
  const describeSight = (w) => ({
    rows: w.players().map((player) => [w.player.own[player], w.player.ours[player], w.player.plan?.[player] ?? 0]),
    units: [...w.query(w.Unit)].map((unit) => [
      w.Unit.seat[unit],
      w.Unit.own[unit],
      w.Unit.ours[unit],
      w.Unit.plan?.[unit] ?? 0,
    ]),
  });

  it('sees exactly what a person in its seat is sent, and can change nothing', () => {
    let seen;
    const vandal = () => (w) => {
      seen = describeSight(w);
      w.player.shots[2] = 77;
    };
    const room = new TestRoom(game, { bot: vandal });
    const [ann] = [room.join(), room.join(), room.join(), room.join()];
    room.run(2000);
    const sent = describeSight(ann.scene());
    expect(sent.units).toEqual([
      [1, 1, 1, 0],
      [2, 0, 0, 0],
      [3, 0, 3, 0],
    ]);
    ann.leave();
    room.run(500);
    expect([seen, room.world.player.shots[2]]).toEqual([sent, 0]);
  });

  it("presses once for each press, and draws nothing from the match's generator", () => {
    const play = (bot) => {
      const room = new TestRoom(game, { bot });
      room.addBot();
      room.join();
      room.runUntil(() => room.world.tick === 100);
      return room.world;
    };
    const active = play(
      ({ setInput, random }) =>
        (w) =>
          setInput({ fire: w.tick % 10 > 4, run: random() < 2 }),
    );
    expect([active.player.shots[1], active.player.steps[1]]).toEqual([10, 99]);
    expect(active.match.roll).toBe(play(() => () => {}).match.roll);
  });
});

describe('chat', () => {
  function talk(extra, rules, lines) {
    const schema = defineSchema({ ...seating, bots: undefined, components: {}, ...extra });
    const room = new TestRoom(defineGame(schema, { systems: [], ...rules }), { allowFaults: true });
    const clients = [room.join(), room.join(), room.join(), room.join({ spectator: true })];
    const heard = clients.map(() => []);
    clients.forEach((client, index) => {
      client.on('chat', ({ text, team }) => heard[index].push(team ? `team: ${text}` : text));
      client.on('refused', (message) => heard[index].push(message.split(': ')[1]));
    });
    room.run(1000);
    for (const [index, ...line] of lines) {
      clients[index].chat(...line);
      room.run(200);
    }
    expect(room.end).toBeUndefined();
    return heard;
  }

  it('for a team reaches that team alone', () => {
    const heard = talk({}, {}, [
      [0, 'flank', { team: true }],
      [3, 'me too', { team: true }],
      [1, 'hi'],
    ]);
    expect(heard).toEqual([['team: flank', 'hi'], ['hi'], ['team: flank', 'hi'], ['you are not on a team.', 'hi']]);
  });

  it('can be filtered, directed and turned off by the rules, and a throw drops only the line', () => {
    const chat = (_w, player, text) =>
      text === 'rude' ? false : text === 'oops' ? text.missing.field : { to: [player, 2] };
    const refusal = 'it is not allowed here.';
    expect(
      talk({}, { chat }, [
        [0, 'rude'],
        [0, 'oops'],
        [0, 'psst'],
      ]),
    ).toEqual([[refusal, refusal, 'psst'], ['psst'], [], []]);
    expect(talk({ chat: false }, {}, [[0, 'hello']])).toEqual([['this game has no chat.'], [], [], []]);
  });
});

it('a waiting room keeps a line to those whom the rules name, and gives it to all if they find nobody', () => {
  const chat = (w, player, text) => ({ to: text === 'psst' ? [player, 2] : w.players() });
  const room = new TestRoom({ ...GAMES.snapshots, rules: { ...GAMES.snapshots.rules, chat } }, { holdStart: true });
  const clients = [room.join(), room.join(), room.join()];
  const heard = clients.map(() => []);
  clients.forEach((client, index) => client.on('chat', ({ text }) => heard[index].push(text)));
  room.run(500);
  for (const text of ['psst', 'hello']) clients[0].chat(text);
  room.run(500);
  expect(heard).toEqual([['psst', 'hello'], ['psst', 'hello'], ['hello']]);
});

it('a countdown that is called off while a player is away ends for them too', () => {
  const room = new TestRoom(GAMES.snapshots, { holdStart: true });
  const [ann, bo] = [room.join(), room.join()];
  const running = [];
  bo.on('countdown', (leftMs) => running.push(leftMs !== undefined));
  room.run(500);
  for (const client of [ann, bo]) client.setReady(true);
  room.run(500);
  bo.link = { loss: 1 };
  ann.setReady(false);
  room.run(6000);
  bo.link = {};
  room.run(5000);
  expect([running, bo.status, bo.phase]).toEqual([[true, false], 'connected', 'waiting']);
});

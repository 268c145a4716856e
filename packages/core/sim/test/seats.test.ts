import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { array, defineGame, flag, int, NO_PLAYER, NO_TEAM, ownerOnly, playerRef, teamRef, text } from '#core/sim';
import { stage } from './support.js';

const cards = {
  match: { turn: playerRef(), order: array(playerRef(), 2) },
  player: { target: playerRef() },
  input: { aim: playerRef() },
  commands: { vote: { against: playerRef() } },
  events: { dealt: {} },
  components: { Card: { giver: playerRef(), ...ownerOnly({ face: int(0, 51) }) } },
};

describe('a leave', () => {
  function dealt(rules) {
    const match = stage(cards, rules);
    match.seat('join', 1, 2);
    const [own, given] = match.tick((w) => {
      w.match.turn = w.player.target[1] = 2;
      w.match.order = [1, 2];
      return [w.spawn({ Card: { face: 7 } }, 2), w.spawn({ Card: { giver: 2 } }, 1)];
    });
    const traces = (w) => [w.owner(own), w.Card.giver[given], w.match.turn, w.match.order[1], w.player.target[1]];
    return { ...match, own, traces };
  }

  it.each([
    ['with a hook', { leave() {} }],
    ['without one', {}],
  ])('passes nothing to a newcomer who takes the seat on the same tick, %s', (_, rules) => {
    const { seat, tick, traces, w } = dealt(rules);
    seat('leave', 2);
    seat('join', 2);
    expect(tick(traces)).toEqual([0, 0, 0, 0, 0]);
    expect(w.match.order[0]).toBe(1);
  });

  it('shows the hook all as it was, and lets it hand things over', () => {
    let seen;
    const match = dealt({
      leave(w) {
        seen = match.traces(w);
        w.setOwner(match.own, 1);
      },
    });
    match.seat('leave', 2);
    match.tick();
    expect([seen, match.traces(match.w)]).toEqual([
      [2, 2, 2, 2, 2],
      [1, 0, 0, 0, 0],
    ]);
  });

  it('clears what a system stores of the leaver on that tick', () => {
    const { seat, tick, w } = dealt({});
    seat('leave', 2);
    tick((w) => (w.match.turn = 2));
    expect(w.match.turn).toBe(NO_PLAYER);
  });

  it("keeps that tick's events for the leaver from the newcomer", () => {
    const match = dealt({ leave: (w) => [w.emit.dealt({}, { at: match.own }), w.emit.dealt({}, { to: [1, 2] })] });
    match.seat('leave', 1, 2);
    match.seat('join', 2);
    match.tick();
    expect(match.simulation.events.map(({ to, atOwner }) => [to, atOwner])).toEqual(
      [0, 1].flatMap(() => [
        [undefined, 0],
        [[], 0],
      ]),
    );
  });

  it('turns an input or a command that names the leaver into NO_PLAYER', () => {
    const { seat, tick, frame } = dealt({});
    const named = () => {
      frame.inputs[1] = 2;
      frame.commands.push({ player: 1, type: 0, values: { against: 2 } });
      return tick((w) => [w.input(1).aim, w.commands[0].against]);
    };
    expect(named()).toEqual([2, 2]);
    seat('leave', 2);
    seat('join', 2);
    expect([named(), named()]).toEqual([
      [0, 0],
      [2, 2],
    ]);
    seat('leave', 2);
    expect([named(), named()].flat()).toEqual([0, 0, 0, 0]);
  });
});

describe('a role', () => {
  const teams = { teams: { count: 2 }, bots: {}, match: { won: teamRef() }, events: { plan: {} } };
  const roleIn = (w, player) => [w.team(player), w.isBot(player), w.isCreator(player)];
  function seated(schema = teams, rules) {
    const match = stage(schema, rules);
    const roles = [{ team: 1, creator: true }, { team: 2, bot: true }, { team: 1 }];
    roles.forEach((role, index) => match.frame.seatChanges.push({ change: 'join', player: index + 1, role }));
    match.tick();
    return match;
  }

  it('is known in `join` and in `leave`, changes through the frame with no hook, and is saved and hashed', () => {
    const hooked = [];
    const note = (w, player) => hooked.push(roleIn(w, player));
    const { simulation, frame, seat, tick, w } = seated(teams, { join: note, leave: note });
    const [save, hash] = [simulation.save(), simulation.hash()];
    frame.seatChanges.push({ change: 'role', player: 1, role: { team: 2, bot: true } });
    seat('leave', 2);
    tick();
    expect(hooked).toEqual([
      [1, false, true],
      [2, true, false],
      [1, false, false],
      [2, true, false],
    ]);
    expect([roleIn(w, 1), roleIn(w, 2), roleIn(w, NO_PLAYER)]).toEqual([
      [2, true, false],
      [NO_TEAM, false, false],
      [NO_TEAM, false, false],
    ]);
    simulation.restore(save);
    expect(roleIn(w, 2)).toEqual([2, true, false]);
    simulation.state.roles[2] = 0;
    expect(simulation.hash()).not.toBe(hash);
  });

  it('decides who gets an event for a team, and a team that was not found reaches nobody', () => {
    const { simulation, tick } = seated();
    const audiences = [
      { team: 1 },
      { team: 2, spectators: true },
      { team: 1, to: [2, 3] },
      { team: 0 },
      { team: undefined },
    ];
    tick((w) => audiences.forEach((audience) => w.emit.plan({}, audience)));
    expect(simulation.events.map(({ to }) => to)).toEqual([[1, 3], [0, 2], [3], [], []]);
  });

  it('is in the result of a game that declares teams and bots', () => {
    const { simulation, tick } = seated();
    tick((w) => (w.match.won = 3));
    expect(simulation.result().match).toEqual({ won: NO_TEAM });
    expect(simulation.resultRow(2)).toEqual({ player: 2, team: 2, bot: true });
    expect(simulation.result().players[0]).toEqual({ player: 1, team: 1, bot: false });
  });

  it('leaves the fields of a game that has its own `team` and `bot` alone', () => {
    const { simulation, frame, tick } = stage({ player: { team: int(5, 6), bot: flag() } });
    frame.seatChanges.push({ change: 'join', player: 1, role: { bot: true } });
    tick();
    expect(simulation.result().players).toEqual([{ player: 1, team: 5, bot: 0 }]);
  });
});

describe('a kick', () => {
  it('is an output of its step, and changes nothing in the world', () => {
    const { simulation, seat, tick, w } = stage({});
    seat('join', 1, 2);
    tick((w) => [2, 2, 3, NO_PLAYER].forEach((player) => w.kick(player)));
    expect([simulation.kicks, w.players()]).toEqual([[2], [1, 2]]);
    tick();
    expect(simulation.kicks).toEqual([]);
  });

  it('does not reach a newcomer in that seat', () => {
    const { simulation, seat, tick } = stage({}, { leave: (w) => w.kick(2) });
    seat('join', 1, 2);
    seat('leave', 1, 2);
    seat('join', 2);
    tick();
    expect(simulation.kicks).toEqual([]);
  });

  it('is a fault in a predicted system', () => {
    expect(() => stage({}, {}, { predicted: true }).tick((w) => w.kick(1))).toThrow('a predicted system called kick');
  });
});

describe('the chat rule', () => {
  const verdicts = { drop: false, whisper: { to: [2] }, lost: { to: undefined }, plain: {}, yes: true };
  const { simulation, tick, w } = stage(
    { match: { last: text(9) } },
    {
      chat(w, player, line) {
        w.match.last = line;
        return line === 'oops' ? w.missing() : verdicts[line];
      },
    },
  );
  tick();

  it('drops a line, directs it or lets it pass', () => {
    const asked = ['drop', 'whisper', 'lost', 'plain', 'yes', 'other'].map((line) => simulation.chat(1, line));
    expect(asked).toEqual([false, { to: [2] }, { to: [] }, {}, {}, {}]);
  });

  it('cannot change the world, even if it throws', () => {
    expect(() => simulation.chat(1, 'oops')).toThrow('chat, on tick 1');
    tick();
    expect(w.match.last).toBe('');
  });
});

describe("a studio's back end", () => {
  const studio = {
    arrival: { coins: int(5, 99) },
    serverCommands: { grant: { to: playerRef(), item: int(0, 9) } },
    reports: { saved: { coins: int(0, 99) } },
    player: { coins: int(0, 99) },
  };
  const rules = {
    join: (w, player, { coins }) => (w.player.coins[player] = coins),
    leave: (w, player) => w.report.saved({ coins: w.player.coins[player] }, { about: player }),
  };

  it('gives arrivals, and a report made in `leave` is about the leaver and not the newcomer', () => {
    const { simulation, frame, seat, tick } = stage(studio, rules);
    frame.seatChanges.push({ change: 'join', player: 1, arrival: { coins: 40 } });
    tick();
    seat('leave', 1);
    seat('join', 1);
    tick((w) => [1, 2, undefined].forEach((about) => w.report.saved({ coins: w.player.coins[1] }, { about })));
    expect(simulation.reports).toEqual([
      { name: 'saved', values: { coins: 40 }, about: 1, aboutLeaver: true },
      { name: 'saved', values: { coins: 5 }, about: 1, aboutLeaver: false },
      { name: 'saved', values: { coins: 5 }, about: 0, aboutLeaver: false },
      { name: 'saved', values: { coins: 5 }, about: 0, aboutLeaver: false },
    ]);
  });

  it('has its commands shown for one tick, with NO_PLAYER for someone who is not there', () => {
    const { frame, seat, tick } = stage(studio, rules);
    seat('join', 1);
    frame.serverCommands.push(...[1, 2].map((to) => ({ type: 0, values: { to, item: 3 } })));
    expect(tick((w) => w.serverCommands)).toEqual([1, 0].map((to) => ({ type: 'grant', to, item: 3 })));
    expect(tick((w) => w.serverCommands)).toEqual([]);
  });

  it('gets no report from a predicted system', () => {
    const { tick } = stage(studio, {}, { predicted: true });
    expect(() => tick((w) => w.report.saved({}))).toThrow('a predicted system called report.saved');
  });
});

it('in lockstep, roles and server commands reach every client, and a late one too', () => {
  const schema = {
    players: { min: 1, max: 4 },
    maxEntities: 0,
    components: {},
    lockstep: { delayMs: 50 },
    teams: { count: 2 },
    match: { gifts: int(0, 99), luck: int(0, 999) },
    serverCommands: { gift: { to: playerRef() } },
  };
  function give(w) {
    for (const { to } of w.serverCommands) w.match.gifts += w.team(to);
    w.match.luck = w.randomInt(0, 999);
  }
  const room = new TestRoom(defineGame(schema, { systems: [give] }), { link: { latencyMs: 20 } });
  const early = room.join({ team: 2 });
  room.run(1000);
  room.send('gift', { to: early.member.id });
  const late = room.join({ team: 1 });
  room.run(1000);
  room.send('gift', { to: late.member.id });
  room.run(4000);
  for (const client of [early, late]) {
    const w = client.scene();
    expect([w.match.gifts, w.team(1), w.isCreator(1), client.stats.corrections]).toEqual([3, 2, true, 0]);
  }
});

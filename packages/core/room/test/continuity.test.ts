// What a client is told across a move, a restore and the end of a match.
import { defineGame, defineSchema, int, predicted, press } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';

const link = { latencyMs: 20 };
const gameOf = (schema, rules = {}) =>
  defineGame(defineSchema({ players: { min: 1, max: 3 }, maxEntities: 2, components: { Dot: {} }, ...schema }), {
    systems: [],
    ...rules,
  });

function listen(client, name, pick = (value) => value) {
  const heard = [];
  client.on(name, (...values) => heard.push(pick(...values)));
  return heard;
}

describe.each([
  ['snapshots', {}],
  ['lockstep', { lockstep: { delayMs: 150 } }],
])('with %s, a client that was away during a restore', (_, schema) => {
  function away() {
    const room = new TestRoom(gameOf({ tickRate: 10, ...schema }), { link });
    const [client, absentee] = [room.join(), room.join()];
    room.run(1000);
    const save = room.save();
    room.run(900);
    client.link.loss = absentee.link.loss = 1;
    const comeBack = () => {
      client.link.loss = 0;
      room.run(3000);
    };
    return { room, client, save, comeBack, resets: listen(client, 'reset') };
  }

  it.each([
    ['a move', (room) => room.move()],
    ['another restore', (room) => room.restore(room.save())],
  ])('is told of it after %s', (_, upset) => {
    const { room, save, comeBack, resets } = away();
    room.restore(save);
    room.run(4000);
    upset(room);
    comeBack();
    expect(resets).toEqual([save.tick]);
  });

  it('is told of it, or of more, after more moves than a match remembers', () => {
    const { room, save, comeBack, resets } = away();
    room.restore(save);
    room.run(4000);
    for (let count = 0; count < 9; count++) room.move();
    comeBack();
    expect(resets).toEqual([0]);
  });

  it('is told of it after a connection that ended before its welcome', () => {
    const { room, client, save, comeBack, resets } = away();
    room.restore(save);
    client.link.loss = 0;
    client.acceptWelcome = () => {};
    client.rejoin();
    room.runUntil(() => client.state().tick === save.tick);
    delete client.acceptWelcome;
    client.rejoin();
    comeBack();
    expect(resets).toEqual([save.tick]);
  });
});

describe('reliable events', () => {
  const events = { beat: { tick: int(0, 9999) } };
  const tickOf = (_, { tick }) => tick;
  const upTo = (last) => Array.from({ length: last }, (_, index) => index + 1);

  it('that come with the goodbye are delivered', () => {
    const room = new TestRoom(gameOf({ events }, { systems: [(w) => w.emit.beat({ tick: w.tick })] }), { link });
    const client = room.join();
    const heard = listen(client, 'event', tickOf);
    room.run(500);
    client.link.loss = 1;
    room.run(100);
    client.link.loss = 0;
    room.close();
    room.run(1000);
    expect(heard).toEqual(upTo(room.end.tick));
  });

  it('at an entity in view reach every player across a move, and are drawn', () => {
    const rules = {
      start: (w) => w.spawn({ Dot: {} }),
      systems: [(w) => w.tick > 20 && w.emit.beat({ tick: w.tick - 20 }, { at: 1 })],
      interest: (w, player, see) => see(1),
    };
    const room = new TestRoom(gameOf({ events }, rules), { link });
    const clients = [room.join(), room.join({ link: { latencyMs: 40 } })];
    const heard = clients.flatMap((client) => [listen(client, 'event', tickOf), listen(client, 'drawn', tickOf)]);
    room.run(600);
    room.move();
    room.run(1000);
    for (const client of clients) client.scene();
    for (const ticks of heard) expect(ticks.slice(0, 40)).toEqual(upTo(40));
  });
});

describe('a predicting client', () => {
  const schema = {
    input: { fire: press() },
    match: { shots: int(0, 99) },
    events: { shot: {}, beat: { tick: int(0, 9999) } },
  };
  const emit = predicted((w) => {
    for (const dot of w.query(w.Dot)) {
      if (w.input(w.owner(dot)).fire) w.emit.shot({}, { at: dot });
      if (w.tick % 3 === 0) w.emit.beat({ tick: w.tick }, { at: dot });
    }
  });
  const game = gameOf(schema, {
    join: (w, player) => w.spawn({ Dot: {} }, player),
    systems: [emit, (w) => (w.match.shots += w.input(1).fire)],
  });

  const cases = [40, 200].flatMap((latencyMs) => [0, 15, 30, 60, 90, 120].map((beforeMs) => [beforeMs, latencyMs]));
  it.each(cases)(
    'has a press from %i ms before a move applied, and each event once, %i ms away',
    (beforeMs, latencyMs) => {
      const room = new TestRoom(game, { link: { latencyMs } });
      const client = room.join();
      const heard = listen(client, 'event', (name, { tick }) => tick ?? name);
      const fire = () => [{ fire: true }, {}].forEach((input) => client.setInput(input));
      room.run(2000);
      fire();
      room.run(beforeMs);
      room.move();
      room.run(2000);
      fire();
      room.run(600);
      const beats = heard.filter((each) => each !== 'shot').sort((a, b) => a - b);
      expect([room.world.match.shots, heard.length - beats.length]).toEqual([2, 2]);
      expect(beats).toEqual(beats.map((_, index) => 3 * index + 3));
    },
  );
});

it('a waiting room moves with its roster, and without those who have yet to come', () => {
  const room = new TestRoom(gameOf({}), { link, holdStart: true });
  const client = room.join();
  room.join({ link: { latencyMs: 60 } });
  room.join({ link: { latencyMs: 60 }, spectator: true });
  room.join({ link: { loss: 1 } });
  room.run(1000);
  const sizes = listen(client, 'roster', (entries) => entries.length);
  room.move();
  room.run(1000);
  expect(new Set(sizes)).toEqual(new Set([3]));
  expect(client.roster().map(({ connected }) => connected)).toEqual([true, true, true]);
});

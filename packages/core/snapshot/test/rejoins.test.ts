// What a seat is sent across its connections: every reliable event once, and of the world only what it lacks.
import { array, defineGame, defineSchema, fixed, int, list, moving, ownerOnly, predicted, text } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { MAX_BACKLOG_EVENTS } from '../src/limits.js';

const link = { latencyMs: 20 };
const gameOf = (schema, rules) =>
  defineGame(defineSchema({ players: { min: 1, max: 3 }, maxEntities: 2, components: { Dot: {} }, ...schema }), {
    systems: [],
    ...rules,
  });

function listen(client, ...names) {
  const heard = [];
  for (const name of names) client.on(name, (...values) => heard.push([name, ...values]));
  return heard;
}

function breakLink(room, client, durationMs) {
  const { loss } = client.link;
  client.link.loss = 1;
  room.run(durationMs);
  client.link.loss = loss;
}

const events = { beat: { count: int(0, 1e6) } };
const countsOf = (heard) => heard.filter(([name]) => name === 'event').map(([, , { count }]) => count);
const from = (first, length) => Array.from({ length }, (_, index) => first + index);

describe.each([
  ['snapshots', {}],
  ['lockstep', { tickRate: 60, lockstep: { delayMs: 150 } }],
])('with %s, reliable events', (_, extra) => {
  const beats = (perBeat, everyTicks = 10) =>
    gameOf(
      { ...extra, events, match: { count: int(0, 1e6) } },
      {
        systems: [
          (w) =>
            w.tick > 60 &&
            w.tick % everyTicks === 0 &&
            from(0, perBeat).forEach(() => w.emit.beat({ count: ++w.match.count })),
        ],
      },
    );

  it.each([false, true])('come once and in order through a break of 7 s (to a spectator: %s)', (spectator) => {
    const room = new TestRoom(beats(3), { link });
    room.join();
    const client = room.join({ spectator });
    const heard = listen(client, 'event', 'gap');
    room.run(2000);
    breakLink(room, client, 7000);
    const { count } = room.world.match;
    room.run(4000);
    expect(heard.length).toBeGreaterThan(count);
    expect(countsOf(heard)).toEqual(from(1, heard.length));
  });

  it('come once and in order through 40 moves at 5% loss', () => {
    const room = new TestRoom(beats(2, 1), { link: { latencyMs: 20, loss: 0.05 } });
    const heard = listen(room.join(), 'event', 'gap', 'reset');
    room.run(1500);
    for (let moves = 0; moves < 40; moves++) {
      room.move();
      room.run(2500 + moves);
    }
    expect(heard.length).toBeGreaterThan(room.world.match.count - 100);
    expect(countsOf(heard)).toEqual(from(1, heard.length));
  });

  it('follow `reset` for a client that comes 9 s late to a restored match, from the tick that it names', () => {
    const room = new TestRoom(beats(1), { link });
    const [client] = [room.join(), room.join()];
    room.run(2000);
    const [save, saved] = [room.save(), room.world.match.count];
    room.run(900);
    room.restore(save);
    breakLink(room, client, 9000);
    const heard = listen(client, 'event', 'reset', 'snapshot', 'roster');
    room.run(4000);
    expect(heard[0]).toEqual(['reset', save.tick]);
    expect(countsOf(heard).slice(0, 50)).toEqual(from(saved + 1, 50));
  });

  it('past the bound lose the oldest, and the client is told of the gap first', () => {
    const room = new TestRoom(beats(20, 1), { link, lockstep: { packetBytes: 1000 } });
    const [client] = [room.join(), room.join()];
    room.run(2000);
    client.link.loss = 1;
    room.run(9000);
    const heard = listen(client, 'event', 'gap');
    client.link.loss = 0;
    room.run(6000);
    const counts = countsOf(heard);
    expect(heard[0]).toEqual(['gap', 60 + Math.ceil((counts[0] - 1) / 20)]);
    expect(counts).toEqual(from(counts[0], heard.length - 1));
    expect(counts.length).toBeGreaterThan(MAX_BACKLOG_EVENTS);
  });

  it("that were kept for a leaver never reach their seat's next occupant", () => {
    const rules = {
      systems: [(w) => w.tick < 200 && w.emit.beat({ count: w.tick }, { to: 2 })],
      join: (w, player) => w.spawn({ Dot: {} }, player),
      leave: (w, player) => w.emit.beat({ count: 0 }, { to: player }),
    };
    const room = new TestRoom(gameOf({ ...extra, events }, rules), { link });
    const [, leaver] = [room.join(), room.join()];
    room.run(1000);
    breakLink(room, leaver, 3000);
    leaver.leave();
    const heard = listen(room.join({ link: {} }), 'event');
    room.run(2000);
    expect(heard).toEqual([]);
  });
});

describe('while a seat has no connection', () => {
  it('it is kept the events at entities that it would have seen, and no others', () => {
    const rules = {
      start: (w) => [1, 2].forEach(() => w.spawn({ Dot: {} })),
      systems: [
        (w) => w.tick > 60 && [1, 2].forEach((at) => w.emit.beat({ count: at === 1 ? w.tick - 60 : 0 }, { at })),
      ],
      interest: (w, player, see) => see(1),
    };
    const room = new TestRoom(gameOf({ events }, rules), { link });
    const client = room.join();
    const heard = listen(client, 'event');
    room.run(2000);
    breakLink(room, client, 7000);
    room.run(3000);
    expect(countsOf(heard).slice(0, 600)).toEqual(from(1, 600));
  });

  it('an `interest` that does not provide for that does not end the match', () => {
    const interest = (w, player) => {
      if (!w.connected(player)) throw new Error('no such ship');
    };
    const room = new TestRoom(gameOf({ events }, { interest }), { link });
    const client = room.join();
    room.run(500);
    breakLink(room, client, 7000);
    room.run(3000);
    expect([room.end, client.status]).toEqual([undefined, 'connected']);
  });

  it('what it predicted does not fire again on its return', () => {
    const rules = {
      join: (w, player) => w.spawn({ Dot: {} }, player),
      systems: [predicted((w) => w.tick % 10 === 0 && w.emit.beat({ count: w.tick / 10 }, { at: 1 }))],
    };
    const room = new TestRoom(gameOf({ events }, rules), { link });
    const client = room.join();
    const heard = listen(client, 'event');
    room.run(2000);
    breakLink(room, client, 7000);
    room.run(3000);
    expect(countsOf(heard).sort((a, b) => a - b)).toEqual(from(1, heard.length));
  });
});

describe('a large world', () => {
  const CELLS = 60_000;
  function settled(standing) {
    const x = moving(fixed(0, 1e5, 0.1));
    const schema = {
      maxEntities: standing + 200,
      match: { tiles: array(int(0, 255), CELLS), clock: int(0, 1e6) },
      components: { At: { x }, Mover: {} },
    };
    const rules = {
      start(w) {
        for (let count = 0; count < standing; count++) w.spawn({ At: { x: w.random() * 1e5 } });
        for (let count = 0; count < 100; count++) w.spawn({ At: { x: count }, Mover: {} });
        for (let cell = 0; cell < CELLS; cell++) w.match.tiles[cell] = w.randomInt(1, 255);
      },
      systems: [
        (w) => {
          w.match.clock = w.tick;
          for (const mover of w.query(w.Mover)) w.At.x[mover] += 1;
        },
      ],
    };
    const room = new TestRoom(gameOf(schema, rules), { link: { latencyMs: 20, loss: 0.02 } });
    const client = room.join();
    room.runUntil(() => room.world.tick > 60 && client.hasAllRows);
    room.run(2000);
    expect(client.state().entities).toHaveLength(standing + 100);
    return { room, client };
  }

  it.each([
    ['a move', 1000, (room) => room.move()],
    ['a move', 10_000, (room) => room.move()],
    ['a rejoin', 10_000, (_, client) => client.rejoin()],
  ])('is not sent again after %s: none of %i entities goes, and news is not held up', (_, standing, upset) => {
    const { room, client } = settled(standing);
    const heard = listen(client, 'spawn', 'despawn', 'rows');
    const { bytesIn } = client.stats;
    room.world.despawn(7);
    room.run(20);
    upset(room, client);
    const { tick } = room.world;
    room.runUntil(() => client.state().tick > tick + 2);
    const state = client.state();
    expect(heard).toEqual([['despawn', 7, 'destroyed']]);
    expect(state.match.clock).toBe(state.tick);
    expect(state.entities.at(-1).components.At.x).toBeCloseTo(99 + state.tick, 0);
    room.run(1000);
    expect(client.stats.bytesIn - bytesIn).toBeLessThan(5000);
  });

  it('stays on show through a restore, which undoes what came after the checkpoint and puts news first', () => {
    const { room, client } = settled(10_000);
    room.world.despawn(7);
    room.run(100);
    const save = room.save();
    room.run(100);
    room.world.spawn({ At: {} });
    room.world.despawn(8);
    room.world.match.tiles[5] = 0;
    room.run(500);
    const heard = listen(client, 'spawn', 'despawn');
    room.restore(save);
    room.runUntil(() => client.phase === 'playing' && room.world.tick > save.tick + 20);
    expect(client.hasAllRows).toBe(false);
    expect(client.state().match.clock).toBe(client.state().tick);
    room.runUntil(() => client.hasAllRows);
    room.run(2000);
    expect(heard).toEqual([
      ['despawn', 7, 'destroyed'],
      ['spawn', 8],
    ]);
    expect(client.state().match.tiles).toEqual([...room.world.match.tiles]);
  });

  it('loses at once what died while its client was away from a match that was then restored', () => {
    const { room, client } = settled(10_000);
    client.link.loss = 1;
    room.world.despawn(9000);
    room.run(500);
    room.restore(room.save());
    const heard = listen(client, 'despawn');
    client.link.loss = 0;
    room.runUntil(() => client.status === 'reconnecting');
    room.runUntil(() => client.status === 'connected');
    room.run(200);
    expect(heard.map(([, entity]) => entity)).toEqual([9000]);
  });
});

describe('rows', () => {
  it('are known to be whole exactly when they are, for a late joiner and after a large change', () => {
    const fill = (w, value) => w.match.cells.fill((w.match.count = value));
    const game = gameOf(
      { match: { count: int(0, 9999), cells: array(int(0, 9999), 6000) } },
      { start: (w) => fill(w, 6000), systems: [(w) => w.tick === 300 && fill(w, 7)] },
    );
    const room = new TestRoom(game, { link: { latencyMs: 50, loss: 0.05 } });
    room.join();
    room.run(1000);
    const late = room.join();
    const heard = listen(late, 'rows');
    late.on('snapshot', () => {
      const { count, cells } = late.state().match;
      if (late.hasAllRows) expect(count > 0 && cells.every((cell) => cell === count)).toBe(true);
    });
    room.run(8000);
    expect(heard.map(([, hasAll]) => hasAll)).toEqual([true, false, true]);
  });

  it('show a text although other cells never stop changing', () => {
    const churn = (w) => w.match.noise.forEach((_, cell) => (w.match.noise[cell] = w.randomInt(0, 9999)));
    const game = gameOf(
      { match: { title: text(32), noise: array(int(0, 9999), 640) } },
      { start: (w) => (w.match.title = 'Static'), systems: [churn] },
    );
    const room = new TestRoom(game, { link });
    const client = room.join();
    room.run(2000);
    expect([client.hasAllRows, client.state().match.title]).toEqual([false, 'Static']);
  });

  it("tell a newcomer not even which cells their seat's last occupant had used", () => {
    const bytesAfter = (cards) => {
      const join = (w, player) => w.tick < 30 && w.player.hand[player].fill(9, 0, cards);
      const room = new TestRoom(gameOf({ player: ownerOnly({ hand: array(int(0, 52), 30) }) }, { join }));
      const [leaver] = [room.join(), room.join()];
      room.run(1000);
      leaver.leave();
      const newcomer = room.join();
      room.run(1000);
      return newcomer.stats.bytesIn;
    };
    expect(bytesAfter(30)).toBe(bytesAfter(1));
  });
});

describe('a datagram of 1,150 bytes', () => {
  it('carries an entity with as many moving fields as a schema may have', () => {
    const names = from(0, 187).map((index) => `f${index}`);
    const Fat = Object.fromEntries(names.map((name) => [name, moving(int(0, 65_535))]));
    const shake = (w) => w.tick < 100 && names.forEach((name) => (w.Fat[name][1] = w.randomInt(0, 65_535)));
    const game = gameOf(
      { components: { Fat } },
      { join: (w, player) => w.spawn({ Fat: {} }, player), systems: [shake] },
    );
    const room = new TestRoom(game, { link });
    const clients = [room.join(), room.join()];
    room.runUntil(() => room.world.tick === 90);
    const hasValues = (client) => Object.values(client.state().entities[0].components.Fat).some(Boolean);
    expect(clients.map(hasValues)).toEqual([true, true]);
    room.run(1000);
    for (const client of clients) expect(client.state().entities[0].components.Fat.f186).toBe(room.world.Fat.f186[1]);
  });

  it('carries an unreliable event of 290 bytes', () => {
    const emit = (w) => w.tick === 30 && w.emit.map({ cells: from(0, 290).fill(1) }, { unreliable: true });
    const room = new TestRoom(gameOf({ events: { map: { cells: list(int(0, 255), 290) } } }, { systems: [emit] }));
    const heard = listen(room.join(), 'event');
    room.run(1000);
    expect(heard).toHaveLength(1);
  });
});

it('`reset` also undoes events that came with a goodbye, ahead of any snapshot', () => {
  const beat = (w) => w.tick % 10 === 0 && w.emit.beat({ count: w.tick });
  const room = new TestRoom(gameOf({ events }, { systems: [beat] }));
  const client = room.join();
  room.runUntil(() => room.world.tick === 61);
  client.backlogBytes = 2000;
  const heard = listen(client, 'event', 'reset');
  room.runUntil(() => room.world.tick === 65);
  const save = room.save();
  room.runUntil(() => room.world.tick === 71);
  client.backlogBytes = 0;
  room.instance.redirect();
  room.restore(save);
  room.runUntil(() => room.world.tick === 75);
  const beatOf70 = ['event', 'beat', { count: 70 }];
  expect(heard).toEqual([beatOf70, ['reset', 65], beatOf70]);
});

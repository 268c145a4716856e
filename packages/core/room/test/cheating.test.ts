// What a modified client cannot do. Each cheat here holds a real seat, and seals whatever it likes.
import { defineGame, defineSchema, int, moving, ownerOnly, press, serverOnly } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { BitWriter, CONTROL_MESSAGE, encodeControl, PacketType } from '#core/wire';
import { encodeOrder } from '../../lockstep/src/orders.js';

const LINK = { latencyMs: 20 };
const WALK = Uint8Array.of(0);
const pawnOf = (w, player) => [...w.query(w.Pawn)].find((pawn) => w.owner(pawn) === player);
const json = (value) => new TextEncoder().encode(JSON.stringify(value));

/** A pawn that has been told to walk takes one step a tick. `secret` decides all that the rules hide from player 1. */
function pawns({ lockstep = false, secret = 1, ...settings } = {}) {
  const schema = defineSchema({
    players: { min: 1, max: 3 },
    maxEntities: 8,
    tickRate: 20,
    commands: { walk: {} },
    components: {
      Pawn: { x: moving(int(0, 1e6)), walks: int(0, 1), ...(!lockstep && ownerOnly({ ammo: int(0, 999) })) },
    },
    ...(lockstep
      ? { lockstep: { delayMs: 150 }, player: { orders: int(0, 1e6) } }
      : {
          rewindMs: 250,
          input: { speed: int(0, 2), fire: press() },
          match: serverOnly({ deck: int(0, 999) }),
          player: {
            orders: int(0, 1e6),
            shots: int(0, 1e6),
            rewound: int(0, 1e6),
            ...ownerOnly({ hand: int(0, 999) }),
          },
          events: { whisper: { word: int(0, 999) }, footstep: { word: int(0, 999) } },
        }),
    ...settings,
  });
  function obey(w) {
    for (const { player } of w.commands) {
      w.player.orders[player]++;
      w.Pawn.walks[pawnOf(w, player)] = 1;
    }
    for (const pawn of w.query(w.Pawn)) w.Pawn.x[pawn] += w.Pawn.walks[pawn];
  }
  function act(w) {
    for (const player of w.players()) {
      const { speed, fire } = w.input(player);
      w.Pawn.x[pawnOf(w, player)] += speed;
      w.player.shots[player] += fire;
      const target = pawnOf(w, 2);
      if (!fire || !target) continue;
      w.player.rewound[player] = Math.max(w.player.rewound[player], w.Pawn.x[target] - w.seenBy(player).Pawn.x[target]);
    }
  }
  function hide(w) {
    const word = (w.tick * secret) % 1000;
    w.match.deck = word;
    for (const player of w.players().filter((other) => other > 1))
      w.player.hand[player] = w.Pawn.ammo[pawnOf(w, player)] = word;
    const lurker = pawnOf(w, 3);
    if (!lurker) return;
    w.Pawn.x[lurker] = word;
    w.emit.whisper({ word }, { to: 2 });
    w.emit.footstep({ word }, { at: lurker });
  }
  const interest = (w, _, see) => [...w.query(w.Pawn)].forEach((pawn) => w.owner(pawn) !== 3 && see(pawn));
  const join = (w, player) => void w.spawn({ Pawn: {} }, player);
  return defineGame(schema, lockstep ? { join, systems: [obey] } : { join, systems: [obey, act, hide], interest });
}

function playing(game) {
  const room = new TestRoom(game, { link: LINK });
  const [cheat, honest] = [room.join(), room.join()];
  room.run(2000);
  return { room, w: room.world, cheat, honest };
}

/** From now on the client sends only what the test makes it. */
function takeOver(cheat) {
  cheat.sync.advance = () => false;
  Object.defineProperty(cheat, 'nextWakeMs', { value: Infinity, configurable: true });
}

/** Sends this many packets a tick for that long, each with an input for every tick that `ticksOf` names. */
function sendInputs({ room, cheat }, { packets = 1, ticksOf, speed = 2, lag = 0 }, ticks) {
  const { channel } = cheat.connection;
  takeOver(cheat);
  channel.body.write = (writer) => {
    const named = ticksOf(room.world.tick);
    writer.write(0, 5);
    writer.writeGolomb(named.length);
    writer.write(named.at(-1), 16);
    for (const tick of named) {
      writer.writeGolomb(named.at(-1) - tick, 2);
      // A changed speed, a press, and a changed lag.
      for (const [value, bits] of [
        [1, 1],
        [speed, 2],
        [1, 1],
        [1, 1],
        [lag, 7],
      ])
        writer.write(value, bits);
    }
  };
  for (let tick = 0; tick < ticks; tick++) {
    for (let count = 0; count < packets; count++) cheat.transmit(channel.write(room.nowMs));
    room.run(50);
  }
}

const range = (first, length) => Array.from({ length }, (_, index) => first + index);

describe('moving faster', () => {
  it.each([
    ['many packets', { packets: 8, ticksOf: (tick) => [tick + 3] }],
    ['a clock that runs fast', { ticksOf: (tick) => range(2 * tick - 36, 4) }],
    ['inputs for ticks gone by', { packets: 4, ticksOf: (tick) => range(tick - 30, 34) }],
  ])('%s gain no more than one input a tick', (_, cheating) => {
    const match = playing(pawns());
    const { w } = match;
    const startTick = w.tick;
    sendInputs(match, cheating, 40);
    expect(w.Pawn.x[pawnOf(w, 1)]).toBeGreaterThan(40);
    expect(w.Pawn.x[pawnOf(w, 1)]).toBeLessThanOrEqual(2 * (w.tick - startTick));
    expect(w.player.shots[1]).toBeLessThanOrEqual(w.tick - startTick);
  });

  it('a value beyond its field is dropped', () => {
    const match = playing(pawns());
    sendInputs(match, { speed: 3, ticksOf: (tick) => [tick + 3] }, 20);
    expect(match.w.Pawn.x[pawnOf(match.w, 1)]).toBe(0);
    expect(match.room.counters.dropped.value).toBeGreaterThan(15);
  });

  it("in lockstep, a change to the cheat's own world reaches no other, and is undone", () => {
    const { room, w, cheat, honest } = playing(pawns({ lockstep: true }));
    const { state } = cheat.sync.replica.stepper;
    state.codes[0][pawnOf(w, 1)] = state.values[0][pawnOf(w, 1)] = 5000;
    room.runUntil(() => cheat.stats.corrections === 1, 15_000);
    const places = (client) => client.state().entities.map(({ components }) => components.Pawn.x);
    expect([w.Pawn.x[pawnOf(w, 1)], places(cheat), places(honest)]).toEqual([0, [0, 0], [0, 0]]);
  });
});

describe.each([
  ['snapshots', false],
  ['lockstep', true],
])('with %s', (_, lockstep) => {
  const order = ({ connection: { channel } }) =>
    lockstep
      ? channel.body.sender.send(encodeOrder({ seenTick: 0, dueTick: 0, body: WALK }), 32)
      : channel.send(1, WALK);

  it("a cheat cannot act for another seat: not under its connection's id, nor from its address", () => {
    const { room, w, cheat, honest } = playing(pawns({ lockstep }));
    const { credentials } = cheat.connection.sealer;
    cheat.connection.sealer.credentials = {
      ...credentials,
      connectionId: honest.connection.sealer.credentials.connectionId,
    };
    cheat.connection.sealer.nextCounter += 20;
    cheat.transmit = (datagram) => room.instance.receive(datagram.slice(), honest.address, room.nowMs);
    order(cheat);
    room.run(300);
    expect(room.counters.dropped.tag).toBeGreaterThan(3);
    expect([w.player.orders[1], w.player.orders[2]]).toEqual([0, 0]);

    cheat.connection.sealer.credentials = credentials;
    room.run(800);
    expect([w.player.orders[1], w.player.orders[2]]).toEqual([1, 0]);

    const heard = [];
    honest.on('chat', (line) => heard.push(line));
    cheat.connection.channel.send(
      CONTROL_MESSAGE,
      json({ type: 'chat', text: 'I resign', player: 2, name: 'Player 2' }),
    );
    cheat.connection.channel.send(CONTROL_MESSAGE, json({ type: 'disconnect', id: honest.member.id, player: 2 }));
    room.run(1000);
    expect([heard, w.players().filter(w.connected), honest.status]).toEqual([
      [{ player: 1, name: 'Player 1', text: 'I resign' }],
      [2],
      'connected',
    ]);
  });

  it('a spectator cannot act, nor can a kicked player in the seat that was theirs', () => {
    const { room, w, cheat } = playing(pawns({ lockstep }));
    const spectator = room.join({ spectator: true });
    room.run(1000);
    cheat.receive = cheat.rejoin = () => {};
    room.kick(cheat);
    room.join();
    room.runUntil(() => w.connected(1) && room.clients[3].status === 'connected');
    order(cheat);
    order(spectator);
    room.run(1000);
    expect([1, 2, 3].map((player) => w.player.orders[player])).toEqual([0, 0, 0]);
  });

  it("a cheat cannot end the match with the room's own messages, a flood of orders, or acks that lie", () => {
    const { room, w, cheat, honest } = playing(pawns({ lockstep }));
    const { channel, sealer } = cheat.connection;
    for (const type of ['goodbye', 'moved', 'phase']) channel.send(CONTROL_MESSAGE, json({ type, phase: 'ended' }));
    for (let count = 0; count < 5000; count++) order(cheat);
    room.run(3000);
    for (let ack = 0; ack < 65_536; ack += 257) {
      const writer = new BitWriter();
      writer.write(ack, 24);
      cheat.transmit(sealer.seal(PacketType.data, writer.bytes()));
    }
    honest.command('walk');
    room.run(1000);
    expect(w.player.orders[1]).toBeGreaterThan(100);
    expect([room.end, honest.status, w.player.orders[2]]).toEqual([undefined, 'connected', 1]);
    expect(w.tick - honest.state().tick).toBeLessThan(5);
  });

  it("a cheat's chat cannot clog the others' thin links", () => {
    const { room, cheat, honest } = playing(pawns({ lockstep, ...(!lockstep && { bytesPerSecond: 2000 }) }));
    // JSON spends six bytes on each of these.
    const longest = encodeControl({ type: 'chat', text: '\ud800'.repeat(300) });
    takeOver(cheat);
    cheat.connection.channel.body = undefined;
    for (let second = 0; second < 30; second++) {
      cheat.connection.channel.send(CONTROL_MESSAGE, longest);
      for (let count = 0; count < 3; count++) cheat.transmit(cheat.connection.channel.write(room.nowMs));
      room.run(1000);
    }
    expect(room.counters.dropped.flood).toBeGreaterThan(20);
    room.close();
    room.run(6000);
    expect(honest.closeReason).toBe('closed');
  });
});

describe('rewinding further', () => {
  it.each([
    ['the longest lag', { lag: 80, ticksOf: (tick) => [tick + 3] }, 5],
    ['a longer lag', { lag: 127, ticksOf: (tick) => [tick + 3] }, 0],
    ['a shot dated a second back', { lag: 80, ticksOf: (tick) => [tick - 20] }, 5],
  ])('%s sees no more than 250 ms into the past', (_, cheating, ticksBack) => {
    const match = playing(pawns());
    match.honest.command('walk');
    takeOver(match.cheat);
    match.room.run(2000);
    sendInputs(match, cheating, 20);
    expect(match.w.player.rewound[1]).toBe(ticksBack);
  });

  it('in lockstep, an order dated in the past takes effect after it arrives', () => {
    const { room, w, cheat } = playing(pawns({ lockstep: true }));
    const sentTick = w.tick;
    cheat.connection.channel.body.sender.send(encodeOrder({ seenTick: 1, dueTick: 2, body: WALK }), 32);
    room.run(1000);
    expect(w.Pawn.x[pawnOf(w, 1)]).toBeGreaterThan(0);
    expect(w.Pawn.x[pawnOf(w, 1)]).toBeLessThanOrEqual(w.tick - sentTick);
  });
});

describe('seeing what the rules hide', () => {
  /** Every datagram that a seat is sent in a match with this secret. Its keys are the same each time. */
  function sentTo(player, secret, acks) {
    const room = new TestRoom(pawns({ secret }), { link: LINK });
    const client = [room.join(), room.join(), room.join()][player - 1];
    const datagrams = [];
    room.onSend = (datagram, to) => to.port === client.address.port && datagrams.push(datagram.slice());
    room.run(1000);
    if (!acks) Object.defineProperty(client.connection.channel, 'newestReceived', { get: () => 0, set() {} });
    room.run(2000);
    client.rejoin();
    room.run(1000);
    return datagrams;
  }

  it.each([true, false])('not one bit that a player is sent depends on it (acks: %s)', (acks) => {
    expect(sentTo(1, 7, acks)).toEqual(sentTo(1, 331, acks));
    expect(sentTo(2, 7, acks)).not.toEqual(sentTo(2, 331, acks));
  });

  it.each([
    ['between two slow ticks', () => {}],
    ['while a moved match waits', (room) => ((room.clients[0].link.loss = 1), room.move())],
  ])("the next to take a seat is not sent its last occupant's secrets %s", (_, interrupt) => {
    const { room, w, honest } = playing(pawns({ tickRate: 1 }));
    const { tick } = w;
    room.runUntil(() => w.tick > tick);
    room.kick(honest);
    interrupt(room);
    const next = room.join();
    const seen = [];
    next.on('snapshot', (at) => at <= tick + 1 && seen.push(next.state()));
    room.runUntil(() => next.status === 'connected');
    expect(room.world.tick).toBe(tick + 1);
    room.run(4000);
    expect(seen).toEqual([]);
    expect(next.state().players.at(-1).hand).toBeGreaterThan(0);
  });

  it("a seat's next occupant cannot tell from a moving field what it was, if the rules give them the leaver's entity", () => {
    const schema = defineSchema({
      tickRate: 1,
      players: { min: 1, max: 2 },
      maxEntities: 1,
      components: { Tank: ownerOnly({ fuel: moving(int(0, 999)) }) },
    });
    function sentToNext(secret) {
      let joins = 0;
      const game = defineGame(schema, {
        join(w, player) {
          if (++joins === 2) w.spawn({ Tank: { fuel: secret } }, player);
          if (joins < 3) return;
          for (const tank of w.query(w.Tank)) {
            w.setOwner(tank, player);
            w.Tank.fuel[tank] = 500;
          }
        },
        leave() {},
        systems: [],
      });
      const room = new TestRoom(game);
      const [, leaver] = [room.join(), room.join()];
      room.runUntil(() => room.world.tick === 3);
      room.kick(leaver);
      const next = room.join();
      const datagrams = [];
      room.onSend = (datagram, to) => to.port === next.address.port && datagrams.push(datagram.slice());
      room.run(3000);
      expect(next.state().entities).toMatchObject([{ components: { Tank: { fuel: 500 } } }]);
      return datagrams;
    }
    expect(sentToNext(7)).toEqual(sentToNext(331));
  });

  it('a client that lets its socket back up does not go on hearing what has left its view', () => {
    const { schema, rules } = pawns();
    const interest = (w, _, see) => w.tick < 70 && [...w.query(w.Pawn)].forEach((pawn) => see(pawn));
    const { room, w, cheat } = playing(defineGame(schema, { ...rules, interest }));
    const footsteps = [];
    cheat.on('event', (_, { word }) => footsteps.push(word));
    room.join();
    room.runUntil(() => w.tick === 65);
    cheat.backlogBytes = 2000;
    room.runUntil(() => w.tick === 85);
    cheat.backlogBytes = 0;
    room.run(1000);
    expect(footsteps.at(-1)).toBe(70);
  });

  it('a lockstep game, whose clients have the whole world, cannot claim to hide anything', () => {
    expect(() => pawns({ lockstep: true, match: serverOnly({ deck: int(0, 9) }) })).toThrow('cannot be hidden');
    const { schema, rules } = pawns({ lockstep: true });
    expect(() => defineGame(schema, { ...rules, interest() {} })).toThrow('cannot be used in lockstep');
  });
});

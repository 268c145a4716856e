import { defineGame } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { verifyReplay } from '#core/record';
import { cipher } from '#core/sodium';
import { BitWriter, PacketType, Sealer, sealHello, sealResponse } from '#core/wire';
import coins from '../../../../examples/coins/rules.js';

const STRANGER = { address: 'elsewhere', port: 60_000 };
const runnerOf = ({ world: w }, player) => [...w.query(w.Runner)].find((runner) => w.owner(runner) === player);

function playing(count = 2, game = coins, settings = {}) {
  const room = new TestRoom(game, { link: { latencyMs: 20 }, ...settings });
  const clients = Array.from({ length: count }, () => room.join());
  room.run(1000);
  return { room, clients };
}

function listen(client, ...names) {
  const heard = [];
  for (const name of names) client.on(name, (...values) => heard.push([name, ...values]));
  return heard;
}

/** Copies of what the client sends from now on. */
function tap(client) {
  const datagrams = [];
  const send = client.up.send.bind(client.up);
  client.up.send = (packet, nowMs) => send(packet, nowMs, datagrams.push(packet.datagram));
  return datagrams;
}

describe('a match', () => {
  it('waits for its least number of players, and for a held start', () => {
    const room = new TestRoom(defineGame({ ...coins.schema, players: { min: 2, max: 8 } }, coins.rules), {
      holdStart: true,
    });
    const [first] = [room.join(), room.join({ spectator: true })];
    room.start();
    room.run(10_000);
    expect([first.status, first.phase, room.world.tick]).toEqual(['connected', 'waiting', 0]);
    room.join();
    room.runUntil(() => first.phase === 'playing', 200);
    expect(room.world.players()).toEqual([1, 2]);
  });

  it('ends with one result for everyone, and a replay that verifies', () => {
    const { room, clients } = playing(2, coins, { link: { latencyMs: 30, loss: 0.1 } });
    clients[0].setInput({ dx: 1, dy: -1 });
    room.runUntil(() => room.instance.done, 100_000);
    expect(room.end).toMatchObject({
      reason: 'finished',
      tick: 5400,
      result: { players: [{ name: 'Player 1' }, { name: 'Player 2' }] },
    });
    for (const client of clients)
      expect([client.closeReason, client.result, client.state().tick]).toEqual(['finished', room.end.result, 5400]);
    expect(verifyReplay(room.replay(), () => coins)).toMatchObject({ ok: true });
  });

  it('tells of its end only once that is stored, and else leaves its clients to ask the lobby', () => {
    const { room, clients } = playing(1);
    room.instance.endStored = () => {};
    room.close();
    room.run(5000);
    expect([clients[0].closeReason, room.instance.done]).toEqual(['lost', true]);
  });

  it.each([
    ['a system', { systems: [(w) => w.tick === 90 && w.missing.field] }],
    ['interest', { interest: (w) => w.tick === 90 && w.missing.field }],
  ])('ends as crashed when %s throws', (_, rules) => {
    const { room, clients } = playing(2, defineGame(coins.schema, { ...coins.rules, ...rules }));
    expect(() => room.run(5000)).toThrow(/The match crashed.*reading 'field'/);
    room.runUntil(() => room.instance.done);
    expect(room.end).toMatchObject({ reason: 'crashed', tick: 90, error: expect.stringContaining("reading 'field'") });
    expect(clients.map(({ closeReason }) => closeReason)).toEqual(['crashed', 'crashed']);
  });

  it('keeps its rate when every wake-up is late, and catches up only so far after a stall', () => {
    const { room } = playing(1);
    const { instance, counters } = room;
    room.kick(room.clients[0]);
    const [startMs, startTick] = [room.nowMs, counters.tick];
    while (instance.nextWakeMs < startMs + 60_000) instance.advance(instance.nextWakeMs + 8);
    expect(Math.abs(counters.tick - startTick - 3600)).toBeLessThanOrEqual(2);

    const { tick } = counters;
    instance.advance(instance.nextWakeMs + 1000);
    expect([counters.tick - tick, counters.skippedTicks]).toEqual([15, 46]);
  });

  it('runs three steps at 200 Hz after a delay of 15 ms, and sends at its own rate', () => {
    const { room } = playing(1, defineGame({ ...coins.schema, tickRate: 200, sendRate: 50 }, coins.rules));
    const { instance, counters } = room;
    const wakeMs = instance.nextWakeMs;
    instance.advance(wakeMs);
    const { tick, sentPackets } = counters;
    instance.advance(wakeMs + 15);
    expect([counters.tick - tick, counters.sentPackets - sentPackets]).toEqual([3, 0]);
  });

  it('moves without losing a tick, and tells of a reset only after a restore', () => {
    const { room, clients } = playing();
    const heard = listen(clients[0], 'reset', 'join', 'leave', 'closed');
    const { tick } = room.world;
    room.move();
    expect(room.world.tick).toBe(tick);
    room.runUntil(() => room.world.tick > tick, 300);
    room.run(500);
    expect(heard).toEqual([]);

    const save = room.save();
    room.run(900);
    room.restore(save);
    room.runUntil(() => room.world.tick > save.tick + 30, 3000);
    expect(heard).toEqual([['reset', save.tick]]);
    expect(clients[0].state().entities.length).toBe(room.counters.entities);
    expect(verifyReplay(room.replay(), () => coins)).toMatchObject({ ok: true });
  });

  it('resumes without a player who does not come back', () => {
    const { room, clients } = playing();
    clients[1].link.loss = 1;
    room.move();
    room.run(1000);
    expect(clients[0].phase).toBe('resuming');
    room.run(1500);
    expect([clients[0].phase, room.world.connected(2), room.world.players()]).toEqual(['playing', false, [1, 2]]);
  });
});

describe('members', () => {
  it('are told who comes, drops, returns and goes', () => {
    const { room, clients } = playing(1);
    const heard = listen(clients[0], 'join', 'leave');
    const friend = room.join({ name: '友達' });
    room.run(500);
    const runner = runnerOf(room, 2);
    friend.link.loss = 1;
    room.run(6000);
    expect(clients[0].roster()[1]).toMatchObject({ name: '友達', connected: false });
    expect([friend.status, room.world.connected(2)]).toEqual(['reconnecting', false]);
    friend.link.loss = 0;
    room.run(3000);
    expect([friend.status, room.world.connected(2), runnerOf(room, 2)]).toEqual(['connected', true, runner]);
    friend.leave();
    room.run(500);
    expect([friend.closeReason, runnerOf(room, 2)]).toEqual(['left', undefined]);
    expect(heard).toEqual([
      ['join', 2],
      ['leave', 2, 'left'],
    ]);
  });

  it("start afresh in a seat that was another's a moment ago", () => {
    const { room, clients } = playing(2, coins, { link: {} });
    room.world.player.score[2] = 7;
    room.kick(clients[1]);
    const next = room.join({ name: 'Next' });
    room.run(500);
    expect(clients[1].closeReason).toBe('kicked');
    expect(next.state().players[1]).toEqual({ player: 2, name: 'Next', score: 0 });
  });

  it('chat as typed, within a limit that they are told of', () => {
    const { room, clients } = playing();
    const heard = listen(clients[1], 'chat');
    const refusals = listen(clients[0], 'refused');
    for (let line = 0; line < 10; line++) clients[0].chat(' <b>héllo</b>\u001b ');
    room.run(500);
    expect(heard).toEqual(Array(8).fill(['chat', { player: 1, name: 'Player 1', text: '<b>héllo</b>' }]));
    expect(refusals).toHaveLength(2);
  });

  it('are turned away with another schema', () => {
    const { room, clients } = playing(1);
    Object.assign(clients[0], { layout: { ...room.simulation.layout, hash: 1 } });
    clients[0].rejoin();
    room.run(500);
    expect(clients[0].closeReason).toBe('incompatible');
  });
});

describe('connections', () => {
  it('play goes on from a new address, and an old packet from a third moves nothing', () => {
    const { room, clients } = playing();
    const [client] = clients;
    const old = tap(client);
    const heard = listen(client, 'status');
    room.run(100);
    client.changeAddress();
    const { tick } = client.state();
    room.runUntil(() => client.state().tick > tick + 10, 1000);

    const reached = new Set();
    room.onSend = (_, to) => reached.add(to.port);
    for (const datagram of old.slice(0, 3)) room.instance.receive(datagram, STRANGER, room.nowMs);
    room.run(2000);
    expect([...reached].sort()).toEqual(clients.map(({ address }) => address.port).sort());
    expect([room.counters.dropped.counter, heard]).toEqual([3, []]);
  });

  it('a rejoin beside a half-open socket keeps the seat, and that socket closing changes nothing', () => {
    const { room, clients } = playing();
    const heard = listen(clients[1], 'leave', 'despawn');
    const [oldAddress, runner] = [clients[0].address, runnerOf(room, 1)];
    clients[0].rejoin();
    room.runUntil(() => clients[0].status === 'connected');
    room.instance.peerClosed(oldAddress);
    room.run(200);
    expect([clients[0].status, room.world.connected(1), runnerOf(room, 1), heard]).toEqual([
      'connected',
      true,
      runner,
      [],
    ]);
  });

  it('a client whose timers never fire stays connected and current', () => {
    const { room, clients } = playing(
      1,
      defineGame(coins.schema, { ...coins.rules, systems: coins.rules.systems.slice(0, 3) }),
    );
    Object.defineProperty(clients[0], 'nextWakeMs', { value: Infinity });
    const heard = listen(clients[0], 'status');
    room.run(300_000);
    expect(heard).toEqual([]);
    expect(room.world.tick - clients[0].scene().tick).toBeLessThan(6);
  });

  it('skips packets for a socket that is backed up, and no one else', () => {
    const { room, clients } = playing();
    clients[0].backlogBytes = 1001;
    room.run(100);
    const before = clients.map(({ stats }) => stats.packetsIn);
    room.run(1000);
    expect(clients.map(({ stats }, index) => stats.packetsIn - before[index])).toEqual([0, 60]);
  });

  it('sends an unproven address no more than it sent, and spends a ticket once', () => {
    const { room, clients } = playing(1);
    const credentials = room.ticketFor(clients[0].member);
    const sealer = new Sealer('client', credentials, cipher);
    const answers = [];
    room.onSend = (datagram, to) => to.port === STRANGER.port && answers.push(datagram.slice());
    const hello = sealHello(sealer).slice();
    room.instance.receive(hello, STRANGER, room.nowMs);
    const token = sealer.open(answers[0]).read(32);
    room.instance.receive(sealResponse(sealer, token + 1, room.simulation.layout.hash).slice(), STRANGER, room.nowMs);
    const elsewhere = { ...STRANGER, address: 'a third place' };
    room.instance.receive(sealResponse(sealer, token, room.simulation.layout.hash).slice(), elsewhere, room.nowMs);
    room.run(1000);
    expect(answers).toHaveLength(1);
    expect(answers[0].length).toBeLessThanOrEqual(hello.length);

    room.instance.receive(sealHello(clients[0].connection.sealer).slice(), STRANGER, room.nowMs);
    expect(answers).toHaveLength(1);
  });

  it('ignores the packets of an earlier room', () => {
    const earlier = playing(1, coins, { seed: 1 });
    const datagrams = tap(earlier.clients[0]);
    earlier.room.run(2000);
    const { room } = playing(1, coins, { seed: 2 });
    room.onSend = (_, to) => expect(to).not.toEqual(STRANGER);
    for (const datagram of datagrams) room.instance.receive(datagram, STRANGER, room.nowMs);
    const { tag, counter } = room.counters.dropped;
    expect(tag + counter).toBe(datagrams.length);
  });

  it('drops and counts each kind of bad packet, and plays on', () => {
    const { room, clients } = playing();
    const { sealer } = clients[0].connection;
    const give = (datagram) => room.instance.receive(datagram, clients[0].address, room.nowMs);
    const outOfRange = new BitWriter();
    // An ack, no segments, a body: no loss, and one input whose `dx` has the code 3.
    for (const [value, bits] of [
      [0, 18],
      [1, 1],
      [0, 5],
      [2, 3],
      [room.world.tick + 9, 16],
      [1, 3],
      [7, 3],
      [0, 8],
    ])
      outOfRange.write(value, bits);
    const sound = sealer.seal(PacketType.data, outOfRange.bytes()).slice();

    give(sound.subarray(0, 10));
    give(new Uint8Array(1201));
    give(sound.with(0, 9));
    give(sound.with(1, sound[1] ^ 128));
    give(sound.with(9, sound[9] ^ 1));
    give(sound);
    give(sound);
    expect(room.counters.dropped).toEqual({ size: 2, type: 1, connection: 1, tag: 1, value: 1, counter: 1, flood: 0 });
    for (let count = 0; count < 1000; count++) give(sealHello(sealer).slice());
    expect(room.counters.dropped.flood).toBeGreaterThan(700);

    room.run(1000);
    expect(clients.map(({ status }) => status)).toEqual(['connected', 'connected']);
  });
});

// A real room and a real session on the simulated clock, with a stand-in for each of the two sockets.
import { defineGame, defineSchema, int, press } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { SimulatedLink } from '#core/session';
import { seededRandom } from '#core/sim';
import { Changeover } from '../src/changeover.js';

const RTT_MS = 100;
const count = int(0, 100_000);

function gameAt(sendRate: number) {
  const schema = defineSchema({
    players: { min: 1, max: 1 },
    maxEntities: 0,
    sendRate,
    input: { fire: press() },
    player: { presses: count, commands: count },
    commands: { add: {} },
    events: { beat: { n: count } },
  });
  function tally(w) {
    w.player.presses[1] += w.input(1).fire;
    for (const { player } of w.commands) w.player.commands[player] += 1;
    if (w.tick % 10 === 0) w.emit.beat({ n: w.tick / 10 });
  }
  return defineGame(schema, { systems: [tally] });
}

function play({ seed = 1, loss = 0, sendRate = 60, hasGateway = true } = {}) {
  const room = new TestRoom(gameAt(sendRate), { seed });
  const client = room.join({ link: { loss: 1 } });
  const network = { udpUp: true, udpDown: true, address: 1 };
  const sockets = [];
  const seen = { presses: 0, commands: 0, beats: [], statuses: [], closed: [], longestGapMs: 0, snapshotMs: 0 };

  function open(kind: 'relay' | 'channel', roundTrips: number, listener) {
    const link = { latencyMs: RTT_MS / 2, loss: kind === 'channel' ? loss : 0, seed: seed + sockets.length };
    const socket = {
      kind,
      listener,
      peer: { address: kind, port: 1000 + sockets.length },
      address: network.address,
      createdMs: room.nowMs,
      readyMs: room.nowMs + roundTrips * RTT_MS,
      state: 'opening',
      up: new SimulatedLink(link, 'up'),
      down: new SimulatedLink(link, 'down'),
      send: (datagram) => socket.state === 'open' && socket.up.send(datagram.slice(), room.nowMs),
      close: () => (socket.state = 'closed'),
    };
    sockets.push(socket);
    return socket;
  }
  const changeover = new Changeover(
    {
      nowMs: () => room.nowMs,
      random: seededRandom(seed),
      rttMs: () => client.stats.rttMs,
      changed() {},
      openRelay: (listener) => open('relay', 2, listener),
      openChannel: (listener) => (hasGateway ? open('channel', 7, listener) : undefined),
    },
    { ready() {}, datagram: (datagram) => client.receive(datagram), closed: (cause) => seen.closed.push(cause) },
  );
  client.transmit = (datagram) => changeover.send(datagram);
  room.onSend = (datagram, to) =>
    sockets.find(({ peer }) => peer.port === to.port)?.down.send(datagram.slice(), room.nowMs);
  client.on('status', (status) => seen.statuses.push(status));
  client.on('event', (_, { n }) => seen.beats.push(n));
  client.on('snapshot', () => {
    if (seen.snapshotMs) seen.longestGapMs = Math.max(seen.longestGapMs, room.nowMs - seen.snapshotMs);
    seen.snapshotMs = room.nowMs;
  });

  function carry(socket) {
    const works = (udp: boolean) => socket.address === network.address && (socket.kind === 'relay' || udp);
    if (socket.state === 'opening' && room.nowMs >= socket.readyMs && works(network.udpUp && network.udpDown)) {
      socket.state = 'open';
      socket.listener.ready();
    }
    for (let datagram; (datagram = socket.up.take(room.nowMs));) {
      if (works(network.udpUp)) room.instance.receive(datagram, socket.peer, room.nowMs);
    }
    for (let datagram; (datagram = socket.down.take(room.nowMs));) {
      if (socket.state === 'open' && works(network.udpDown)) socket.listener.datagram(datagram);
    }
  }

  /** Presses and gives a command twice a second, if `busy`. */
  function run(ms: number, busy = true) {
    for (let left = ms; left > 0; left -= 2) {
      room.run(2);
      sockets.filter(({ state }) => state !== 'closed').forEach(carry);
      if (room.nowMs >= changeover.nextDueMs) changeover.advance();
      if (!busy || !seen.snapshotMs || left % 500 !== 0) continue;
      client.setInput({ fire: 1 });
      client.setInput({ fire: 0 });
      client.command('add', {});
      seen.presses++;
      seen.commands++;
    }
  }

  function expectNothingLostOrDoubled() {
    run(2000, false);
    const { presses, commands } = room.world.player;
    expect([presses[1], commands[1]]).toEqual([seen.presses, seen.commands]);
    expect(seen.beats).toEqual(seen.beats.map((_, index) => seen.beats[0] + index));
    expect(seen.statuses).toEqual(['connected']);
    expect(seen.closed).toEqual([]);
  }

  const ofKind = (kind: string) => sockets.filter((socket) => socket.kind === kind);
  function breakNewest(kind: string) {
    const socket = ofKind(kind).at(-1);
    socket.close();
    socket.listener.closed(`the ${kind} closed`);
  }
  return { changeover, network, seen, run, ofKind, breakNewest, expectNothingLostOrDoubled };
}

describe.each([1, 2, 3])('with seed %i', (seed) => {
  it('play starts on the WebSocket, and changes over with no gap', () => {
    const { changeover, seen, run, expectNothingLostOrDoubled } = play({ seed });
    run(800);
    expect([seen.statuses, changeover.onChannel]).toEqual([['connected'], false]);
    run(1000);
    expect(changeover.onChannel).toBe(true);
    expectNothingLostOrDoubled();
    expect(seen.longestGapMs).toBeLessThan(40);
  });

  it('loss alone is no reason to leave the channel', () => {
    const { changeover, run, ofKind, expectNothingLostOrDoubled } = play({ seed, loss: 0.1 });
    run(30_000);
    expect([changeover.onChannel, ofKind('channel').length, ofKind('relay').length]).toEqual([true, 1, 1]);
    expectNothingLostOrDoubled();
  });

  it.each([
    ['UDP is blocked', ({ network }) => (network.udpUp = network.udpDown = false), 400],
    ['only what comes down is blocked', ({ network }) => (network.udpDown = false), 400],
    ['the channel closes', ({ breakNewest }) => breakNewest('channel'), 300],
    ['the address changes', ({ network }) => network.address++, 1000],
  ])('when %s, play goes on over a WebSocket and later returns', (_, fault, mostMs) => {
    const match = play({ seed, loss: 0.05 });
    match.run(3000 + 102 * seed);
    fault(match);
    match.run(600);
    expect(match.changeover.onChannel).toBe(false);
    match.run(5000);
    match.network.udpUp = match.network.udpDown = true;
    match.run(15_000);
    expect(match.changeover.onChannel).toBe(true);
    match.expectNothingLostOrDoubled();
    expect(match.seen.longestGapMs).toBeLessThan(mostMs + RTT_MS);
  });
});

it('a short break in UDP costs no new channel', () => {
  const { changeover, network, run, ofKind, expectNothingLostOrDoubled } = play();
  run(3000);
  network.udpUp = network.udpDown = false;
  run(800);
  network.udpUp = network.udpDown = true;
  run(500);
  expect([changeover.onChannel, ofKind('channel').length]).toEqual([true, 1]);
  expectNothingLostOrDoubled();
});

it('a room that sends seldom is not taken for a silent one', () => {
  const { changeover, run } = play({ sendRate: 5 });
  run(4000);
  for (let check = 0; check < 100; check++, run(50)) expect(changeover.onChannel).toBe(true);
});

it('where UDP never works, tries grow rare and play is not touched', () => {
  const { network, seen, run, ofKind, expectNothingLostOrDoubled } = play();
  network.udpUp = false;
  run(120_000);
  const startsMs = ofKind('channel').map(({ createdMs }) => createdMs);
  expect(startsMs.length).toBeLessThanOrEqual(7);
  expect(startsMs.at(-1) - startsMs.at(-2)).toBeGreaterThan(1.5 * (startsMs[1] - startsMs[0]));
  expect(seen.longestGapMs).toBeLessThan(25);
  expectNothingLostOrDoubled();
});

it('a server without a gateway leaves nothing to wait for', () => {
  const { changeover, run } = play({ hasGateway: false });
  run(2000);
  expect(changeover.nextDueMs).toBe(Infinity);
});

it('play outlives its WebSocket, which is opened again; the loss of both ways is reported', () => {
  const { seen, network, run, ofKind, breakNewest, expectNothingLostOrDoubled } = play();
  run(3000);
  breakNewest('relay');
  run(4000);
  expect(ofKind('relay').map(({ state }) => state)).toEqual(['closed', 'open']);
  expectNothingLostOrDoubled();

  breakNewest('relay');
  network.udpDown = false;
  run(300);
  expect(seen.closed[0]).toBe('the data channel went silent');
});

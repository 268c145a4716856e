import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { buildGame } from '#server/builds';
import { cipher } from '#core/sodium';
import { PacketType, Sealer, sealHello } from '#core/wire';
import { scaled } from '../../../../test/support/scale.js';
import { MAX_UNSENT_SOCKET_BYTES, RELAY_POLLING } from '../src/limits.js';
import { canOpenBareSocket, openBareSocket } from '../src/bare-socket.js';
import { bindUdp, expectHeard, expectTicking, fault, startRig, tickLead } from './rig.js';

vi.mock('../src/bare-socket.js', { spy: true });

const droppedBy = (match) => Object.values(match.stats().dropped).reduce((sum, count) => sum + count);

describe.each(['a bare socket, where the system has them', 'node:dgram'])('UDP by %s', (kind) => {
  beforeEach(() => void (kind === 'node:dgram' && canOpenBareSocket.mockReturnValue(false)));
  afterEach(() => {
    expect(openBareSocket.mock.calls.length > 0).toBe(kind !== 'node:dgram' && process.platform === 'linux');
    vi.resetAllMocks();
  });

  it('tells apart more players than one call carries', async () => {
    const { match, admit } = await (await startRig()).start();
    const greetings = Array.from({ length: 100 }, async () => {
      const socket = await bindUdp();
      const sealer = new Sealer('client', admit().credentials, cipher);
      return { socket, sealer, hello: Buffer.from(sealHello(sealer)), answer: once(socket, 'message') };
    });
    const peers = await Promise.all(greetings);
    for (const { socket, hello } of peers) socket.send(hello, match.udpPort, '127.0.0.1');
    for (const { sealer, answer } of peers) expect(sealer.open((await answer)[0])).not.toBeTypeOf('string');
    await expect.poll(() => match.stats()).toMatchObject({ receivedPackets: 100, sentPackets: 100, unsentPackets: 0 });
  });

  it('ends a hung match that has datagrams waiting, and frees its port', async () => {
    const { play } = await startRig();
    const { match, outcome } = await play(fault('block', { at: 10 }));
    expect(await outcome).toMatchObject({ reason: 'hung' });
    await match.closed;
    await bindUdp(match.udpPort);
  });

  it("ignores an ended room's packets on the port that it had", async () => {
    const { start, play } = await startRig({ ports: 1 });
    const socket = await bindUdp();
    const ended = await start();
    const sealer = new Sealer('client', ended.admit().credentials, cipher);
    socket.send(Buffer.from(sealHello(sealer)), ended.match.udpPort, '127.0.0.1');
    await once(socket, 'message');
    ended.match.kill();

    const { match } = await play();
    expect(match.udpPort).toBe(ended.match.udpPort);
    let replies = 0;
    socket.on('message', () => replies++);
    for (let packet = 0; packet < 10; packet++) socket.send(Buffer.from(sealHello(sealer)), match.udpPort, '127.0.0.1');
    await expect.poll(() => droppedBy(match)).toBe(10);
    await expectTicking(match);
    expect(replies).toBe(0);
  });

  it('drops and counts malformed datagrams, from a stranger and with the keys of a seat', async () => {
    const { start, metric } = await startRig();
    const { match, join, admit } = await start();
    const player = await join();
    const sealer = new Sealer('client', admit().credentials, cipher);
    const forged = Buffer.from(sealHello(sealer));
    forged[forged.length - 1] ^= 1;
    const datagrams = {
      size: [Buffer.alloc(0), Buffer.alloc(3), Buffer.alloc(1201, 1), Buffer.alloc(9000, 1)],
      type: [Buffer.alloc(40, 0xee)],
      connection: [Buffer.alloc(40, PacketType.data)],
      tag: [forged],
    };
    const socket = await bindUdp();
    for (const [reason, some] of Object.entries(datagrams)) {
      for (const datagram of some) socket.send(datagram, match.udpPort, '127.0.0.1');
      await expect.poll(() => metric('roomkeep_packets_dropped_total', { reason })).toBe(some.length);
    }
    socket.send(Buffer.from(sealer.seal(PacketType.response, randomBytes(1))), match.udpPort, '127.0.0.1');
    await expect.poll(() => droppedBy(match)).toBe(8);
    await expectHeard(player, 4);
  });

  it('keeps its rate and hears its players under 20,000 junk datagrams a second, and answers none', async () => {
    const { match, join } = await (await startRig()).start();
    const player = await join();
    const before = await tickLead(match);
    const workerData = { port: match.udpPort, perSecond: 20_000, seconds: scaled(2, 30) };
    const flood = once(new Worker(new URL('flood.js', import.meta.url), { workerData, execArgv: [] }), 'message');

    await expect.poll(() => droppedBy(match)).toBeGreaterThan(2000);
    for (const push of [1, 2, 3]) await expectHeard(player, push);
    const [{ sent, replies }] = await flood;
    expect(replies).toBe(0);
    // What the kernel's buffer lost of the junk, it lost of the player's datagrams too.
    await expect.poll(() => droppedBy(match)).toBeGreaterThan(sent * 0.9);
    expect(Math.abs((await tickLead(match)) - before)).toBeLessThanOrEqual(2);
  });
});

describe('the relay', () => {
  it('drops and counts text, oversized and excess frames', async () => {
    const { match, join, openSocket } = await (await startRig()).start();
    const player = await join('ws');
    const socket = await openSocket();
    for (const frame of ['text', Buffer.alloc(1201), Buffer.alloc(0)]) socket.send(frame);
    await expect.poll(() => match.stats().dropped).toMatchObject({ type: 1, size: 2 });

    for (let frame = 0; frame < 2000; frame++) socket.send(Buffer.alloc(1000, 0xee));
    await expect.poll(() => droppedBy(match)).toBe(2003);
    expect(match.stats().dropped.flood).toBeGreaterThan(0);

    socket.send(Buffer.alloc(5000));
    await once(socket, 'close');
    expect(match.stats().dropped.size).toBe(3);
    await expectHeard(player, 5);
    expect(player.status).toBe('connected');
  });

  it('holds little for a socket that is not being read, and the other players notice nothing', async () => {
    const { start, relay } = await startRig();
    const { match, join } = await start({ options: { dots: 400 } });
    const [stuck, other] = [await join('ws'), await join('ws')];
    // Corked, it takes no more bytes, as when the kernel's buffers have filled: on loopback that takes minutes.
    const [socket] = relay.clients;
    socket._socket.cork();
    await expect.poll(() => socket.bufferedAmount).toBeGreaterThan(1000);

    const before = other.stats.packetsIn;
    await expect.poll(() => other.stats.packetsIn - before, { timeout: 120_000 }).toBeGreaterThan(scaled(90, 3600));
    expect(socket.bufferedAmount).toBeLessThan(MAX_UNSENT_SOCKET_BYTES / 4);
    expect([other.stats.loss, match.stats().unsentPackets]).toEqual([0, 0]);
    await expectHeard(other, 6);

    socket._socket.uncork();
    // After a minute it has been dropped, and this rig has no lobby to rejoin through.
    if (scaled(true, false)) await expectHeard(stuck, 7);
  });

  it('tells the room of a closed socket, and closes the rest with the match', async () => {
    const { start, relay } = await startRig();
    const { match, join, commands, openSocket } = await start();
    await join('ws');
    const [socket] = relay.clients;
    socket.terminate();
    await expect.poll(() => commands, { timeout: 4000 }).toContainEqual({ type: 'presence', tokenHashes: [] });

    const idle = await openSocket();
    match.kill();
    expect((await once(idle, 'close'))[0]).toBe(1001);
  });

  it('carries on as it changes between calls and polling', async () => {
    const { start } = await startRig();
    const game = await buildGame('test/games/fast-rate');
    const rooms = [];
    const players = [];
    while (rooms.length * game.layout.sendRate < RELAY_POLLING.fromSendsPerSecond) {
      rooms.push(await start({ game }));
      players.push(await rooms.at(-1).join('ws'));
    }
    await Promise.all(players.map((player) => expectHeard(player, 1)));
    for (const { match } of rooms.slice(1)) match.kill();
    await Promise.all(rooms.slice(1).map(({ match }) => match.closed));
    await expectHeard(players[0], 2);
  });
});

import { randomBytes } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { SimulatedLink } from '#core/session';
import { seededRandom } from '#core/sim';
import { cipher } from '#core/sodium';
import {
  Channel,
  decodeTicket,
  encodeTicket,
  MAX_EARLY_SEGMENTS,
  MAX_STREAM_BYTES,
  newCredentials,
  PacketType,
  refuseShape,
  Sealer,
} from '#core/wire';
import { portableCipher as browserCipher } from '#core/sodium/portable';

function sealers(clientCipher = cipher) {
  const credentials = newCredentials(randomBytes, 513);
  return { client: new Sealer('client', credentials, clientCipher), room: new Sealer('room', credentials, cipher) };
}

describe('sealing', () => {
  const seal = (sealer, ...bytes) => sealer.seal(PacketType.data, Uint8Array.from(bytes)).slice();

  it.each([
    ['libsodium', cipher],
    ["the browser's cipher", browserCipher],
  ])('carries a payload each way with %s', (_, clientCipher) => {
    const { client, room } = sealers(clientCipher);
    expect(room.open(seal(client, 42)).read(8)).toBe(42);
    expect(client.open(seal(room, 43)).read(8)).toBe(43);
  });

  it.each([cipher, browserCipher])('refuses a packet with any bit changed', (clientCipher) => {
    const { client, room } = sealers(clientCipher);
    const datagram = seal(room, 1, 2, 3);
    for (let bit = 0; bit < datagram.length * 8; bit++) {
      expect(client.open(datagram.with(bit >> 3, datagram[bit >> 3] ^ (1 << (bit & 7))))).toMatch(/tag|counter/);
    }
    expect(client.open(datagram).read(8)).toBe(1);
  });

  it('opens each packet once, in any order within its window', () => {
    const { client, room } = sealers();
    const datagrams = Array.from({ length: 100 }, () => seal(client, 0));
    expect(room.open(datagrams[99])).toBeTypeOf('object');
    expect(room.open(datagrams[50])).toBeTypeOf('object');
    expect([99, 50, 10].map((index) => room.open(datagrams[index]))).toEqual(['counter', 'counter', 'counter']);
  });

  it('refuses the wrong size or type before it needs a key', () => {
    const { client, room } = sealers();
    expect(refuseShape(seal(client, 0), 'client')).toBeUndefined();
    expect(refuseShape(new Uint8Array(21).fill(1), 'client')).toBe('size');
    expect(refuseShape(new Uint8Array(1201).fill(1), 'client')).toBe('size');
    expect(refuseShape(room.seal(PacketType.challenge, new Uint8Array(8)), 'client')).toBe('type');
  });

  it('reads a ticket back, and names a bad one', () => {
    const credentials = newCredentials((count) => Uint8Array.from(randomBytes(count)), 65_535);
    expect(decodeTicket(encodeTicket(credentials))).toEqual(credentials);
    expect(() => decodeTicket('nonsense')).toThrow('not a Roomkeep ticket');
    expect(() => decodeTicket('B' + encodeTicket(credentials).slice(1))).toThrow(
      'protocol 6, and this client speaks 2',
    );
  });
});

describe('the reliable channel', () => {
  const bodyOf = (packetBytes) => ({
    packetBytes,
    streamBytes: packetBytes,
    padded: true,
    write() {},
    read() {},
    onAck() {},
    message() {},
  });

  it.each([
    [1150, 30_000],
    [62, 300],
  ])('delivers every message once and in order, in packets of %i bytes, over a bad link', (packetBytes, largest) => {
    for (let seed = 1; seed <= 5; seed++) {
      const random = seededRandom(seed);
      const link = { latencyMs: 40, jitterMs: 60, loss: 0.25, duplicates: 0.1, seed };
      const { client, room } = sealers();
      const received = [];
      const ends = [
        { sealer: room, channel: new Channel(room, () => {}, 0), inbound: new SimulatedLink(link, 'up') },
        {
          sealer: client,
          channel: new Channel(client, (bytes) => received.push(Buffer.from(bytes)), 0),
          inbound: new SimulatedLink(link, 'down'),
        },
      ];
      ends[0].channel.body = bodyOf(packetBytes);
      const sent = Array.from({ length: 60 }, () => Buffer.alloc(Math.floor(random() ** 4 * largest), `${random()}`));
      const unsent = [...sent];

      for (let nowMs = 0; received.length < sent.length || ends[0].channel.unacknowledgedBytes > 0; nowMs += 16) {
        expect(nowMs).toBeLessThan(120_000);
        if (unsent.length > 0) ends[0].channel.send(0, unsent.shift());
        ends.forEach(({ sealer, channel, inbound }, index) => {
          for (let datagram; (datagram = inbound.take(nowMs));) {
            const payload = sealer.open(datagram);
            if (typeof payload !== 'string') channel.read(payload, nowMs);
          }
          const datagram = channel.write(nowMs).slice();
          if (index === 0) expect(datagram.length).toBe(packetBytes);
          ends[1 - index].inbound.send(datagram, nowMs);
        });
      }
      expect(Buffer.concat(received).equals(Buffer.concat(sent))).toBe(true);
      expect(received.map(({ length }) => length)).toEqual(sent.map(({ length }) => length));
    }
  });

  it('takes a packet for late after a newer one that could not be acknowledged', () => {
    const { client, room } = sealers();
    const [sender, receiver] = [new Channel(room, () => {}, 0), new Channel(client, () => {}, 0)];
    const lateness = [];
    sender.body = bodyOf(62);
    receiver.body = { ...bodyOf(62), read: (_, late) => lateness.push(late) };
    sender.send(0, new Uint8Array(16_000));
    // The first is lost, so that the others' segments must wait, and the last two find no room to.
    const [, ...datagrams] = Array.from({ length: MAX_EARLY_SEGMENTS + 3 }, () => sender.write(0).slice());
    datagrams.push(...datagrams.splice(-2).reverse());
    for (const datagram of datagrams) receiver.read(client.open(datagram), 0);
    expect(lateness.slice(-3)).toEqual([false, false, true]);
  });

  it('gives up on a peer that acknowledges nothing, rather than grow', () => {
    const channel = new Channel(sealers().room, () => {}, 0);
    while (!channel.overflowed) channel.send(0, new Uint8Array(1000));
    expect(channel.unacknowledgedBytes).toBeLessThanOrEqual(MAX_STREAM_BYTES.room);
  });
});

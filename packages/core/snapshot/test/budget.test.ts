import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import drift from '../../../../examples/drift/rules.js';

const JITTER = 1;
/** What DTLS, SCTP, UDP and IP add. */
const OVERHEAD_BYTES = 95;

/** A world that would fill every packet. */
function crowded(link) {
  const room = new TestRoom(drift, { options: { rocks: 600, motion: JITTER }, link });
  const client = room.join({ rules: false });
  const bytesPerPacket = (durationMs) => {
    const { bytesIn, packetsIn } = client.stats;
    room.run(durationMs);
    return (client.stats.bytesIn - bytesIn) / (client.stats.packetsIn - packetsIn);
  };
  room.run(2000);
  return { room, client, bytesPerPacket };
}

/** Puts a router before the client, which drops what would wait longer than `bufferMs`. Returns each packet's wait. */
function narrow({ down }, bitsPerSecond, bufferMs) {
  const send = down.send.bind(down);
  const waitsMs = [];
  let freeAtMs = 0;
  down.send = (datagram, nowMs) => {
    waitsMs.push(Math.max(0, freeAtMs - nowMs));
    if (waitsMs.at(-1) > bufferMs) return;
    freeAtMs = Math.max(freeAtMs, nowMs) + ((datagram.length + OVERHEAD_BYTES) * 8000) / bitsPerSecond;
    send(datagram, freeAtMs);
  };
  return waitsMs;
}

describe("a client's budget", () => {
  it.each([
    [2000, 0],
    [2000, 0.05],
    [200, 0],
  ])('fits a bottleneck of 256 kbit/s with no standing queue (a buffer of %i ms, loss %f)', (bufferMs, loss) => {
    const { room, client, bytesPerPacket } = crowded({ latencyMs: 50, loss });
    const waitsMs = narrow(client, 256_000, bufferMs);
    room.run(12_000);
    waitsMs.length = 0;
    // The link carries 438 bytes in each packet.
    expect(bytesPerPacket(30_000)).toBeGreaterThan(350);
    waitsMs.sort((a, b) => a - b);
    expect(waitsMs[waitsMs.length >> 1]).toBeLessThan(25);
    expect(waitsMs.at(-1)).toBeLessThan(150);
  });

  it('does not shrink for 5% of random loss and 30 ms of jitter', () => {
    expect(crowded({ latencyMs: 50, jitterMs: 30, loss: 0.05 }).bytesPerPacket(10_000)).toBeGreaterThan(1080);
  });

  it('is soon whole again on a longer route', () => {
    const { room, client, bytesPerPacket } = crowded({ latencyMs: 10 });
    client.link.latencyMs = 80;
    room.run(4000);
    expect(bytesPerPacket(2000)).toBeGreaterThan(1080);
  });
});

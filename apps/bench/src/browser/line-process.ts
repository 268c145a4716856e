// Carries IP packets between two TUN devices, with delay, loss and a bottleneck. So TCP and UDP are treated alike, and
// no kernel module is needed. It reads its settings as lines of JSON, and answers each with what it has seen since.
import { constants, openSync, readSync, writeSync } from 'node:fs';
import koffi from 'koffi';
import { seededRandom } from '#core/sim';
import { percentile } from '../report.js';
import type { LineReport, LineSettings } from './line.js';

const TUNSETIFF = 0x400454ca;
const IFF_TUN_NO_PI = 0x1001;
const POLLIN = 1;
const UDP = 17;
/** A bottleneck holds this much before it drops, as a home router with too large a buffer does. */
const MAX_QUEUE_MS = 2000;

const libc = koffi.load('libc.so.6');
const ioctl = libc.func('int ioctl(int, unsigned long, void *)');
const poll = libc.func('int poll(void *, unsigned long, int)');

function openTun(name: string): number {
  const device = openSync('/dev/net/tun', constants.O_RDWR | constants.O_NONBLOCK);
  const request = Buffer.alloc(40);
  request.write(name);
  request.writeUInt16LE(IFF_TUN_NO_PI, 16);
  if (ioctl(device, TUNSETIFF, request) !== 0)
    throw new Error(`Cannot make the device ${name}: errno ${koffi.errno()}`);
  return device;
}

const devices = process.argv.slice(2).map(openTun);
const directions = devices.map((from, side) => ({
  from,
  to: devices[1 - side],
  freeAtMs: 0,
  travelling: [] as { dueMs: number; packet: Buffer }[],
}));
const random = seededRandom(1);
const buffer = Buffer.alloc(65_536);
let settings: LineSettings = { rttMs: 0, loss: 0 };
let seen = { largestUdpBytes: 0, downBytes: 0, queueMs: [] as number[] };

function accept(direction: (typeof directions)[number], packet: Buffer, nowMs: number): void {
  // The kernel solicits IPv6 routers as soon as one device is up, before the other can be written to.
  if (packet[0] >> 4 !== 4) return;
  const { rttMs, loss, kilobitsPerSecond = Infinity } = settings;
  const queueMs = Math.max(0, direction.freeAtMs - nowMs);
  if (packet[9] === UDP) seen.largestUdpBytes = Math.max(seen.largestUdpBytes, packet.length);
  if (random() < loss || queueMs > MAX_QUEUE_MS) return;
  if (direction === directions[0]) {
    seen.downBytes += packet.length;
    seen.queueMs.push(queueMs);
  }
  direction.freeAtMs = nowMs + queueMs + (8 * packet.length) / kilobitsPerSecond;
  direction.travelling.push({ dueMs: direction.freeAtMs + rttMs / 2, packet });
}

const watched = new Int32Array([...devices, 0].flatMap((descriptor) => [descriptor, POLLIN]));
const isReady = (index: number): boolean => watched[2 * index + 1] >> 16 !== 0;
writeSync(1, 'ready\n');
for (;;) {
  const dueMs = Math.min(...directions.map(({ travelling }) => travelling[0]?.dueMs ?? Infinity));
  poll(watched, 3, dueMs === Infinity ? -1 : Math.max(0, Math.round(dueMs - performance.now())));
  const nowMs = performance.now();
  for (const [side, direction] of directions.entries()) {
    if (isReady(side)) accept(direction, Buffer.from(buffer.subarray(0, readSync(direction.from, buffer))), nowMs);
    while (direction.travelling[0]?.dueMs <= nowMs + 0.5) writeSync(direction.to, direction.travelling.shift()!.packet);
  }
  if (!isReady(2)) continue;
  const length = readSync(0, buffer);
  if (length === 0) break;
  settings = JSON.parse(buffer.toString('utf8', 0, length));
  const report: LineReport = { ...seen, queueMs: percentile(seen.queueMs, 0.99) };
  writeSync(1, `${JSON.stringify(report)}\n`);
  seen = { largestUdpBytes: 0, downBytes: 0, queueMs: [] };
}

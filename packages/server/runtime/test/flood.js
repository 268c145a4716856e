// Sends junk to one loopback port at a steady rate, then reports how much it sent and how many replies it drew.
import { randomBytes } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';

const { port, perSecond, seconds } = workerData;
const junk = Array.from({ length: 64 }, (_, index) => randomBytes(1 + index * 19));
const socket = createSocket('udp4');
let replies = 0;
let sent = 0;
socket.on('message', () => replies++);
await new Promise((resolve) => socket.connect(port, '127.0.0.1', resolve));

const startMs = performance.now();
while (sent < perSecond * seconds) {
  // After a stall of its own it catches up gently: a burst would test the kernel's buffer, and not the room.
  const due = Math.min(((performance.now() - startMs) / 1000) * perSecond, sent + perSecond / 250, perSecond * seconds);
  while (sent < due) socket.send(junk[sent++ % junk.length]);
  await sleep(1);
}
socket.close();
parentPort.postMessage({ sent, replies });

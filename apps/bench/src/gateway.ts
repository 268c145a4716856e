// What a gateway costs. This process stands in for the rooms, which send full packets, and for the browsers, which
// answer each with a small one through the gateway's own library.
import { execFileSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { cleanup, PeerConnection } from 'node-datachannel';
import { pino } from 'pino';
import { Registry } from 'prom-client';
import { MAX_DATAGRAM_BYTES } from '#core/wire';
import { Gateways } from '#server/gateway';
import type { Measurement } from './measure.js';
import { CORES, cpuSecondsOf, freePort, memoryMbOf } from './processes.js';

const HOST = '127.0.0.1';
const PEERS = 100;
const CHURN = { warmUp: 500, measured: 2000, atOnce: 20 };
const [WARM_UP_MS, MEASURE_MS] = [3000, 8000];
const [SNAPSHOT, INPUT] = [Buffer.alloc(MAX_DATAGRAM_BYTES), Buffer.alloc(40)];

const pin = (pid: number, core: number) => execFileSync('taskset', ['-a', '-p', '-c', `${core}`, `${pid}`]);

async function run(): Promise<Measurement> {
  const port = await freePort();
  const gateways = new Gateways({ limitAddresses: false, registry: new Registry(), log: pino({ enabled: false }) });
  await gateways.start({ ports: { first: port, last: port }, bind: HOST, publicHost: HOST, networkAddress: undefined });
  const [{ pid }] = gateways.listening();
  pin(pid, CORES.server);
  pin(process.pid, CORES.clients);

  const peerPorts = new Set<number>();
  let [inputs, seats] = [0, 0];
  const room = createSocket({ type: 'udp4', recvBufferSize: 2 ** 20 }, (_, from) => {
    if (!peerPorts.has(from.port)) room.send(SNAPSHOT, from.port, HOST);
    peerPorts.add(from.port);
    inputs++;
  });
  await once(room.bind(0, HOST), 'listening');

  /** Resolves, once a packet has gone each way, with the function that closes it. */
  async function connect(): Promise<() => void> {
    const connection = new PeerConnection('', { iceServers: [], bindAddress: HOST });
    const channel = connection.createDataChannel('', { negotiated: true, id: 0, unordered: true, maxRetransmits: 0 });
    let hasReceived = false;
    connection.onStateChange(() => {});
    channel.onClosed(() => {});
    channel.onMessage(() => (hasReceived = channel.isOpen() && channel.sendMessageBinary(INPUT)));
    const offer = { sdp: connection.localDescription()!.sdp, seatKey: `${++seats}`, addressKey: HOST };
    connection.setRemoteDescription(await gateways.answer(offer, { host: HOST, port: room.address().port }), 'answer');
    for (; !hasReceived; await sleep(5)) if (channel.isOpen()) channel.sendMessageBinary(INPUT);
    return () => (channel.close(), connection.close());
  }

  async function churn(connections: number): Promise<{ memoryMb: number; descriptors: number }> {
    const forget = setInterval(() => peerPorts.clear(), 50);
    for (let done = 0; done < connections; done += CHURN.atOnce) {
      await Promise.all(Array.from({ length: CHURN.atOnce }, async () => (await connect())()));
    }
    clearInterval(forget);
    await sleep(2000);
    peerPorts.clear();
    return { memoryMb: memoryMbOf(pid), descriptors: readdirSync(`/proc/${pid}/fd`).length };
  }

  const idleMb = memoryMbOf(pid);
  const closers = await Promise.all(Array.from({ length: PEERS }, connect));
  const ticker = setInterval(() => peerPorts.forEach((to) => room.send(SNAPSHOT, to, HOST)), 1000 / 60);
  await sleep(WARM_UP_MS);
  const before = { inputs, cpuSeconds: cpuSecondsOf(pid) };
  await sleep(MEASURE_MS);
  const packets = inputs - before.inputs;
  const packetMicroseconds = (1e6 * (cpuSecondsOf(pid) - before.cpuSeconds)) / packets;
  const peerMb = (memoryMbOf(pid) - idleMb) / PEERS;
  clearInterval(ticker);
  for (const close of closers) close();

  const [warm, after] = [await churn(CHURN.warmUp), await churn(CHURN.measured)];
  const perSecond = packets / PEERS / (MEASURE_MS / 1000);
  const flaws = [
    perSecond < 55 && `a peer had only ${perSecond.toFixed(1)} packets a second`,
    gateways.listening()[0]?.pid !== pid && 'the gateway crashed',
  ];
  await gateways.stop();
  room.close();
  cleanup();
  const growth = { churnMb: after.memoryMb - warm.memoryMb, churnDescriptors: after.descriptors - warm.descriptors };
  return {
    figures: { packetMicroseconds, memoryMb: idleMb, peerMb, ...growth },
    flaws: flaws.filter((flaw) => flaw !== false),
  };
}

console.log(JSON.stringify(await run()));

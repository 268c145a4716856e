import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createHmac, randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { seededRandom } from '#core/sim';
import { MAX_DATAGRAM_BYTES } from '#core/wire';
import { Chance } from '../../../../test/stress/chance.js';
import { fromRoot } from '../../../../test/support/server.js';
import { scaled } from '../../../../test/support/scale.js';
import {
  MAX_MISSED_REPORTS,
  MAX_OPENING_PEERS_PER_ADDRESS,
  MAX_PACKETS_PER_SECOND,
  PATH_MTU_BYTES,
  REPORT_INTERVAL_MS,
} from '../src/limits.js';
import {
  connectClient,
  echoRoom,
  gatewayPorts,
  LOOPBACK,
  newClient,
  offerOf,
  startGateways,
  udpSocket,
} from './support.js';

const endpoint = ({ host, port }) => ({ host, port });

describe('a peer', () => {
  it('reaches its own room, and hears nobody else', async () => {
    const { gateways, port } = await startGateways();
    const heard = { first: [] as number[], second: [] as number[] };
    const [first, second] = [await echoRoom(), await echoRoom()];
    first.on('message', (_, from) => heard.first.push(from.port));
    second.on('message', (_, from) => heard.second.push(from.port));
    const client = await connectClient(gateways, first);
    await client.echo();
    expect(client.connection.getSelectedCandidatePair()!.remote.port).toBe(port);

    second.send('intruder', heard.first[0], LOOPBACK);
    await client.echo();
    expect(new Set(client.received.map(String))).toEqual(new Set(['ping']));
    expect(heard.second).toEqual([]);
  });

  it.each([
    ['text', ({ channel }) => channel.sendMessage('hello')],
    ['a second channel', ({ connection }) => connection.createDataChannel('extra').onClosed(() => {})],
    [
      'a flood',
      async ({ channel }) => {
        for (let sent = 0; channel.isOpen() && sent < 20 * MAX_PACKETS_PER_SECOND; sent++) {
          channel.sendMessageBinary(Buffer.alloc(20));
          if (sent % 50 === 0) await sleep(1);
        }
      },
    ],
  ])('is closed for %s', async (_, misbehave) => {
    const { gateways, metric } = await startGateways();
    const client = await connectClient(gateways, await echoRoom());
    await client.echo();
    await Promise.allSettled([misbehave(client)]);
    await expect.poll(() => metric('peers_closed_total', 'junk')).toBe(1);
  });

  it('is sent nothing while it is silent, so that a client whose packets are blocked falls back', async () => {
    const { gateways, metric } = await startGateways();
    const room = await echoRoom();
    const client = await connectClient(gateways, room);
    const [[, from]] = await Promise.all([once(room, 'message'), client.echo()]);
    await expect
      .poll(() => (room.send('news', from.port, LOOPBACK), metric('packets_total', 'dropped')))
      .toBeGreaterThan(0);
    await client.echo();
  });

  it('expires if it never opens, or if its room ignores it', async () => {
    const { gateways, metric } = await startGateways();
    const silentRoom = await udpSocket();
    await gateways.answer(offerOf(newClient().offer), endpoint(silentRoom));
    await connectClient(gateways, silentRoom);
    await expect.poll(() => metric('peers_closed_total', 'room_silent')).toBe(1);
    await expect.poll(() => metric('peers_closed_total', 'never_opened')).toBe(1);
    expect(await metric('peers', 'opening')).toBe(0);
  });
});

it('answers each mutated offer that is let through, and goes on serving the peer that it had', async () => {
  const { gateways } = await startGateways();
  const room = await echoRoom();
  const client = await connectClient(gateways, room);
  const chance = new Chance(1);
  // Only these lines reach the gateway's process.
  const lines = client.offer.match(/(?<=^a=(mid|ice-ufrag|ice-pwd|fingerprint):).*/gm);
  for (let answered = 0; answered < scaled(10, 3000);) {
    const line = chance.pick(lines);
    const longer = line.repeat(chance.pick([1, 1, 11, 32, 64]));
    const sdp = client.offer.replace(`:${line}\r`, () => `:${Buffer.from(chance.mutate(Buffer.from(longer)))}\r`);
    const offer = () => gateways.answer(offerOf(sdp, { seatKey: 'one' }), endpoint(room)).catch((error) => error);
    let answer;
    // A gateway that is kept this busy refuses offers for a while.
    await expect.poll(async () => (answer = await offer()).code).not.toBe('no_capacity');
    if (answer.code === 'bad_request') continue;
    expect(`${answer}`, sdp).toContain('a=end-of-candidates');
    answered++;
    await client.echo();
  }
});

describe('limits', () => {
  it("a seat's third peer closes its oldest", async () => {
    const { gateways, metric } = await startGateways();
    const room = await echoRoom();
    const clients = [];
    for (let count = 0; count < 3; count++) {
      clients.push(await connectClient(gateways, room, { seatKey: 'mine' }));
      await clients[count].echo();
    }
    await expect.poll(() => clients.map(({ channel }) => channel.isOpen())).toEqual([false, true, true]);
    expect(await metric('peers', 'open')).toBe(2);
  });

  it('one address cannot fill a gateway with offers, and others are still served', async () => {
    const { gateways } = await startGateways();
    const room = await echoRoom();
    const { offer } = newClient();
    for (let count = 0; count < MAX_OPENING_PEERS_PER_ADDRESS; count++) {
      await gateways.answer(offerOf(offer), endpoint(room));
    }
    await expect(gateways.answer(offerOf(offer), endpoint(room))).rejects.toMatchObject({ code: 'rate_limited' });
    await (await connectClient(gateways, room, { addressKey: 'elsewhere' })).echo();
  });

  it('a full gateway brings up another on the next port, until the ports run out', async () => {
    const ports = gatewayPorts(2);
    const { gateways } = await startGateways({ ports, maxPeersPerGateway: 1 });
    const room = endpoint(await echoRoom());
    const offer = () => gateways.answer(offerOf(newClient().offer), room);
    expect(await offer()).toContain(`${LOOPBACK} ${ports.first} typ host`);
    await expect(offer()).rejects.toMatchObject({ code: 'no_capacity' });
    await expect.poll(() => gateways.listening()).toHaveLength(2);
    await (await connectClient(gateways, room)).echo();
    await expect(offer()).rejects.toMatchObject({ code: 'no_capacity' });
    expect(gateways.listening().map(({ port }) => port)).toEqual([ports.first, ports.last]);
  });
});

describe('the shared port', () => {
  /** A STUN binding request, as in RFC 8489. The fingerprint is optional. */
  function bindingRequest(username: string, password: string) {
    const attribute = (type: number, value: Buffer) =>
      Buffer.concat([Buffer.from([type >> 8, type, 0, value.length]), value, Buffer.alloc(-value.length & 3)]);
    const body = Buffer.concat([attribute(6, Buffer.from(username)), attribute(0x802a, randomBytes(8))]);
    const signed = Buffer.concat([
      Buffer.from([0, 1, 0, body.length + 24, 0x21, 0x12, 0xa4, 0x42]),
      randomBytes(12),
      body,
    ]);
    return Buffer.concat([signed, attribute(8, createHmac('sha1', password).update(signed).digest())]);
  }

  it("sends nothing to an offer's candidates, or to anyone who lacks a peer's password", async () => {
    const { gateways, port } = await startGateways();
    const heard: Buffer[] = [];
    const bystander = await udpSocket((datagram) => heard.push(datagram));
    const room = await echoRoom();
    const client = newClient();
    const aimed = `${client.offer}a=candidate:1 1 UDP 2130706431 ${LOOPBACK} ${bystander.port} typ host\r\n`
      .replace(/c=.*/, `c=IN IP4 ${LOOPBACK}`)
      .replace(/m=application \d+/, `m=application ${bystander.port}`);
    const answer = await gateways.answer(offerOf(aimed), endpoint(room));

    const ufrag = (sdp: string) => /ice-ufrag:(\S+)/.exec(sdp)![1];
    const hello = Buffer.concat([Buffer.from([22, 254, 253]), randomBytes(200)]);
    const wrong = [bindingRequest(`${ufrag(answer)}:${ufrag(aimed)}`, 'guess'), bindingRequest('no:body', 'guess')];
    for (const junk of [...wrong, hello, randomBytes(1200), Buffer.alloc(0)]) bystander.send(junk, port, LOOPBACK);
    await client.accept(answer);
    await client.echo();
    await (await connectClient(gateways, room)).echo();
    expect(heard).toEqual([]);
  });
});

describe('the process', () => {
  it('is started again on the same port after it is killed', async () => {
    const { gateways, metric, logged, port } = await startGateways();
    const room = await echoRoom();
    await (await connectClient(gateways, room)).echo();
    process.kill(gateways.listening()[0].pid, 'SIGKILL');
    await expect.poll(() => metric('peers_closed_total', 'crashed')).toBe(1);
    await expect.poll(() => gateways.listening()).toMatchObject([{ port }]);
    await (await connectClient(gateways, room)).echo();
    expect(logged.join()).toContain('being started again, since it ended with SIGKILL');
  });

  it('is replaced when it hangs, and an offer that waited is refused', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const { gateways, metric } = await startGateways();
    const room = await echoRoom();
    process.kill(gateways.listening()[0].pid, 'SIGSTOP');
    await Promise.all([
      expect(connectClient(gateways, room)).rejects.toThrow('did not answer'),
      vi.advanceTimersByTimeAsync((MAX_MISSED_REPORTS + 1) * REPORT_INTERVAL_MS),
    ]);
    vi.useRealTimers();
    await expect.poll(() => gateways.listening()).toHaveLength(1);
    expect(await metric('restarts_total')).toBe(1);
  });

  it('says so, and asks for no restart, where the library cannot load', async () => {
    const config = JSON.stringify({ ports: gatewayPorts() });
    const child = fork(fromRoot('dist/packages/server/gateway/src/process/main.js'), [config], {
      execArgv: ['--no-addons'],
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    const [message] = await once(child, 'message');
    expect(message).toEqual({ type: 'failed', problem: expect.stringContaining('cannot be loaded'), permanent: true });
  });

  it('says once that its port is taken, and takes it when it is free', async () => {
    const ports = gatewayPorts(1);
    const other = await startGateways({ ports });
    const { gateways, logged } = await startGateways({ ports });
    await expect(connectClient(gateways, await echoRoom())).rejects.toMatchObject({ code: 'unavailable' });
    await other.gateways.stop();
    await expect.poll(() => gateways.listening()).toHaveLength(1);
    expect(logged).toEqual([
      `Browsers play over WebSocket: UDP port ${ports.first} is in use or not allowed`,
      `WebRTC is on UDP port ${ports.first}`,
    ]);
  });

  it.runIf(process.platform === 'linux')('keeps its memory and descriptors as connections come and go', async () => {
    const { gateways, metric } = await startGateways();
    const room = await echoRoom();
    const [{ pid }] = gateways.listening();
    async function afterChurn(connections: number) {
      for (let done = 0; done < connections; done += 10) {
        const visit = async () => {
          const client = await connectClient(gateways, room);
          await client.echo();
          client.close();
        };
        await Promise.all(Array.from({ length: 10 }, visit));
      }
      await expect.poll(() => metric('peers', 'open')).toBe(0);
      const kilobytes = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]);
      return { megabytes: kilobytes / 1024, descriptors: readdirSync(`/proc/${pid}/fd`).length };
    }
    const before = await afterChurn(scaled(50, 500));
    const after = await afterChurn(scaled(100, 2000));
    expect(after.descriptors).toBe(before.descriptors);
    expect(after.megabytes - before.megabytes).toBeLessThan(10);
    expect(await metric('restarts_total')).toBe(0);
  });
});

it('full packets keep flowing at a 100 ms round trip with 5% loss each way, and fit the smallest path', async () => {
  const { gateways, port } = await startGateways();
  const random = seededRandom(1);
  const line = { loss: 0, largestBytes: 0, clientPort: 0, open: true };
  const middle = await udpSocket((packet, from) => {
    if (from.port === port) line.largestBytes = Math.max(line.largestBytes, packet.length);
    else line.clientPort = from.port;
    const to = from.port === port ? line.clientPort : port;
    if (random() >= line.loss) setTimeout(() => line.open && middle.send(packet, to, LOOPBACK), 50);
  });
  let peerPort = 0;
  const room = await udpSocket((_, from) => (peerPort = from.port));
  const client = newClient();
  const answer = await gateways.answer(offerOf(client.offer), endpoint(room));
  await client.accept(answer.replace(` ${port} typ`, ` ${middle.port} typ`));
  await expect.poll(() => client.channel.sendMessageBinary(Buffer.alloc(30)) && peerPort).toBeTruthy();

  // Lateness is counted in packets sent since, so that a busy machine slows the clock as well.
  const packets = scaled(300, 3600);
  let [sent, onTime] = [0, 0];
  client.onMessage = (datagram) => void (onTime += Number(sent - datagram.readUInt32LE() < 15));
  line.loss = 0.05;
  for (; sent < packets + 15; sent++) {
    const datagram = Buffer.alloc(MAX_DATAGRAM_BYTES);
    datagram.writeUInt32LE(sent);
    if (sent < packets) room.send(datagram, peerPort, LOOPBACK);
    client.channel.sendMessageBinary(Buffer.alloc(30));
    await sleep(16);
  }
  line.open = false;
  // With SCTP's usual response to loss, a third are late already.
  expect(onTime / packets).toBeGreaterThan(0.8);
  const IPV6_AND_UDP_BYTES = 48;
  expect(line.largestBytes).toBeGreaterThan(MAX_DATAGRAM_BYTES);
  expect(line.largestBytes + IPV6_AND_UDP_BYTES).toBeLessThanOrEqual(PATH_MTU_BYTES);
});

it('starts a gateway again that sends a malformed message', async () => {
  const { gateways, logged } = await startGateways();
  gateways.gateways[0].child.emit('message', { type: 'report', packets: null });
  await expect.poll(() => logged.join()).toMatch(/since it sent a malformed message.*WebRTC is on/);
});

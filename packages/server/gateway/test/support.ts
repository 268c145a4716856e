// A gateway between a stand-in room, which echoes, and clients that use the same library as the gateway.
import { createSocket, type RemoteInfo } from 'node:dgram';
import { once } from 'node:events';
import { PeerConnection } from 'node-datachannel';
import { pino } from 'pino';
import { Registry } from 'prom-client';
import { expect, onTestFinished } from 'vitest';
import { Gateways } from '#server/gateway';
import { someUdpPorts } from '../../../../test/support/ports.js';

export const LOOPBACK = '127.0.0.1';

export async function udpSocket(onMessage?: (datagram: Buffer, from: RemoteInfo) => void, port = 0) {
  const socket = createSocket('udp4', onMessage).bind(port, LOOPBACK);
  await once(socket, 'listening');
  onTestFinished(() => void socket.close());
  return Object.assign(socket, { host: LOOPBACK, port: socket.address().port });
}

export async function echoRoom() {
  const room = await udpSocket((datagram, from) => room.send(datagram, from.port, from.address));
  return room;
}

/** The last of a range, since rooms take theirs from its start. */
export function gatewayPorts(count = 1) {
  const { last } = someUdpPorts();
  return { first: last - count + 1, last };
}

export async function startGateways({ ports = gatewayPorts(), maxPeersPerGateway = 400 } = {}) {
  const logged: string[] = [];
  const registry = new Registry();
  const log = pino({}, { write: (line) => void logged.push(JSON.parse(line).msg) });
  const gateways = new Gateways({ limitAddresses: true, maxPeersPerGateway, registry, log });
  onTestFinished(() => gateways.stop());
  await gateways.start({ ports, bind: LOOPBACK, publicHost: LOOPBACK, networkAddress: undefined });

  async function metric(name: string, label?: string) {
    const { values } = await registry.getSingleMetric(`roomkeep_gateway_${name}`)!.get();
    return values.find(({ labels }) => !label || Object.values(labels).includes(label))?.value ?? 0;
  }
  return { gateways, logged, metric, port: ports.first };
}

/** `offer` is whole once this resolves. `accept` takes the answer, and resolves when the channel is open. */
export function newClient() {
  const connection = new PeerConnection('client', { iceServers: [], bindAddress: LOOPBACK });
  const channel = connection.createDataChannel('', { negotiated: true, id: 0, unordered: true, maxPacketLifeTime: 1 });
  const client = {
    connection,
    channel,
    offer: connection.localDescription()!.sdp,
    received: [] as Buffer[],
    onMessage: (message: Buffer) => void client.received.push(message),
    async accept(answer: string) {
      const opened = new Promise<void>((resolve) => channel.onOpen(resolve));
      connection.setRemoteDescription(answer, 'answer');
      await opened;
    },
    /** Resolves once a datagram has been to the room and back. */
    async echo() {
      const before = client.received.length;
      const ping = () => channel.sendMessageBinary(Buffer.from('ping')) && client.received.length;
      await expect.poll(ping, { interval: 5 }).toBeGreaterThan(before);
    },
    close() {
      channel.close();
      connection.close();
    },
  };
  channel.onMessage((message) => client.onMessage(message as Buffer));
  // The library frees each object through its callback.
  channel.onClosed(() => {});
  connection.onStateChange(() => {});
  onTestFinished(client.close);
  return client;
}

let seats = 0;
export const offerOf = (sdp: string, more = {}) => ({ sdp, seatKey: `seat ${++seats}`, addressKey: 'home', ...more });

export async function connectClient(gateways: Gateways, room: { host: string; port: number }, more = {}) {
  const client = newClient();
  await client.accept(await gateways.answer(offerOf(client.offer, more), { host: room.host, port: room.port }));
  return client;
}

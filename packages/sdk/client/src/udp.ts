import { createSocket } from 'node:dgram';
import type { Socket as UdpSocket } from 'node:dgram';
import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import type { Socket, SocketListener } from './platform.js';

/** The socket is not connected to the room: a host with several addresses may answer from another of them. */
export function openUdp(host: string, port: number, listener: SocketListener): Socket {
  let socket: UdpSocket | undefined;
  let address = '';
  let closed = false;

  // The lobby gave these. A bad port would otherwise throw at each send, from a timer.
  async function resolve(): Promise<LookupAddress[]> {
    if (!host || !Number.isInteger(port) || port < 1 || port > 0xffff) throw new RangeError();
    return lookup(host.replace(/^\[|\]$/g, ''), { all: true });
  }

  resolve().then(
    (found) => {
      if (closed) return;
      // A server that is bound to an IPv4 address is still `localhost`, which may list IPv6 first.
      const chosen = found.find(({ family }) => family === 4) ?? found[0];
      address = chosen.address;
      socket = createSocket({
        type: chosen.family === 6 ? 'udp6' : 'udp4',
        // The default takes a turn of the event loop for every packet, even with a numeric address.
        lookup: (name, _options, answer) => answer(null, name, chosen.family),
      });
      socket.on('message', (datagram) => listener.datagram(datagram));
      socket.on('error', (error) => closed || listener.closed(`UDP to ${host}:${port} failed: ${error.message}`));
      socket.bind(0, chosen.family === 6 ? '::' : '0.0.0.0', () => listener.ready());
    },
    () => closed || listener.closed(`the address ${JSON.stringify({ host, port })} could not be looked up`),
  );

  return {
    send: (datagram) => socket?.send(Buffer.from(datagram), port, address),
    close() {
      closed = true;
      // The last packet, which acknowledges a goodbye, leaves on the next turn.
      const closing = socket?.removeAllListeners('message');
      socket = undefined;
      setImmediate(() => closing?.close());
    },
  };
}

import { createSocket, type Socket, type SocketOptions } from 'node:dgram';
import type { Peer } from '#core/room';
import { MAX_UNSENT_UDP_BYTES, SOCKET_BUFFER_BYTES } from '../limits.js';
import { uptimeMs } from '../protocol.js';
import { type PortListener, UdpPort } from './udp-port.js';

/** Every address here is numeric. With Node's own lookup, a bind or a send would wait for the event loop to turn. */
const lookup: SocketOptions['lookup'] = (address, _options, found) => found(null, address, 0);

/** A port of `node:dgram`'s. It works on any system, and a datagram wakes a thread that sleeps in the event loop. */
export class DgramPort extends UdpPort {
  readonly needsEventLoop = true;
  private delivered = 0;

  /** Returns the code of the system's error if the port cannot be had. */
  static open(address: string, port: number, listener: PortListener): DgramPort | string {
    const type = address.includes(':') ? 'udp6' : 'udp4';
    const socket = createSocket({
      type,
      lookup,
      recvBufferSize: SOCKET_BUFFER_BYTES,
      sendBufferSize: SOCKET_BUFFER_BYTES,
    });
    let failure: string | undefined;
    socket.once('error', ({ code }: NodeJS.ErrnoException) => (failure = code));
    socket.bind({ address, port, exclusive: true });
    if (failure === undefined) return new DgramPort(socket, listener);
    socket.close();
    return failure;
  }

  private constructor(
    private readonly socket: Socket,
    private readonly listener: PortListener,
  ) {
    super();
    // An error on a socket that is not connected concerns one datagram, and the protocol expects to lose some.
    socket.on('error', () => {});
    socket.on('message', (datagram, from) => {
      this.delivered++;
      listener.onRead();
      // Only a forged datagram comes from port 0, and Node throws on a reply to it.
      if (from.port !== 0) listener.receive(datagram, from, uptimeMs());
    });
  }

  send(datagram: Uint8Array, to: Peer): void {
    if (this.socket.getSendQueueSize() > MAX_UNSENT_UDP_BYTES) this.listener.countUnsent();
    else this.socket.send(Buffer.from(datagram), to.port, to.address);
  }

  /** The port is free when this returns. */
  override close(): void {
    this.socket.close();
  }

  /** The event loop has done the reading. */
  protected readBatch(): number {
    const count = this.delivered;
    this.delivered = 0;
    return count;
  }
}

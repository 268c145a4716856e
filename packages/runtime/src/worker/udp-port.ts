import { createSocket, type Socket, type SocketOptions } from 'node:dgram';
import { once } from 'node:events';
import type { Peer } from '#room';
import { CROWDED, MAX_UNSENT_UDP_BYTES, RECEIVE_BUFFER_BYTES, SEND_SLAB_BYTES } from '../limits.js';

/** Every address here is numeric. Node's own lookup would put off each send until the next turn of the event loop. */
const lookup: SocketOptions['lookup'] = (address, _options, found) => found(null, address, 0);

/** A match's own socket. */
export class UdpPort {
  readonly #socket: Socket;
  #slab = Buffer.allocUnsafeSlow(SEND_SLAB_BYTES);
  #slabUsed = 0;
  #readThisTurn = 0;
  #readThisWindow = 0;
  #windowEndMs = 0;
  #crowded = false;

  /** Rejects with the system's error if the port cannot be had. */
  static async bind(
    address: string,
    port: number,
    receive: (datagram: Uint8Array, from: Peer) => void,
  ): Promise<UdpPort> {
    const type = address.includes(':') ? 'udp6' : 'udp4';
    const socket = createSocket({ type, lookup, recvBufferSize: RECEIVE_BUFFER_BYTES });
    try {
      await Promise.all([once(socket, 'listening'), socket.bind(port, address)]);
    } catch (error) {
      socket.close();
      throw error;
    }
    return new UdpPort(socket, receive);
  }

  private constructor(socket: Socket, receive: (datagram: Uint8Array, from: Peer) => void) {
    this.#socket = socket;
    // An error on a socket that is not connected concerns one datagram, and the protocol expects to lose some.
    socket.on('error', () => {});
    socket.on('message', (datagram, from) => {
      this.#readThisTurn++;
      // Only a forged datagram comes from port 0, and Node throws on a reply to it.
      if (from.port !== 0) receive(datagram, from);
    });
  }

  /** Some sends wait for a turn of the event loop. */
  get sending(): boolean {
    return this.#socket.getSendQueueCount() > 0;
  }

  /** How many datagrams were read since the last call. */
  takeRead(): number {
    const read = this.#readThisTurn;
    this.#readThisWindow += read;
    this.#readThisTurn = 0;
    return read;
  }

  /** Datagrams come so fast that the kernel's buffer could fill between two ticks. */
  crowded(nowMs: number): boolean {
    const full = this.#readThisWindow > CROWDED.datagrams;
    if (nowMs >= this.#windowEndMs) {
      this.#crowded = full;
      this.#readThisWindow = 0;
      this.#windowEndMs = nowMs + CROWDED.windowMs;
    }
    return this.#crowded || full;
  }

  /** False if it was dropped. The bytes are copied, because a send that the kernel refuses keeps them for later. */
  send(datagram: Uint8Array, to: Peer): boolean {
    if (this.#slabUsed + datagram.length > SEND_SLAB_BYTES) {
      if (this.#socket.getSendQueueSize() > MAX_UNSENT_UDP_BYTES) return false;
      if (this.sending) this.#slab = Buffer.allocUnsafeSlow(SEND_SLAB_BYTES);
      this.#slabUsed = 0;
    }
    this.#slab.set(datagram, this.#slabUsed);
    this.#socket.send(this.#slab, this.#slabUsed, datagram.length, to.port, to.address);
    this.#slabUsed += datagram.length;
    return true;
  }

  /** The port is free when this returns. */
  close(): void {
    this.#socket.close();
  }
}

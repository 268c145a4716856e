import type { Peer } from '#core/room';
import { MAX_UNSENT_SOCKET_BYTES } from '../limits.js';
import { uptimeMs } from '../protocol.js';
import { Ring, ringBytesFor } from '../ring.js';
import { SocketLevels } from '../signals.js';

/** A relayed socket is a peer with this address, and its id for a port. */
export const RELAY_ADDRESS = 'relay';

interface Receiver {
  receive(datagram: Uint8Array, from: Peer, nowMs: number): void;
  peerClosed(peer: Peer): void;
}

interface RelayedSocket {
  readonly peer: Peer;
  readonly receiver: Receiver;
  readonly levels: SocketLevels;
}

/** A thread's end of the relay. */
export class RelayEnd {
  private readonly inbound: Ring;
  private readonly outbound: Ring;
  private readonly sockets = new Map<number, RelayedSocket>();
  private readonly detached: number[] = [];
  private readAtMs = 0;
  /** Until a socket is attached, the rings need no look. */
  private isUsed = false;

  constructor(
    inbound: SharedArrayBuffer,
    outbound: SharedArrayBuffer,
    private readonly handleCommands: () => void,
  ) {
    this.inbound = new Ring(inbound);
    this.outbound = new Ring(outbound);
  }

  get hasInbound(): boolean {
    return this.isUsed && (!this.inbound.empty || this.detached.length > 0);
  }

  get hasOutbound(): boolean {
    return this.isUsed && !this.outbound.empty;
  }

  attach(socketId: number, levels: SharedArrayBuffer, receiver: Receiver): void {
    this.isUsed = true;
    const peer = { address: RELAY_ADDRESS, port: socketId };
    this.sockets.set(socketId, { peer, receiver, levels: new SocketLevels(levels) });
  }

  /** Takes effect after the socket's last frames, which may hold a goodbye. */
  detach(socketId: number): void {
    this.detached.push(socketId);
  }

  detachAll(receiver: Receiver): void {
    for (const [socketId, socket] of this.sockets) if (socket.receiver === receiver) this.sockets.delete(socketId);
  }

  /** Hands each match what has come for it. */
  deliver(): void {
    if (!this.hasInbound) return;
    this.readAtMs = uptimeMs();
    let closing = this.detached.length;
    this.inbound.read(this.deliverOne);
    while (closing-- > 0) {
      const socketId = this.detached.shift()!;
      const socket = this.sockets.get(socketId);
      this.sockets.delete(socketId);
      socket?.receiver.peerClosed(socket.peer);
    }
  }

  private readonly deliverOne = (socketId: number, datagram: Uint8Array): void => {
    this.handleCommands();
    const socket = this.sockets.get(socketId);
    socket?.levels.addInbound(-ringBytesFor(datagram.length));
    socket?.receiver.receive(datagram, socket.peer, this.readAtMs);
  };

  /** False if it was dropped for want of room. */
  send(datagram: Uint8Array, to: Peer): boolean {
    const levels = this.sockets.get(to.port)?.levels;
    if (!levels) return true;
    if (levels.outboundBytes > MAX_UNSENT_SOCKET_BYTES || !this.outbound.write(to.port, datagram)) return false;
    levels.addOutbound(datagram.length);
    return true;
  }

  backlogBytes(to: Peer): number {
    return this.sockets.get(to.port)?.levels.outboundBytes ?? 0;
  }
}

// The main thread's end of the relay: WebSocket frames in and out of each thread's rings.
import type { WebSocket } from 'ws';
import { MAX_DATAGRAM_BYTES } from '#core/wire';
import * as limits from './limits.js';
import { Ring, ringBytesFor } from './ring.js';
import type { SharedCounters } from './shared-counters.js';
import type { Signals, SocketLevels } from './signals.js';

interface RelayedSocket {
  readonly socket: WebSocket;
  readonly levels: SocketLevels;
}

const BINARY = { binary: true };

/** The sockets of one thread's matches. */
export class Relay {
  readonly inbound: Ring;
  readonly outbound: Ring;
  private readonly sockets = new Map<number, RelayedSocket>();
  private lastSocketId = 0;

  constructor(
    matches: number,
    private readonly signals: Signals,
    private readonly pump: RelayPump,
    private readonly wakeThread: () => void,
  ) {
    const scale = Math.ceil(matches / limits.MATCHES_PER_RING_SIZE);
    this.inbound = Ring.withBytes(limits.RING_BYTES.inbound * scale);
    this.outbound = Ring.withBytes(limits.RING_BYTES.outbound * scale);
  }

  /** Returns the socket's id. */
  attach(socket: WebSocket, levels: SocketLevels, sendRate: number, counters: SharedCounters): number {
    const socketId = ++this.lastSocketId;
    this.sockets.set(socketId, { socket, levels });
    this.pump.add(this, sendRate);

    socket.on('message', (frame: Buffer, isBinary) => {
      // A client answers what it is sent, so this notices a backlog clearing, for less than a callback on each send.
      levels.setUnwritten(socket.bufferedAmount);
      if (!isBinary) return counters.countDroppedFrame('type');
      if (frame.length > MAX_DATAGRAM_BYTES) return counters.countDroppedFrame('size');
      if (levels.inboundBytes > limits.MAX_UNREAD_SOCKET_BYTES) return counters.countDroppedFrame('flood');
      if (!this.inbound.write(socketId, frame)) return counters.countDroppedFrame('flood');
      levels.addInbound(ringBytesFor(frame.length));
      if (this.signals.takeWakeForFrames()) this.wakeThread();
    });
    // `ws` closes the socket after any frame that breaks its protocol.
    socket.on('error', ({ code }: NodeJS.ErrnoException) => {
      if (code?.startsWith('WS_ERR_')) counters.countDroppedFrame(code.endsWith('_LENGTH') ? 'size' : 'type');
    });
    return socketId;
  }

  detach(socketId: number): void {
    this.sockets.delete(socketId);
    if (this.sockets.size === 0) this.pump.remove(this);
  }

  /** Sends what the thread has written. Unless the rings are being polled, it asks to be told of more. */
  flush(): void {
    if (!this.pump.polling) this.signals.reportDatagrams();
    this.outbound.read(this.send);
  }

  private readonly send = (socketId: number, datagram: Uint8Array): void => {
    const relayed = this.sockets.get(socketId);
    if (!relayed) return;
    const frame = Buffer.allocUnsafe(datagram.length);
    frame.set(datagram);
    relayed.socket.send(frame, BINARY);
    relayed.levels.setUnwritten(relayed.socket.bufferedAmount);
    relayed.levels.addOutbound(-frame.length);
  };
}

/** Decides how the main thread learns of outbound datagrams: from each thread's call, or by looking on a timer. */
export class RelayPump {
  private readonly sendRates = new Map<Relay, number>();
  private timer: NodeJS.Timeout | undefined;

  get polling(): boolean {
    return this.timer !== undefined;
  }

  add(relay: Relay, sendRate: number): void {
    if (this.sendRates.has(relay)) return;
    this.sendRates.set(relay, sendRate);
    this.choose();
  }

  remove(relay: Relay): void {
    if (this.sendRates.delete(relay)) this.choose();
  }

  private choose(): void {
    const { fromSendsPerSecond, intervalMs } = limits.RELAY_POLLING;
    let sendsPerSecond = 0;
    for (const sendRate of this.sendRates.values()) sendsPerSecond += sendRate;
    clearInterval(this.timer);
    this.timer = sendsPerSecond >= fromSendsPerSecond ? setInterval(this.flushAll, intervalMs) : undefined;
    this.flushAll();
  }

  private readonly flushAll = (): void => {
    for (const relay of this.sendRates.keys()) relay.flush();
  };
}

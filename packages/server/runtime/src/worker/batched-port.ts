import type { Peer } from '#core/room';
import { sockets } from '../libc.js';
import { DATAGRAMS_PER_READ, DATAGRAMS_PER_SEND } from '../limits.js';
import { DatagramBatch } from './datagram-batch.js';
import { uptimeMs } from '../protocol.js';
import { type PortListener, UdpPort } from './udp-port.js';

// A thread's ports take turns with these.
const incoming = new DatagramBatch(DATAGRAMS_PER_READ);
const outgoing = new DatagramBatch(DATAGRAMS_PER_SEND);

/** A bare socket: one system call reads a tick's datagrams and one sends them, and the event loop never turns. */
export class BatchedPort extends UdpPort {
  readonly needsEventLoop = false;
  private waiting = 0;

  constructor(
    private readonly descriptor: number,
    private readonly listener: PortListener,
  ) {
    super();
  }

  send(datagram: Uint8Array, to: Peer): void {
    outgoing.put(this.waiting++, datagram, to);
    if (this.waiting === outgoing.capacity) this.flush();
  }

  /** The kernel stops at the first datagram that it refuses, for its address or for want of room. That one is lost. */
  override flush(): void {
    for (let next = 0; next < this.waiting;) {
      const sent = sockets!.sendmmsg(this.descriptor, outgoing.pointerTo(next), this.waiting - next, 0);
      if (sent < 1) this.listener.countUnsent();
      next += Math.max(sent, 1);
    }
    this.waiting = 0;
  }

  protected readBatch(): number {
    const count = sockets!.recvmmsg(this.descriptor, incoming.pointer, incoming.capacity, 0, null);
    if (count < 1) return 0;
    const nowMs = uptimeMs();
    this.listener.onRead();
    for (let index = 0; index < count; index++) {
      this.listener.receive(incoming.datagram(index), incoming.takeSender(index), nowMs);
    }
    return count;
  }
}

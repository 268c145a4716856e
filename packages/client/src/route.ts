import type { Seat } from '#api';
import { SimulatedLink } from '#session';
import type { LinkOptions } from '#session';
import { openRelay } from './platform.js';
import type { Platform, Socket, SocketListener } from './platform.js';

export type Transport = 'udp' | 'ws';

/** The way to a room: one socket at a time, behind the simulated link if there is one. */
export class Route {
  private socket: Socket | undefined;
  private readonly up: SimulatedLink<Uint8Array> | undefined;
  private readonly down: SimulatedLink<Uint8Array> | undefined;

  constructor(
    private readonly platform: Platform,
    private readonly relayUrl: (seat: Seat) => string,
    link: LinkOptions | undefined,
    private readonly listener: SocketListener,
  ) {
    this.up = link && new SimulatedLink(link, 'up');
    this.down = link && new SimulatedLink(link, 'down');
  }

  /** When the simulated link next has a packet to pass on. */
  get nextDueMs(): number {
    return Math.min(this.up?.nextDueMs ?? Infinity, this.down?.nextDueMs ?? Infinity);
  }

  open(transport: Transport, seat: Seat): void {
    const { platform, listener } = this;
    const datagram = (bytes: Uint8Array): void => {
      if (!this.down) return listener.datagram(bytes);
      this.down.send(bytes, performance.now());
      this.pass();
    };
    this.close();
    this.socket =
      transport === 'udp'
        ? platform.openUdp!(seat.udp!.host, seat.udp!.port, { ...listener, datagram })
        : openRelay(platform, this.relayUrl(seat), seat.token, { ...listener, datagram });
  }

  send(datagram: Uint8Array): void {
    if (this.up) this.up.send(datagram.slice(), performance.now());
    else this.socket?.send(datagram);
  }

  /** Passes on what the simulated link has delivered. */
  pass(): void {
    const nowMs = performance.now();
    for (let datagram; (datagram = this.up?.take(nowMs));) this.socket?.send(datagram);
    for (let datagram; (datagram = this.down?.take(nowMs));) this.listener.datagram(datagram);
  }

  close(): void {
    this.socket?.close();
    this.socket = undefined;
  }
}

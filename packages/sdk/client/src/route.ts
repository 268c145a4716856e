import type { Seat } from '#core/api';
import { SimulatedLink } from '#core/session';
import type { LinkOptions } from '#core/session';
import { LobbyError } from './http.js';
import { openRelay } from './platform.js';
import type { Platform, Socket, SocketListener } from './platform.js';

/** With no answer over UDP in this long, `auto` tries a WebSocket. */
const UDP_TRIAL_MS = 1000;

export type Transport = 'udp' | 'ws';

export interface RouteOptions {
  readonly transport?: 'auto' | Transport;
  readonly link?: LinkOptions;
  relayUrl(seat: Seat): string;
}

export interface RouteListener extends SocketListener {
  /** Whether a connection has been begun, and nothing sound has come on it. */
  isUnanswered(): boolean;
}

/** The way to a room: one socket at a time, of a kind that works, behind the simulated link if there is one. */
export class Route {
  transport: Transport = 'ws';
  private socket: Socket | undefined;
  private readonly up: SimulatedLink<Uint8Array> | undefined;
  private readonly down: SimulatedLink<Uint8Array> | undefined;
  /** While `auto` is trying UDP. */
  private trial: { readonly seat: Seat; readonly endsMs: number } | undefined;
  private fellBack = false;
  private udpFailed = false;

  constructor(
    private readonly platform: Platform,
    private readonly options: RouteOptions,
    private readonly listener: RouteListener,
  ) {
    const { link } = options;
    this.up = link && new SimulatedLink(link, 'up');
    this.down = link && new SimulatedLink(link, 'down');
  }

  get simulatedRttMs(): number {
    return 2 * (this.options.link?.latencyMs ?? 0);
  }

  /** When `advance` next has something to do. */
  get nextDueMs(): number {
    return Math.min(this.up?.nextDueMs ?? Infinity, this.down?.nextDueMs ?? Infinity, this.trial?.endsMs ?? Infinity);
  }

  /** Throws if UDP was asked for and cannot be had. */
  choose(seat: Seat): Transport {
    const { transport } = this.options;
    const { openUdp } = this.platform;
    if (openUdp && seat.udp) return transport === 'ws' || this.udpFailed ? 'ws' : 'udp';
    if (transport !== 'udp') return 'ws';
    throw new LobbyError(
      'bad_request',
      0,
      openUdp ? 'This room has no public UDP address.' : 'A browser cannot use UDP.',
    );
  }

  open(transport: Transport, seat: Seat): void {
    const { platform, options, listener } = this;
    const relayed: SocketListener = {
      ready: listener.ready,
      datagram: (datagram) => this.receive(datagram),
      closed: (cause) => this.endTrial() || listener.closed(cause),
    };
    this.close();
    this.transport = transport;
    this.fellBack = false;
    if (transport === 'ws') {
      this.socket = openRelay(platform, options.relayUrl(seat), seat.token, relayed);
      return;
    }
    this.socket = platform.openUdp!(seat.udp!.host, seat.udp!.port, relayed);
    if (options.transport !== 'udp')
      this.trial = { seat, endsMs: performance.now() + UDP_TRIAL_MS + this.simulatedRttMs };
  }

  /** The room was reached. Until then, silence on both ways may be the room's, and says nothing against UDP. */
  worked(): void {
    this.udpFailed ||= this.fellBack;
  }

  send(datagram: Uint8Array): void {
    if (this.up) this.up.send(datagram.slice(), performance.now());
    else this.socket?.send(datagram);
  }

  /** Ends a trial whose time is up, and passes on what the simulated link has delivered. */
  advance(): void {
    const nowMs = performance.now();
    if (this.trial && nowMs >= this.trial.endsMs) this.endTrial();
    for (let datagram; (datagram = this.up?.take(nowMs));) this.socket?.send(datagram);
    for (let datagram; (datagram = this.down?.take(nowMs));) this.listener.datagram(datagram);
  }

  close(): void {
    this.socket?.close();
    this.socket = this.trial = undefined;
  }

  private receive(datagram: Uint8Array): void {
    if (!this.down) return this.listener.datagram(datagram);
    this.down.send(datagram, performance.now());
    this.advance();
  }

  /** Returns whether it fell back to a WebSocket. To the room that is a change of address, so the ticket still serves. */
  private endTrial(): boolean {
    const { trial } = this;
    this.trial = undefined;
    if (!trial || !this.listener.isUnanswered()) return false;
    this.open('ws', trial.seat);
    return (this.fellBack = true);
  }
}

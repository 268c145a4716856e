import type { Seat, Transport } from '#core/api';
import { SimulatedLink } from '#core/session';
import type { LinkOptions } from '#core/session';
import { Changeover } from './changeover.js';
import { openDataChannel } from './data-channel.js';
import { LobbyError } from './http.js';
import { UDP_TRIAL_MS } from './limits.js';
import { openRelay } from './platform.js';
import type { Platform, Socket, SocketListener } from './platform.js';

export interface RouteOptions {
  readonly transport?: 'auto' | Transport;
  readonly link?: LinkOptions;
  relayUrl(seat: Seat): string;
  /** Gives the server an SDP offer, and resolves with its answer. */
  exchangeOffer(seat: Seat, sdp: string): Promise<string>;
}

export interface RouteListener extends SocketListener {
  /** Whether a connection is being opened, and no valid packet has come on it. */
  isUnanswered(): boolean;
  rttMs(): number;
  /** `nextDueMs` or `transport` may have changed. */
  changed(): void;
}

/** The transport to a room: a socket of a kind that works, behind the simulated link if there is one. */
export class Route {
  private socket: Socket | undefined;
  private kind: 'udp' | 'ws' = 'ws';
  /** The socket, if it can change over to a data channel. */
  private changeover: Changeover | undefined;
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

  get transport(): Transport {
    return this.changeover?.onChannel ? 'webrtc' : this.kind;
  }

  get simulatedRttMs(): number {
    return 2 * (this.options.link?.latencyMs ?? 0);
  }

  /** When `advance` next has something to do. */
  get nextDueMs(): number {
    const linkMs = Math.min(this.up?.nextDueMs ?? Infinity, this.down?.nextDueMs ?? Infinity);
    return Math.min(linkMs, this.trial?.endsMs ?? Infinity, this.changeover?.nextDueMs ?? Infinity);
  }

  /** What a connection starts on. Throws if the transport that was asked for cannot be had. */
  choose(seat: Seat): 'udp' | 'ws' {
    const { transport } = this.options;
    const { openUdp } = this.platform;
    if (transport === 'webrtc') {
      if (this.peerConnectionLoader()) return 'ws';
      throw new LobbyError('bad_request', 0, 'This platform has no WebRTC.');
    }
    if (openUdp && seat.udp) return transport === 'ws' || this.udpFailed ? 'ws' : 'udp';
    if (transport !== 'udp') return 'ws';
    throw new LobbyError(
      'bad_request',
      0,
      openUdp ? 'This room has no public UDP address.' : 'A browser cannot use UDP.',
    );
  }

  open(transport: 'udp' | 'ws', seat: Seat): void {
    const { platform, options, listener } = this;
    const relayed: SocketListener = {
      ready: listener.ready,
      datagram: (datagram) => this.receive(datagram),
      closed: (cause) => this.endTrial() || listener.closed(cause),
    };
    this.close();
    this.kind = transport;
    this.fellBack = false;
    if (transport === 'ws') {
      this.socket = this.openWebSocket(seat, relayed);
      return;
    }
    this.socket = platform.openUdp!(seat.udp!.host, seat.udp!.port, relayed);
    if (options.transport !== 'udp')
      this.trial = { seat, endsMs: this.platform.nowMs() + UDP_TRIAL_MS + this.simulatedRttMs };
  }

  /**
   * The room was reached. Until then, silence on both transports may be the room's, and does not show that UDP is
   * blocked.
   */
  worked(): void {
    this.udpFailed ||= this.fellBack;
  }

  send(datagram: Uint8Array): void {
    if (this.up) this.up.send(datagram.slice(), this.platform.nowMs());
    else this.socket?.send(datagram);
  }

  /** Acts on deadlines that have passed, and passes on what the simulated link has delivered. */
  advance(): void {
    const nowMs = this.platform.nowMs();
    if (this.trial && nowMs >= this.trial.endsMs) this.endTrial();
    this.changeover?.advance();
    for (let datagram; (datagram = this.up?.take(nowMs));) this.socket?.send(datagram);
    for (let datagram; (datagram = this.down?.take(nowMs));) this.listener.datagram(datagram);
  }

  close(): void {
    this.socket?.close();
    this.socket = this.changeover = this.trial = undefined;
  }

  private peerConnectionLoader(): (() => Promise<typeof RTCPeerConnection>) | undefined {
    const { transport } = this.options;
    if (transport === 'ws') return undefined;
    if (typeof RTCPeerConnection === 'function') return async () => RTCPeerConnection;
    return transport === 'webrtc' ? this.platform.loadPeerConnection : undefined;
  }

  private openWebSocket(seat: Seat, listener: SocketListener): Socket {
    const { platform, options } = this;
    const relay = (to: SocketListener) => openRelay(platform, options.relayUrl(seat), seat.token, to);
    const load = this.peerConnectionLoader();
    if (!load) return relay(listener);

    let hasGateway = true;
    const exchange = (sdp: string) =>
      options.exchangeOffer(seat, sdp).catch((error: LobbyError) => {
        hasGateway = error.code !== 'not_found';
        throw error;
      });
    return (this.changeover = new Changeover(
      {
        nowMs: () => this.platform.nowMs(),
        random: () => this.platform.random(),
        rttMs: this.listener.rttMs,
        changed: this.listener.changed,
        openRelay: relay,
        openChannel: (to) => (hasGateway ? openDataChannel(load, exchange, to) : undefined),
      },
      listener,
    ));
  }

  private receive(datagram: Uint8Array): void {
    if (!this.down) return this.listener.datagram(datagram);
    this.down.send(datagram, this.platform.nowMs());
    this.advance();
  }

  /** Returns whether it fell back to a WebSocket. To the room that is a change of address, so the ticket holds. */
  private endTrial(): boolean {
    const { trial } = this;
    this.trial = undefined;
    if (!trial || !this.listener.isUnanswered()) return false;
    this.open('ws', trial.seat);
    return (this.fellBack = true);
  }
}

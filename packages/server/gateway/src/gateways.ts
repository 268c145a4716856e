import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import { ApiError, type ErrorCode } from '#core/api';
import { Candidates, type Ingress, type CandidateOptions } from './candidates.js';
import * as limits from './limits.js';
import { gatewayMetrics, type GatewayMetrics, type OFFER_REFUSALS } from './metrics.js';
import type { FromGateway, GatewayConfig, PeerCloseReason, UdpEndpoint } from './protocol.js';
import { sanitizeOffer, withCandidates } from './sdp.js';
import { GatewaySupervisor } from './supervisor.js';

export interface GatewaysOptions {
  readonly limitAddresses: boolean;
  readonly maxPeersPerGateway?: number;
  readonly registry: Registry;
  readonly log: Logger;
}

/** An offer from the holder of a seat. Whoever passes it on has checked the seat's token. */
export interface PeerOffer {
  readonly sdp: string;
  /** The same for all of a seat's offers, and for no other's. */
  readonly seatKey: string;
  /** The client's address, as the limits count it. */
  readonly addressKey: string;
}

interface PeerEntry extends Omit<PeerOffer, 'sdp'> {
  readonly id: number;
  readonly gateway: GatewaySupervisor;
  open: boolean;
  /** Called with the library's answer, or nothing if the peer ended first. */
  readonly answered: (sdp?: string) => void;
}

/** A node's WebRTC gateways: one process at first, and one more for each further port when those are full. */
export class Gateways {
  private readonly gateways: GatewaySupervisor[] = [];
  /** Oldest first. */
  private readonly peers = new Map<number, PeerEntry>();
  private readonly metrics: GatewayMetrics;
  private setup: { config: GatewayConfig; candidates: Candidates } | undefined;
  private lastPeerId = 0;

  constructor(private readonly options: GatewaysOptions) {
    this.metrics = gatewayMetrics(options.registry, () => {
      const openPeers = [...this.peers.values()].filter((peer) => peer.open).length;
      return {
        gateways: this.listening().length,
        openPeers,
        openingPeers: this.peers.size - openPeers,
        utilization: Math.max(0, ...this.gateways.map((gateway) => gateway.utilization)),
      };
    });
  }

  /** Resolves once the first gateway listens, or has failed and the log says why. */
  async start({ ports, bind, ...addresses }: GatewayConfig & CandidateOptions): Promise<void> {
    this.setup = { config: { ports, bind }, candidates: new Candidates(addresses) };
    await this.addGateway(this.setup.config).started;
  }

  async stop(): Promise<void> {
    this.setup = undefined;
    await Promise.all(this.gateways.map((gateway) => gateway.stop()));
  }

  listening(): { port: number; pid: number }[] {
    return this.gateways.flatMap(({ port, pid }) => (port && pid ? { port, pid } : []));
  }

  /** Makes a peer that reaches that room alone. Without `ingress`, the answer names only the public host. */
  async answer({ sdp, seatKey, addressKey }: PeerOffer, room: UdpEndpoint, ingress?: Ingress): Promise<string> {
    const offer = sanitizeOffer(sdp);
    const addresses = (await this.setup?.candidates.addresses(ingress)) ?? [];
    if (addresses.length === 0) throw this.refusal('down', 'unavailable', 'The WebRTC gateway has no address.');

    const ofSeat = [...this.peers.values()].filter((peer) => peer.seatKey === seatKey);
    if (ofSeat.length >= limits.MAX_PEERS_PER_SEAT) {
      ofSeat[0].gateway.send({ type: 'close', peerId: ofSeat[0].id, reason: 'replaced' });
      this.remove(ofSeat[0], 'replaced');
    }
    this.checkAddress(addressKey);
    const gateway = this.choose();
    const port = gateway.port!;
    const id = ++this.lastPeerId;
    const answer = await new Promise<string | undefined>((answered) => {
      this.peers.set(id, { id, gateway, seatKey, addressKey, open: false, answered });
      gateway.send({ type: 'offer', peerId: id, sdp: offer, room });
    });
    if (!answer) throw this.refusal('down', 'unavailable', 'The WebRTC gateway did not answer this offer.');
    return withCandidates(answer, addresses, port);
  }

  private checkAddress(addressKey: string): void {
    if (!this.options.limitAddresses) return;
    const held = [...this.peers.values()].filter((peer) => peer.addressKey === addressKey);
    const opening = held.filter((peer) => !peer.open);
    if (held.length >= limits.MAX_PEERS_PER_ADDRESS || opening.length >= limits.MAX_OPENING_PEERS_PER_ADDRESS) {
      throw this.refusal('address', 'rate_limited', 'Your address has too many WebRTC connections.');
    }
  }

  /** The first gateway with space. If all are full, another is started for the client's next try. */
  private choose(): GatewaySupervisor {
    const { maxPeersPerGateway = limits.MAX_PEERS_PER_GATEWAY } = this.options;
    const listening = this.gateways.filter((gateway) => gateway.port);
    if (!this.setup || listening.length === 0) {
      throw this.refusal('down', 'unavailable', 'The WebRTC gateway is not running.');
    }
    const chosen = listening.find(
      (gateway) =>
        gateway.utilization < limits.MAX_THREAD_UTILIZATION && this.peersOf(gateway).length < maxPeersPerGateway,
    );
    if (chosen) return chosen;
    const { config } = this.setup;
    const ports = config.ports.last - config.ports.first + 1;
    if (listening.length === this.gateways.length && listening.length < ports) this.addGateway(config);
    throw this.refusal('full', 'no_capacity', 'The WebRTC gateway is full.');
  }

  private addGateway(config: GatewayConfig): GatewaySupervisor {
    const { log } = this.options;
    const consequence =
      this.gateways.length === 0 ? 'Browsers play over WebSocket' : 'Further browsers play over WebSocket';
    let lastProblem: string | undefined;
    const gateway: GatewaySupervisor = new GatewaySupervisor(config, {
      message: (message) => {
        if (message.type === 'listening') {
          lastProblem = undefined;
          log.info({ port: message.port, gatewayPid: gateway.pid }, `WebRTC is on UDP port ${message.port}`);
        } else if (message.type === 'failed') {
          if (message.problem !== lastProblem) log.warn(`${consequence}: ${message.problem}`);
          lastProblem = message.problem;
        } else this.onMessage(message);
      },
      exited: (problem) => {
        for (const peer of this.peersOf(gateway)) this.remove(peer, 'crashed');
        if (!problem) return;
        this.metrics.restarts.inc();
        log.warn(`A WebRTC gateway is being started again, since ${problem}. Its players go on over WebSocket`);
      },
    });
    this.gateways.push(gateway);
    return gateway;
  }

  private onMessage(message: Exclude<FromGateway, { type: 'listening' | 'failed' }>): void {
    if (message.type === 'report') return this.metrics.countPackets(message.packets);
    const peer = this.peers.get(message.peerId);
    if (!peer) return;
    if (message.type === 'answer') peer.answered(message.sdp);
    else if (message.type === 'closed') this.remove(peer, message.reason);
    else {
      peer.open = true;
      this.metrics.opened.inc();
    }
  }

  private peersOf(gateway: GatewaySupervisor): PeerEntry[] {
    return [...this.peers.values()].filter((peer) => peer.gateway === gateway);
  }

  private remove(peer: PeerEntry, reason: PeerCloseReason): void {
    this.peers.delete(peer.id);
    peer.answered();
    // A client that cannot get through gives up before the gateway does.
    this.metrics.closed.inc({ reason: !peer.open && reason === 'replaced' ? 'never_opened' : reason });
  }

  private refusal(reason: (typeof OFFER_REFUSALS)[number], code: ErrorCode, message: string): ApiError {
    this.metrics.refused.inc({ reason });
    return new ApiError(code, `${message} Play on over the WebSocket.`);
  }
}

// A room's connections: which datagram belongs to which, the handshake, sending, and noticing silence.
import {
  connectionIdOf,
  decodeClientControl,
  MalformedError,
  PacketType,
  readHello,
  readResponse,
  refuseShape,
  sealChallenge,
} from '#core/wire';
import type { BitReader, ChallengeResponse, Channel, ClientControl, RoomControl, Run } from '#core/wire';
import { ServerConnection, samePeer } from './connection.js';
import type { Admission, DropReason, GameInstanceConfig, Peer, RoomCounters } from './contract.js';
import { CHALLENGE_INTERVAL_MS, GOODBYE_MS, MAX_BACKLOG_BYTES, SILENCE_MS } from './limits.js';

export interface ConnectionListener {
  /** The handshake is done. */
  established(connection: ServerConnection, channel: Channel, response: ChallengeResponse): void;
  control(connection: ServerConnection, control: ClientControl): void;
  /** The connection went silent, or its socket closed. Not called for one that was closed gracefully. */
  lost(connection: ServerConnection): void;
}

export class ConnectionTable {
  private readonly byId = new Map<number, ServerConnection>();
  /** The established connections, those that are closing included. */
  private readonly open: ServerConnection[] = [];

  constructor(
    private readonly config: Pick<GameInstanceConfig, 'cipher' | 'network' | 'randomUint32'>,
    private readonly runs: readonly Run[],
    private readonly packetsPerSecond: number,
    private readonly counters: RoomCounters,
    private readonly listener: ConnectionListener,
  ) {}

  get idle(): boolean {
    return this.open.length === 0;
  }

  /** A token has one unused ticket at most. */
  admit(admission: Admission): void {
    this.revokeTickets((tokenHash) => tokenHash === admission.tokenHash);
    const holder = this.byId.get(admission.credentials.connectionId);
    if (holder) this.cut(holder);
    const connection = new ServerConnection(admission, this.config.cipher, this.packetsPerSecond);
    this.byId.set(connection.id, connection);
  }

  revokeTickets(isVoid: (tokenHash: string) => boolean): void {
    for (const connection of this.byId.values()) {
      if (!connection.channel && isVoid(connection.tokenHash)) this.byId.delete(connection.id);
    }
  }

  /** Closes the connection once it has acknowledged this last message, or has had time to. */
  closeGracefully(connection: ServerConnection, last: RoomControl | Uint8Array | undefined, nowMs: number): void {
    if (last) connection.tell(last);
    connection.closeByMs = nowMs + GOODBYE_MS;
  }

  peerClosed(peer: Peer): void {
    for (const connection of this.open.filter((candidate) => samePeer(candidate.peer, peer))) this.cut(connection);
  }

  receive(datagram: Uint8Array, from: Peer, nowMs: number): void {
    const refusal = refuseShape(datagram, 'client') ?? this.accept(datagram, from, nowMs);
    if (refusal) {
      this.counters.dropped[refusal]++;
    } else {
      this.counters.receivedPackets++;
      this.counters.receivedBytes += datagram.length;
    }
  }

  /** Closes the connections that are silent, stuck or finished. */
  sweep(nowMs: number): void {
    for (let index = this.open.length - 1; index >= 0; index--) {
      const connection = this.open[index];
      const { closeByMs, lastReceivedMs } = connection;
      const channel = connection.channel!;
      const over =
        closeByMs === undefined
          ? nowMs - lastReceivedMs > SILENCE_MS
          : nowMs >= closeByMs || channel.unacknowledgedBytes === 0;
      if (over || channel.overflowed) this.cut(connection);
    }
  }

  /** A stall of the server does not count towards clients' timeouts. */
  discountStall(stalledMs: number): void {
    for (const connection of this.open) connection.lastReceivedMs += stalledMs;
  }

  send(nowMs: number): void {
    for (let index = 0; index < this.open.length; index++) {
      const { peer, channel } = this.open[index];
      if (this.config.network.backlogBytes(peer!) <= MAX_BACKLOG_BYTES) this.transmit(channel!.write(nowMs), peer!);
    }
  }

  private accept(datagram: Uint8Array, from: Peer, nowMs: number): DropReason | undefined {
    const connection = this.byId.get(connectionIdOf(datagram));
    if (!connection) return 'connection';
    const payload = connection.sealer.open(datagram);
    if (typeof payload === 'string') return payload;
    if (!connection.packets.take(nowMs)) return 'flood';
    try {
      if (datagram[0] === PacketType.data) return this.acceptData(connection, payload, from, nowMs);
      if (datagram[0] === PacketType.response) {
        this.acceptResponse(connection, readResponse(payload), from, nowMs);
      } else {
        readHello(payload);
        if (!connection.spent) this.challenge(connection, from, nowMs);
      }
      return undefined;
    } catch (error) {
      if (error instanceof MalformedError) return 'value';
      throw error;
    }
  }

  private acceptData(
    connection: ServerConnection,
    payload: BitReader,
    from: Peer,
    nowMs: number,
  ): DropReason | undefined {
    if (!connection.channel) return 'type';
    connection.spent = true;
    const newest = connection.sealer.openedNewest;
    connection.channel.read(payload, nowMs);
    connection.lastReceivedMs = nowMs;
    if (newest) this.challenge(connection, from, nowMs);
    return undefined;
  }

  private challenge(connection: ServerConnection, peer: Peer, nowMs: number): void {
    if (samePeer(connection.peer, peer)) return;
    if (!connection.challenge || !samePeer(connection.challenge.peer, peer)) {
      const { address, port } = peer;
      connection.challenge = {
        peer: { address, port },
        token: this.config.randomUint32(),
        firstMs: nowMs,
        lastMs: -Infinity,
      };
    }
    const { challenge } = connection;
    if (nowMs - challenge.lastMs < CHALLENGE_INTERVAL_MS) return;
    challenge.lastMs = nowMs;
    // An open connection's data may be shorter than a challenge with the runs, which its client has already.
    const runs = connection.channel ? [] : this.runs;
    this.transmit(sealChallenge(connection.sealer, { token: challenge.token, runs }), peer);
  }

  private acceptResponse(connection: ServerConnection, response: ChallengeResponse, from: Peer, nowMs: number): void {
    const { challenge } = connection;
    // A wrong token may answer an earlier challenge. Were that to void this one, whose answer is on its way, each answer
    // would void the next for ever. The rate limit keeps guessing hopeless.
    if (challenge?.token !== response.token || !samePeer(challenge.peer, from)) return;
    connection.challenge = undefined;
    connection.peer = challenge.peer;
    this.config.network.peerChanged?.(connection.id, connection.tokenHash, connection.peer);
    connection.lastReceivedMs = nowMs;
    if (connection.channel) return;

    const onControl = (message: Uint8Array): void => this.listener.control(connection, decodeClientControl(message));
    this.open.push(connection);
    this.listener.established(connection, connection.establish(onControl, nowMs - challenge.firstMs), response);
  }

  private cut(connection: ServerConnection): void {
    this.byId.delete(connection.id);
    if (!connection.channel) return;
    this.open.splice(this.open.indexOf(connection), 1);
    this.config.network.peerChanged?.(connection.id, connection.tokenHash, undefined);
    if (connection.closeByMs === undefined) this.listener.lost(connection);
  }

  private transmit(datagram: Uint8Array, to: Peer): void {
    this.counters.sentPackets++;
    this.counters.sentBytes += datagram.length;
    this.config.network.send(datagram, to);
  }
}

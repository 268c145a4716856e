import type { Layout } from '#core/sim';
import {
  Channel,
  connectionTag,
  CONTROL_MESSAGE,
  decodeRoomControl,
  encodeControl,
  MalformedError,
  PacketType,
  readChallenge,
  refuseShape,
  Sealer,
  sealHello,
  sealResponse,
} from '#core/wire';
import type { Body, Challenge, Cipher, ClientControl, Credentials, RoomControl, Run } from '#core/wire';

const HELLO_INTERVAL_MS = 100;

export interface ConnectionOwner {
  transmit(datagram: Uint8Array): void;
  /** See `ChallengeResponse`. */
  previousTag(runs: readonly Run[]): number;
  /** The room has sent its first data. */
  openBody(channel: Channel, runs: readonly Run[], tag: number): Body;
}

/** A client's end of one connection: the handshake, and then the channel. */
export class ClientConnection {
  channel: Channel | undefined;
  /** Whether anything at all has come from the room. */
  answered = false;
  /** Control messages that have come and are not yet acted on. */
  readonly inbox: RoomControl[] = [];
  nextHelloMs: number;
  private readonly sealer: Sealer;
  private runs: readonly Run[] = [];
  private startedMs: number;
  private handshakeRttMs = 0;

  constructor(
    private readonly credentials: Credentials,
    cipher: Cipher,
    private readonly layout: Layout,
    private readonly owner: ConnectionOwner,
    nowMs: number,
  ) {
    this.sealer = new Sealer('client', credentials, cipher);
    this.startedMs = this.nextHelloMs = nowMs;
  }

  /** The transport has changed, so round trips that were measured on the old one no longer apply. */
  reroute(nowMs: number): void {
    this.startedMs = this.nextHelloMs = nowMs;
  }

  /** Sends a hello, until data comes. Each hello draws a challenge, so this repeats a lost response too. */
  greet(nowMs: number): void {
    if (nowMs < this.nextHelloMs) return;
    this.nextHelloMs = nowMs + HELLO_INTERVAL_MS;
    this.owner.transmit(sealHello(this.sealer));
  }

  tell(control: ClientControl): void {
    this.channel?.send(CONTROL_MESSAGE, encodeControl(control));
  }

  /** Returns whether the datagram was a valid one from the room. */
  receive(datagram: Uint8Array, nowMs: number): boolean {
    const payload = refuseShape(datagram, 'room') ?? this.sealer.open(datagram);
    if (typeof payload === 'string') return false;
    if (!this.answered) this.handshakeRttMs = nowMs - this.startedMs;
    this.answered = true;
    try {
      if (datagram[0] === PacketType.challenge) this.respond(readChallenge(payload));
      else (this.channel ?? this.establish()).read(payload, nowMs);
      return true;
    } catch (error) {
      if (error instanceof MalformedError) return false;
      throw error;
    }
  }

  private respond({ token, runs }: Challenge): void {
    if (runs.length > 0) this.runs = runs;
    const previousTag = this.owner.previousTag(this.runs);
    this.owner.transmit(sealResponse(this.sealer, { token, layoutHash: this.layout.hash, previousTag }));
  }

  private establish(): Channel {
    if (this.runs.length === 0) throw new MalformedError('data came before a challenge');
    const channel = new Channel(
      this.sealer,
      (message) => this.inbox.push(decodeRoomControl(message, this.layout)),
      this.handshakeRttMs,
    );
    channel.body = this.owner.openBody(channel, this.runs, connectionTag(this.runs, this.credentials.connectionId));
    return (this.channel = channel);
  }
}

import { PacketType } from '#core/wire';
import * as limits from './limits.js';
import type { Socket, SocketListener } from './platform.js';

export interface ChangeoverOptions {
  nowMs(): number;
  /** From 0 to 1. */
  random(): number;
  rttMs(): number;
  openRelay(listener: SocketListener): Socket;
  /** Undefined once the server has said that it has no gateway. */
  openChannel(listener: SocketListener): Socket | undefined;
  /** `nextDueMs` or `onChannel` may have changed. */
  changed(): void;
}

/**
 * - `relay`: there is no channel, and the next is tried at the deadline.
 * - `opening`: the channel is being negotiated.
 * - `probing`: packets alternate between the two. Each repeats the inputs of the one before, so either is enough.
 * - `channel`: the channel carries everything, and the WebSocket stays open in reserve.
 */
type Stage = 'relay' | 'opening' | 'probing' | 'channel';

/**
 * One connection's transport: a WebSocket, and a data channel whenever one works. To the room a change is only a change
 * of address, which it follows once the new one has answered a challenge. So no state is lost or sent twice.
 */
export class Changeover implements Socket {
  private stage: Stage = 'relay';
  private deadlineMs = Infinity;
  private relay: Socket | undefined;
  private channel: Socket | undefined;
  /** When the WebSocket is next opened anew. */
  private relayDueMs = Infinity;
  private challenged: Socket | undefined;
  private probes = 0;
  private retryMs: number = limits.MIN_CHANNEL_RETRY_MS;
  private workingSinceMs = Infinity;
  private lastDataMs: number | undefined;
  /** A stall extends each deadline only once, since every timer of a hidden tab is late. */
  private discountedStall = false;
  /** Between the room's data packets. It starts high, so that a slow room is not taken for a silent one. */
  private meanGapMs = 100;

  constructor(
    private readonly options: ChangeoverOptions,
    private readonly listener: SocketListener,
  ) {
    this.openRelay(listener.ready);
  }

  get onChannel(): boolean {
    return this.stage === 'channel';
  }

  get nextDueMs(): number {
    return Math.min(this.deadlineMs, this.relayDueMs);
  }

  send(datagram: Uint8Array): void {
    if (this.stage === 'channel') this.channel!.send(datagram);
    else if (this.stage !== 'probing') this.relay?.send(datagram);
    else if (datagram[0] === PacketType.response) this.challenged?.send(datagram);
    else (this.probes++ % 2 === 0 ? this.relay : this.channel)?.send(datagram);
  }

  advance(): void {
    const nowMs = this.options.nowMs();
    // A timer this late means that this program was stalled, and has yet to read the packets that came meanwhile.
    if (nowMs - this.nextDueMs > limits.STALL_MS && !this.discountedStall) {
      this.discountedStall = true;
      this.deadlineMs = Math.max(this.deadlineMs, nowMs + limits.STALL_MS);
      this.relayDueMs = Math.max(this.relayDueMs, nowMs + limits.STALL_MS);
    }
    if (nowMs >= this.relayDueMs) this.openRelay();
    if (nowMs < this.deadlineMs) return;
    if (this.stage === 'relay') this.openChannel();
    else if (this.stage === 'channel') this.fallBack('the data channel went silent', 'probing');
    else this.dropChannel();
  }

  close(): void {
    this.relay?.close();
    this.channel?.close();
    this.relay = this.channel = undefined;
    this.relayDueMs = Infinity;
    this.enter('relay', Infinity);
  }

  private openRelay(ready = (): void => {}): void {
    this.relay?.close();
    this.relayDueMs = Infinity;
    const relay: Socket = (this.relay = this.options.openRelay({
      ready,
      datagram: (datagram) => {
        this.relayDueMs = Infinity;
        this.deliver(datagram, relay);
      },
      closed: (cause) => {
        this.relay = undefined;
        if (!this.onChannel) return this.listener.closed(cause);
        // A lobby or a proxy has gone. Play goes on over the channel, whose gateway may be the host's own.
        this.relayDueMs = this.options.nowMs() + limits.RELAY_REOPEN_MS * (0.5 + this.options.random());
        this.options.changed();
      },
    }));
  }

  private openChannel(): void {
    const channel = (this.channel = this.options.openChannel({
      ready: () => {
        if (this.stage === 'opening') this.enter('probing', limits.CHANNEL_PROBE_MS + this.options.rttMs());
        this.options.changed();
      },
      datagram: (datagram) => {
        this.onChannelPacket();
        this.deliver(datagram, channel!);
      },
      closed: (cause) => {
        if (this.onChannel) this.fallBack(cause, 'relay');
        else this.dropChannel();
        this.options.changed();
      },
    }));
    if (channel) this.enter('opening', limits.CHANNEL_OPEN_TIMEOUT_MS);
    else this.enter('relay', Infinity);
  }

  private onChannelPacket(): void {
    const nowMs = this.options.nowMs();
    if (!this.onChannel) {
      this.workingSinceMs = nowMs;
      this.relayDueMs = Infinity;
    }
    if (nowMs - this.workingSinceMs > limits.CHANNEL_STABLE_MS) this.retryMs = limits.MIN_CHANNEL_RETRY_MS;
    const { gaps, minMs, maxMs } = limits.CHANNEL_SILENCE;
    // After the first challenge the room needs a round trip to follow.
    const followMs = this.onChannel ? 0 : this.options.rttMs();
    this.enter('channel', Math.min(maxMs, followMs + Math.max(minMs, gaps * this.meanGapMs)));
  }

  private deliver(datagram: Uint8Array, from: Socket): void {
    const nowMs = this.options.nowMs();
    if (datagram[0] === PacketType.challenge) this.challenged = from;
    else {
      // The first data shows that the room has taken this connection, so a channel is worth its cost.
      if (this.lastDataMs === undefined) this.enter('relay', 0);
      else this.meanGapMs += (Math.min(nowMs - this.lastDataMs, limits.CHANNEL_SILENCE.maxMs) - this.meanGapMs) / 8;
      this.lastDataMs = nowMs;
    }
    this.listener.datagram(datagram);
  }

  private fallBack(cause: string, to: 'probing' | 'relay'): void {
    if (!this.relay) return this.listener.closed(cause);
    if (to === 'relay') this.dropChannel();
    else this.enter('probing', limits.CHANNEL_PROBE_MS);
    // A change of network kills the WebSocket too, and the browser can take a minute to notice.
    this.relayDueMs = this.options.nowMs() + this.options.rttMs() + this.meanGapMs + limits.RELAY_ANSWER_MS;
  }

  private dropChannel(): void {
    this.channel?.close();
    this.channel = undefined;
    // With jitter, since a gateway that restarts drops all its peers at once.
    this.enter('relay', this.retryMs * (0.75 + this.options.random() / 2));
    this.retryMs = Math.min(2 * this.retryMs, limits.MAX_CHANNEL_RETRY_MS);
  }

  private enter(stage: Stage, forMs: number): void {
    this.stage = stage;
    this.discountedStall = false;
    this.deadlineMs = this.options.nowMs() + forMs;
  }
}

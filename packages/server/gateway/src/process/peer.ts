import { randomBytes } from 'node:crypto';
import { createSocket, type Socket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { performance } from 'node:perf_hooks';
import type { DataChannel, PeerConnection } from 'node-datachannel';
import { MAX_DATAGRAM_BYTES } from '#core/wire';
import * as limits from '../limits.js';
import type { PacketCounts, PeerCloseReason, UdpEndpoint } from '../protocol.js';

export interface PeerListener {
  opened(): void;
  /** Called once, whoever closed it. */
  closed(reason: PeerCloseReason): void;
}

/**
 * With `maxRetransmits: 0` each loss halves SCTP's window, and at 5% loss full packets queue for many seconds. The
 * library abandons a message whose lifetime is over before it counts it as lost. The test under loss guards that.
 */
const CHANNEL = { negotiated: true, id: 0, unordered: true, maxPacketLifeTime: 1 };

/** One client's data channel, joined to a UDP socket that is connected to one room. */
export class GatewayPeer {
  private readonly channel: DataChannel;
  private socket: Socket | undefined;
  private connected = false;
  private closed = false;
  private readonly createdMs = performance.now();
  private lastFromClientMs = 0;
  private lastFromRoomMs = 0;
  private packetsSinceCheck = 0;

  constructor(
    private readonly connection: PeerConnection,
    room: UdpEndpoint,
    private readonly counts: PacketCounts,
    private readonly listener: PeerListener,
  ) {
    this.channel = connection.createDataChannel('roomkeep', CHANNEL);
    this.channel.onOpen(() => void this.connect(room).catch(() => this.close('room_silent')));
    this.channel.onMessage((message) => this.fromClient(message));
    this.channel.onClosed(() => this.close('closed'));
    // The library frees a connection only through this callback, so it must be set.
    connection.onStateChange((state) => {
      if (state === 'failed' || state === 'closed') this.close(this.socket ? 'closed' : 'never_opened');
    });
    // Nothing would read a second channel, so its messages would pile up.
    connection.onDataChannel((extra) => {
      extra.onClosed(() => {});
      extra.close();
      this.close('junk');
    });
  }

  answer(offer: string): string {
    this.connection.setRemoteDescription(offer, 'offer');
    // The shared port tells peers apart by this name, and the library's own has only four characters.
    const [iceUfrag, icePwd] = [12, 18].map((bytes) => randomBytes(bytes).toString('base64'));
    this.connection.setLocalDescription('answer', { iceUfrag, icePwd });
    return this.connection.localDescription()!.sdp;
  }

  /** Call it once a second. */
  check(nowMs: number): void {
    this.packetsSinceCheck = 0;
    if (!this.socket) {
      if (nowMs - this.createdMs > limits.OPEN_TIMEOUT_MS) this.close('never_opened');
    } else if (nowMs - this.lastFromRoomMs > limits.ROOM_SILENCE_MS) this.close('room_silent');
  }

  close(reason: PeerCloseReason): void {
    if (this.closed) return;
    this.closed = true;
    this.connected = false;
    this.socket?.close();
    this.channel.close();
    this.connection.close();
    this.listener.closed(reason);
  }

  private async connect({ host, port }: UdpEndpoint): Promise<void> {
    const { address, family } = await lookup(host);
    if (this.closed || this.socket) return;
    this.lastFromRoomMs = performance.now();
    this.socket = createSocket(family === 6 ? 'udp6' : 'udp4')
      .on('message', (datagram) => this.fromRoom(datagram))
      // Most often the room's port has closed. Another room may get it next, which this peer must not reach.
      .on('error', () => this.close('room_silent'));
    this.socket.connect(port, address, () => (this.connected = !this.closed));
    this.listener.opened();
  }

  private fromClient(message: string | Buffer | ArrayBuffer): void {
    const isDatagram = Buffer.isBuffer(message) && message.length <= MAX_DATAGRAM_BYTES;
    if (!isDatagram || ++this.packetsSinceCheck > limits.MAX_PACKETS_PER_SECOND) return this.close('junk');
    if (!this.connected) return;
    this.lastFromClientMs = performance.now();
    this.counts.toRoom++;
    this.socket!.send(message);
  }

  private fromRoom(datagram: Buffer): void {
    this.lastFromRoomMs = performance.now();
    // A queued packet would be stale by the time that it left, and the room reads a drop as a sign to send less.
    if (this.lastFromRoomMs - this.lastFromClientMs > limits.CLIENT_SILENCE_MS || this.channel.bufferedAmount() > 0) {
      this.counts.dropped++;
      return;
    }
    try {
      this.channel.sendMessageBinary(datagram);
      this.counts.toClient++;
    } catch {
      // The library's threads have closed the channel, and its callback is still on the way.
      this.close('closed');
    }
  }
}

import { MAX_DATAGRAM_BYTES } from '#core/wire';
import type { LockstepSettings } from './settings.js';

const FIRST_BYTES = MAX_DATAGRAM_BYTES / 2;
const GROWTH = 1.5;
/** Beyond the round trip, an ack waits for a packet at each end. Anything more than this is a queue. */
const ACK_WAIT_PACKETS = 3;

/**
 * The one time when a room's packets differ in size: while a client is welcomed or loads the world, they grow to
 * what its link carries. A link that only just fits the usual packets would keep the resulting queue for ever, so
 * they then go unpadded until it has drained.
 */
export class Loading {
  packetBytes = FIRST_BYTES;
  private readonly roundTripPackets: number;
  private newestCounter = 0;
  private queued = false;
  /** What was sent beyond the usual packets. No queue of its making is longer than that. */
  private excessBytes = 0;

  constructor(
    private readonly settings: LockstepSettings,
    rttMs: number,
  ) {
    this.roundTripPackets = (rttMs * settings.packetsPerSecond) / 1000 + ACK_WAIT_PACKETS;
  }

  get drained(): boolean {
    return !this.queued || this.excessBytes <= 0;
  }

  sent(counter: number, datagramBytes: number): void {
    this.newestCounter = counter;
    this.excessBytes += datagramBytes - this.settings.packetBytes;
  }

  onAck(counter: number, received: boolean): void {
    if (received) this.queued = this.newestCounter - counter > this.roundTripPackets;
    const bytes = Math.ceil(received && this.drained ? this.packetBytes * GROWTH : this.packetBytes / 2);
    this.packetBytes = Math.min(Math.max(bytes, this.settings.packetBytes), MAX_DATAGRAM_BYTES);
  }
}

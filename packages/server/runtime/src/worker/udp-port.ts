import type { Peer } from '#core/room';
import { CROWDED } from '../limits.js';

export interface PortListener {
  /** Datagrams have been read, and are about to be received. */
  onRead(): void;
  /** The bytes are valid only during the call. */
  receive(datagram: Uint8Array, from: Peer, nowMs: number): void;
  countUnsent(): void;
}

/** A match's own socket. */
export abstract class UdpPort {
  /** Whether it reads and sends only while the event loop turns. */
  abstract readonly needsEventLoop: boolean;
  private readThisWindow = 0;
  private windowEndMs = 0;
  private wasCrowded = false;

  /** The bytes are copied. */
  abstract send(datagram: Uint8Array, to: Peer): void;

  /** Hands the kernel whatever `send` has kept back. Call it before another port is used. */
  flush(): void {}

  close(): void {}

  /** Delivers up to `DATAGRAMS_PER_READ`, and returns how many were delivered since the last call. */
  read(): number {
    const count = this.readBatch();
    this.readThisWindow += count;
    return count;
  }

  /** Datagrams come so fast that the kernel's buffer could fill between two ticks. */
  crowded(nowMs: number): boolean {
    const full = this.readThisWindow > CROWDED.datagrams;
    if (nowMs >= this.windowEndMs) {
      this.wasCrowded = full;
      this.readThisWindow = 0;
      this.windowEndMs = nowMs + CROWDED.windowMs;
    }
    return this.wasCrowded || full;
  }

  protected abstract readBatch(): number;
}

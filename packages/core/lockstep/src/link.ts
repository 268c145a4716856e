import { sealingBytes } from '#core/wire';
import type { BitReader, BitWriter, Body, Role } from '#core/wire';
import { RedundantSender } from './redundant.js';

/** The most that a channel spends on its ack and its flags. */
const CHANNEL_BITS = 27;
/** Repeats come before the reliable stream up to this size, so that play stays smooth during a repair. */
const PROTECTED_REPEAT_BITS = 64;

/** What the two ends of a lockstep connection share: packets of one size, in which turns and orders come first. */
export abstract class Link implements Body {
  abstract readonly packetBytes: number;
  abstract readonly padded: boolean;
  protected readonly sender = new RedundantSender();

  constructor(private readonly role: Role) {}

  get streamBytes(): number {
    const wanted = this.sender.bitsWanted(0) + Math.min(this.sender.bitsWanted(1), PROTECTED_REPEAT_BITS);
    const free = (this.packetBytes - sealingBytes(this.role)) * 8 - CHANNEL_BITS - wanted;
    return Math.max(0, free >> 3);
  }

  write(writer: BitWriter, endBit: number, counter: number): void {
    this.sender.write(writer, endBit, counter);
  }

  onAck(counter: number, received: boolean): void {
    this.sender.onAck(counter, received);
  }

  abstract read(reader: BitReader, late: boolean, nowMs: number): void;
  abstract message(kind: number, message: Uint8Array): void;
}

import type { SlotArrays } from './slot-arrays.js';

/** A whole record goes in this many packets. While they are on their way, later packets only say that it still holds. */
export const WHOLE_COPIES = 2;

/**
 * Which of one client's packets carried what, and how far its acks have come. All are counted in publications, but for
 * losses: a world that is paused, or ticks slowly, sends each publication in several packets.
 */
export class SendLog {
  /** Each packet's baseline: the newest that was acknowledged, of those that are built on. */
  baseline = 0;
  /** The first that was acknowledged on this connection. The client has kept no table of an earlier one. */
  firstBaseline = Infinity;
  lastWritten = 0;
  /** Whether the packet being written is of the same publication as the one before. */
  isRepeat = false;
  /** Every one from this on has been sent with nothing left out. */
  private fullySentSince = 1;
  /** By entity: the last two that had its record. They are noted only while the client is not `inStep`. */
  readonly lastSent: Int32Array;
  private readonly sentBefore: Int32Array;
  /** Packets are numbered from 1: the last that was written, and the last that was acknowledged. */
  private lastPacket = 0;
  private lastAckedPacket = 0;
  /** The last packet with a further copy of a whole record that did not directly follow the copy before it. */
  private lastLoneCopyPacket = 0;
  /** The publication of the packet before this one, if that was its first packet; otherwise 0. */
  private justBefore = 0;

  constructor(arrays: SlotArrays) {
    this.lastSent = arrays.take(Int32Array);
    this.sentBefore = arrays.take(Int32Array);
  }

  /** Whether the client has the whole world as of its baseline, and has been sent all that has changed since. */
  get inStep(): boolean {
    return this.fullySentSince <= this.baseline;
  }

  /** Returns the packet's number. */
  beginPacket(publication: number): number {
    if (publication > this.lastWritten + 1) this.fullySentSince = publication;
    this.justBefore = this.isRepeat ? 0 : this.lastWritten;
    this.isRepeat = publication === this.lastWritten;
    this.lastWritten = publication;
    return ++this.lastPacket;
  }

  /** The client lacks something that the packets so far would have brought. */
  fallBehind(): void {
    this.fullySentSince = this.lastWritten + 1;
  }

  /** `owedSince` is when the entity was shown, if the client has yet to acknowledge it; otherwise Infinity. */
  noteRecord(entity: number, owedSince: number): void {
    const previous = this.lastSent[entity];
    if (previous === this.lastWritten) return;
    if (previous >= owedSince && previous !== this.justBefore) this.lastLoneCopyPacket = this.lastPacket;
    this.sentBefore[entity] = previous;
    this.lastSent[entity] = this.lastWritten;
  }

  /** Returns whether the publication becomes the baseline. For a client in step, only a multiple of `stride` does. */
  acknowledge(packet: number, publication: number, stride: number): boolean {
    // So many losses in a row may have taken every copy of some record that later packets say still holds.
    const riskyLosses = this.lastAckedPacket < this.lastLoneCopyPacket ? 1 : WHOLE_COPIES;
    const losses = packet - this.lastAckedPacket - 1;
    if (losses >= riskyLosses) this.fallBehind();
    this.lastAckedPacket = packet;
    if (this.inStep && publication % stride !== 0) return false;
    this.baseline = publication;
    this.firstBaseline = Math.min(this.firstBaseline, publication);
    return true;
  }

  forgetConnection(): void {
    this.baseline = 0;
    this.lastAckedPacket = this.lastPacket;
    this.firstBaseline = Infinity;
    if (this.lastPacket > 0) this.lastSent.fill(0);
    this.fallBehind();
  }

  /** Whether enough copies of a row that dates from `since` were sent, of which one may yet be acknowledged. */
  isOnItsWay(entity: number, since: number): boolean {
    const { baseline } = this;
    if (since >= this.fullySentSince && since > baseline) return this.lastWritten - since >= WHOLE_COPIES;
    return this.copiesSince(entity, since) === WHOLE_COPIES && this.lastSent[entity] > baseline;
  }

  copiesSince(entity: number, since: number): number {
    return Number(this.lastSent[entity] >= since) + Number(this.sentBefore[entity] >= since);
  }
}

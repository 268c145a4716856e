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
  /** Packets are numbered from 1: the last that was written, acknowledged, and written while not `inStep`. */
  private lastPacket = 0;
  private lastAckedPacket = 0;
  private lastPacketBehind = 0;

  constructor(slotCount: number) {
    this.lastSent = new Int32Array(slotCount);
    this.sentBefore = new Int32Array(slotCount);
  }

  /** Whether the client has the whole world as of its baseline, and has been sent all that has changed since. */
  get inStep(): boolean {
    return this.fullySentSince <= this.baseline;
  }

  /** Returns the packet's number. */
  beginPacket(publication: number): number {
    if (publication > this.lastWritten + 1) this.fullySentSince = publication;
    this.isRepeat = publication === this.lastWritten;
    this.lastWritten = publication;
    this.lastPacket++;
    if (!this.inStep) this.lastPacketBehind = this.lastPacket;
    return this.lastPacket;
  }

  /** The client lacks something that the packets so far would have brought. */
  fallBehind(): void {
    this.fullySentSince = this.lastWritten + 1;
    this.lastPacketBehind = this.lastPacket;
  }

  noteRecord(entity: number): void {
    if (this.lastSent[entity] === this.lastWritten) return;
    this.sentBefore[entity] = this.lastSent[entity];
    this.lastSent[entity] = this.lastWritten;
  }

  /** Returns whether the publication becomes the baseline. For a client in step, only a multiple of `stride` does. */
  acknowledge(packet: number, publication: number, stride: number): boolean {
    // So many losses in a row may have taken every copy of some record. Only in step are its copies in consecutive packets.
    const riskyLosses = this.lastAckedPacket < this.lastPacketBehind ? 1 : WHOLE_COPIES;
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
    this.lastSent.fill(0);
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

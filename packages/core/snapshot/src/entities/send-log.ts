/** A whole record goes in this many packets. While they are on their way, later packets only say that it still holds. */
export const WHOLE_COPIES = 2;

/** Which of one client's packets carried what, and how far its acks have come. All are counted in publications. */
export class SendLog {
  /** Each packet's baseline: the newest that was acknowledged, of those that are built on. */
  baseline = 0;
  private newestAcked = 0;
  /** The first that was acknowledged on this connection. The client has kept no table of an earlier one. */
  firstBaseline = Infinity;
  lastWritten = 0;
  /** Every one from this on has been sent with nothing left out. */
  private fullySentSince = 1;
  private lastWrittenBehind = 0;
  /** By entity: the last two that had its record. They are noted only while the client is not `inStep`. */
  readonly lastSent: Int32Array;
  private readonly sentBefore: Int32Array;

  constructor(slotCount: number) {
    this.lastSent = new Int32Array(slotCount);
    this.sentBefore = new Int32Array(slotCount);
  }

  /** Whether the client has the whole world as of its baseline, and has been sent all that has changed since. */
  get inStep(): boolean {
    return this.fullySentSince <= this.baseline;
  }

  beginPacket(publication: number): void {
    if (publication > this.lastWritten + 1) this.fullySentSince = publication;
    this.lastWritten = publication;
    if (!this.inStep) this.lastWrittenBehind = publication;
  }

  /** The client lacks something that the packets so far would have brought. */
  fallBehind(): void {
    this.fullySentSince = this.lastWritten + 1;
    this.lastWrittenBehind = this.lastWritten;
  }

  noteRecord(entity: number): void {
    if (this.lastSent[entity] === this.lastWritten) return;
    this.sentBefore[entity] = this.lastSent[entity];
    this.lastSent[entity] = this.lastWritten;
  }

  /** Returns false if later packets are not to build on it, since the client is in step and `stride` does not divide it. */
  acknowledge(publication: number, stride: number): boolean {
    // Every copy of some record may have been lost. While a client is behind, its copies are not in consecutive packets.
    const riskyLosses = this.newestAcked < this.lastWrittenBehind ? 1 : WHOLE_COPIES;
    if (publication - this.newestAcked > riskyLosses) this.fallBehind();
    this.newestAcked = publication;
    if (this.inStep && publication % stride !== 0) return false;
    this.baseline = publication;
    this.firstBaseline = Math.min(this.firstBaseline, publication);
    return true;
  }

  forgetConnection(): void {
    this.baseline = this.newestAcked = 0;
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

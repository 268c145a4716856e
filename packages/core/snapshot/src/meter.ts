import type { BitReader } from '#core/wire';

/** What entities cost apart from their fields: which they are, whose, and when they come and go. */
export const ENTITY_FRAMING = 'entities';

/** Counts the bits of snapshots as they are read, by what they describe. */
export class Meter {
  readonly bits = new Map<string, number>();
  private bitsLeft = 0;

  /** What the reader has passed so far counts for nothing. */
  skip(reader: BitReader): void {
    this.bitsLeft = reader.bitsLeft;
  }

  /** What it has passed since the last call counts for `name`. */
  charge(reader: BitReader, name: string): void {
    this.bits.set(name, (this.bits.get(name) ?? 0) + this.bitsLeft - reader.bitsLeft);
    this.skip(reader);
  }
}

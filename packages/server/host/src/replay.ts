import { dropOldestParts, RecordError } from '#core/record';
import type { RoomProgress } from '#server/cluster';
import { MAX_QUEUED_REPLAY_BYTES, MAX_REPLAY_BYTES, MAX_WORLD_REPLAY_BYTES, RETAINED_REPLAY_BYTES } from './limits.js';

/** The end of a replay that is being recorded: what has yet to be stored, and some of what has been. */
export class ReplayTail {
  private buffer: Uint8Array = new Uint8Array();
  /** Where in the replay the buffer starts. */
  private start: number;
  private stored: number;
  private trimAtBytes = MAX_WORLD_REPLAY_BYTES;

  /** `length` bytes are in the directory already. */
  constructor(public length: number) {
    this.start = this.stored = length;
  }

  /** False if it does not fit. */
  append(bytes: Uint8Array): boolean {
    const length = this.length + bytes.length;
    if (length > MAX_REPLAY_BYTES || length - this.stored > MAX_QUEUED_REPLAY_BYTES) return false;
    if (length - this.start > this.buffer.length) {
      const start = Math.max(this.start, this.stored - RETAINED_REPLAY_BYTES);
      const grown = new Uint8Array(2 * (length - start));
      grown.set(this.from(start));
      this.buffer = grown;
      this.start = start;
    }
    this.buffer.set(bytes, this.length - this.start);
    this.length = length;
    return true;
  }

  unstored(): RoomProgress['replay'] {
    return { offset: this.stored, bytes: this.from(this.stored) };
  }

  markStored({ offset, bytes }: RoomProgress['replay']): void {
    this.stored = offset + bytes.length;
  }

  /** The directory has lost the end of the replay, or all of it. False if nothing earlier is here to be written again. */
  rewind(): boolean {
    if (this.stored === this.start) return false;
    this.stored = this.start;
    return true;
  }

  /** Whether a world's replay should drop its oldest parts. */
  get isOverBound(): boolean {
    return this.length > this.trimAtBytes;
  }

  /**
   * Drops the oldest parts, given the bytes that are stored. The rest is then written over the start of those. False if the
   * replay cannot be read.
   */
  trim(stored: Uint8Array): boolean {
    try {
      this.buffer = dropOldestParts(Buffer.concat([stored, this.from(this.stored)]), MAX_WORLD_REPLAY_BYTES / 2);
    } catch (error) {
      if (error instanceof RecordError) return false;
      throw error;
    }
    this.length = this.buffer.length;
    this.start = this.stored = 0;
    // The newest part is kept even if it alone is too long.
    this.trimAtBytes = Math.max(MAX_WORLD_REPLAY_BYTES, 2 * this.length);
    return true;
  }

  private from(offset: number): Uint8Array {
    return this.buffer.subarray(offset - this.start, this.length - this.start);
  }
}

// What a match goes on from: its newest sound checkpoint, and the increments that were stored after it.
import { crc32 } from 'node:zlib';
import { decodeCheckpoint, incrementsAfter, RecordError } from '#core/record';
import type { StoredMatch } from '#server/cluster';

export interface ResumePoint {
  /** The build that saved the checkpoint and ran the increments. No other can run them again. */
  readonly build: string;
  readonly checkpoint: Uint8Array;
  readonly increments: readonly Uint8Array[];
}

export interface StoredPoint extends ResumePoint {
  /** Where the replay goes on from, so that it holds no tick that a restore undid. 0 if the match has no replay. */
  readonly replayBytes: number;
  /** False if later ticks were stored, or may have been. */
  readonly isLatest: boolean;
}

/** Throws the `RecordError` of a checkpoint that a newer Roomkeep wrote. */
export function findResumePoint({ checkpoints, frames }: StoredMatch, onDamage: () => void): StoredPoint | undefined {
  for (const [index, stored] of checkpoints.entries()) {
    try {
      const { checkpoint, replayBytes } = unwrap(stored);
      const decoded = decodeCheckpoint(checkpoint);
      const { increments, isComplete } = incrementsAfter(decoded, frames);
      return {
        build: decoded.build,
        checkpoint,
        increments,
        replayBytes: replayBytes ?? decoded.replayBytes ?? 0,
        isLatest: isComplete && (index === 0 || increments.length > 0),
      };
    } catch (error) {
      if (!(error instanceof RecordError) || error.problem !== 'damaged') throw error;
      onDamage();
    }
  }
  return undefined;
}

/** Version 1 put eight bytes before a checkpoint: the CRC-32 of all that follows it, and the replay's length. */
function unwrap(stored: Uint8Array): { checkpoint: Uint8Array; replayBytes?: number } {
  const bytes = Buffer.from(stored.buffer, stored.byteOffset, stored.length);
  const isWrapped = bytes.toString('latin1', 8, 12) === 'RKCP' && bytes.readUInt32LE(0) === crc32(bytes.subarray(4));
  // A copy, since a view would take all of its buffer to the match's thread.
  if (!isWrapped) return { checkpoint: Uint8Array.from(bytes) };
  return { checkpoint: Uint8Array.from(bytes.subarray(8)), replayBytes: bytes.readUInt32LE(4) };
}

// What a match adds to its last checkpoint, several times a second: the frames since, and the room's own bytes.
import { Frame, type Simulation } from '#core/sim';
import { BitReader, concatenate, MalformedError } from '#core/wire';
import { blockLength, bytesOf, decoding, readBlock, readJson, readStart, writeBlock, writeJson } from './block.js';
import { decodeCheckpoint, type Checkpoint } from './checkpoint.js';
import { decodeChunk, type StoredChunk } from './chunk.js';
import { readFrame } from './frames.js';
import { type BackEndNotes, isBackEndNotes } from './notes.js';

/** `chunk` is from a `Recorder`, and has at least one tick. `room` and `notes` are as in a checkpoint of its last. */
export function encodeIncrement(chunk: Uint8Array, room: Uint8Array, notes?: BackEndNotes): Uint8Array {
  const flaggedNotes = bytesOf((writer) => {
    writer.write(notes ? 1 : 0, 8);
    if (notes) writeJson(writer, notes);
  });
  return writeBlock('increment', chunk, flaggedNotes, room);
}

interface StoredIncrement {
  readonly chunk: StoredChunk;
  readonly chunkBytes: Uint8Array;
  readonly notes: BackEndNotes | undefined;
  readonly room: Uint8Array;
}

function decodeIncrement(bytes: Uint8Array): StoredIncrement {
  const payload = readBlock('increment', bytes);
  const length = blockLength(payload);
  const [notes, room] = readStart(payload.subarray(length), (reader) =>
    reader.read(8) ? readJson(reader) : undefined,
  );
  if (notes !== undefined && !isBackEndNotes(notes)) throw new MalformedError('its "notes" is not valid');
  return { chunk: decodeChunk(payload), chunkBytes: payload.subarray(0, length), notes, room };
}

/** The notes of the increments that have any, in order. */
export function notesOf(checkpoint: Uint8Array, increments: readonly Uint8Array[]): BackEndNotes[] {
  return [decodeCheckpoint(checkpoint), ...increments.map(decodeIncrement)].flatMap(({ notes }) => notes ?? []);
}

/**
 * Picks, from increments that lie end to end, those that lead on from a checkpoint under its build. `isComplete` is false
 * if there are later ticks that they do not reach.
 */
export function incrementsAfter(
  { tick, build }: Pick<Checkpoint, 'tick' | 'build'>,
  stored: Uint8Array,
): { increments: Uint8Array[]; isComplete: boolean } {
  const increments: Uint8Array[] = [];
  let newestTick = tick;
  try {
    for (; stored.length > 0; stored = stored.subarray(blockLength(stored))) {
      const { firstTick, tickCount, builds } = decodeIncrement(stored).chunk;
      newestTick = Math.max(newestTick, firstTick + tickCount - 1);
      if (firstTick !== tick + 1 || builds.some((note) => note.build !== build)) continue;
      increments.push(Uint8Array.from(stored.subarray(0, blockLength(stored))));
      tick += tickCount;
    }
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    newestTick = Infinity;
  }
  return { increments, isComplete: tick === newestTick };
}

/** These increments' part of the replay. */
export function replayChunksOf(increments: readonly Uint8Array[]): Uint8Array {
  return concatenate(increments.map((bytes) => decodeIncrement(bytes).chunkBytes));
}

/**
 * Runs the ticks of increments that lead on from the simulation's, and returns the room's bytes after the last. Throws a
 * `RecordError` or a `RulesFault`.
 */
export function runIncrements(simulation: Simulation, increments: readonly Uint8Array[]): Uint8Array | undefined {
  return decoding('checkpoint', () => {
    const decoded = increments.map(decodeIncrement);
    for (const { chunk } of decoded) {
      if (chunk.firstTick !== simulation.state.totalTick + 1) throw new MalformedError('frames are missing after it');
      const [reader, frame] = [new BitReader(chunk.frames), new Frame(simulation.layout)];
      for (let left = chunk.tickCount; left > 0; left--) {
        readFrame(reader, simulation.layout, frame, chunk.version);
        simulation.step(frame);
      }
    }
    return decoded.at(-1)?.room;
  });
}

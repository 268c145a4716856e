// A run of ticks, and what was noted during them. All but the frames can be read without the game.
import { cutText } from '#core/sim';
import { MalformedError } from '#core/wire';
import { bytesOf, readJson, readStart, writeBlock, writeJson } from './block.js';
import { MAX_ERROR_BYTES } from './limits.js';
import { inShape, isCount, isText, optional, type Shape } from './shapes.js';

export interface ReplayEnd {
  readonly reason: string;
  /** For a crash, the tick that threw. */
  readonly tick: number;
  readonly error?: string;
}
/** Without a tick, the match ended where its frames do. */
export type NotedEnd = Omit<ReplayEnd, 'tick'> & { readonly tick?: number };

/** From this tick on, a seat has this name. */
export interface NameNote {
  readonly tick: number;
  readonly player: number;
  readonly name: string;
}

/** From this tick on, these rules ran. */
export interface BuildNote {
  readonly tick: number;
  readonly build: string;
}

/** The world's hash when this tick had ended. */
export interface HashNote {
  readonly tick: number;
  readonly hash: number;
}

export interface Notes {
  readonly names: readonly NameNote[];
  readonly builds: readonly BuildNote[];
  readonly end?: NotedEnd;
}

export interface Chunk extends Notes {
  readonly firstTick: number;
  readonly tickCount: number;
  readonly hashes: readonly HashNote[];
  readonly frames: Uint8Array;
}

const NOTES: Shape<Notes> = { names: Array.isArray, builds: Array.isArray, end: () => true };
const NAME: Shape<NameNote> = { tick: isCount, player: isCount, name: isText };
const BUILD: Shape<BuildNote> = { tick: isCount, build: isText };
const END: Shape<NotedEnd> = { reason: isText, tick: optional(isCount), error: optional(isText) };

export function encodeChunk({ firstTick, tickCount, hashes, names, builds, end, frames }: Chunk): Uint8Array {
  const start = bytesOf((writer) => {
    writer.writeGolomb(firstTick);
    writer.writeGolomb(tickCount);
    writer.writeGolomb(hashes.length);
    for (const { tick, hash } of hashes) {
      writer.writeSigned(tick - firstTick);
      writer.write(hash, 32);
    }
    const hasNotes = names.length > 0 || builds.length > 0 || end !== undefined;
    writer.writeFlag(hasNotes);
    // Member by member, so that nothing else that the caller's object holds is published.
    const brief = end && {
      reason: end.reason,
      tick: end.tick,
      error: end.error && cutText(end.error, MAX_ERROR_BYTES),
    };
    if (hasNotes) writeJson(writer, { names, builds, end: brief });
  });
  return writeBlock('chunk', start, frames);
}

export function decodeChunk(payload: Uint8Array): Chunk {
  const [start, frames] = readStart(payload, (reader) => {
    const firstTick = reader.readGolomb();
    const tickCount = reader.readGolomb();
    const hashes: HashNote[] = [];
    for (let count = reader.readGolomb(); count > 0; count--) {
      hashes.push({ tick: firstTick + reader.readSigned(), hash: reader.read(32) });
    }
    return {
      firstTick,
      tickCount,
      hashes,
      ...(reader.readFlag() ? notesOf(readJson(reader)) : { names: [], builds: [] }),
    };
  });
  if (start.tickCount > frames.length * 8 || (start.tickCount > 0 && start.firstTick === 0)) {
    throw new MalformedError('a chunk claims ticks that it does not have');
  }
  return { ...start, frames };
}

function notesOf(json: unknown): Notes {
  const { names, builds, end } = inShape<Notes>(json, NOTES);
  return {
    names: names.map((note) => inShape<NameNote>(note, NAME)),
    builds: builds.map((note) => inShape<BuildNote>(note, BUILD)),
    end: end === undefined ? undefined : inShape<NotedEnd>(end, END),
  };
}

/** The last chunk of a match that could not write its own, because it hung or was lost. */
export function endChunk(end: NotedEnd): Uint8Array {
  return encodeChunk({ firstTick: 0, tickCount: 0, hashes: [], names: [], builds: [], end, frames: new Uint8Array() });
}

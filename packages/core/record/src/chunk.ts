// A run of ticks, and what was noted during them. All but the frames can be read without the game.
import { type BitReader, type BitWriter, MalformedError } from '#core/wire';
import { blockLength, bytesOf, readBlock, readJson, readStart, versionOf, writeBlock, writeJson } from './block.js';
import { inShape, isCount, isText, optional, type Shape } from './shapes.js';

export interface ReplayEnd {
  readonly reason: string;
  /** For a crash, the tick that threw. */
  readonly tick: number;
  /** The rules threw. What they said may be a secret, so only the room's record has it. */
  readonly threw?: boolean;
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
  /** Their layout's `stateHash`. Without it, the header's holds. */
  readonly layoutHash?: number;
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

type StoredNotes = Notes & { readonly worldBytes?: number };

export interface Chunk extends Notes {
  readonly firstTick: number;
  readonly tickCount: number;
  readonly hashes: readonly HashNote[];
  /** The saved world before its first tick, if it begins a part: a stretch that can be played without what came before. */
  readonly world?: Uint8Array;
  readonly frames: Uint8Array;
}

export interface StoredChunk extends Chunk {
  /** Of the format, on which the coding of its frames depends. */
  readonly version: number;
  /** All of it, as a view of the file. */
  readonly block: Uint8Array;
}

const NOTES: Shape<StoredNotes> = {
  names: Array.isArray,
  builds: Array.isArray,
  end: () => true,
  worldBytes: optional(isCount),
};
const NAME: Shape<NameNote> = { tick: isCount, player: isCount, name: isText };
const BUILD: Shape<BuildNote> = { tick: isCount, build: isText, layoutHash: optional(isCount) };
const END: Shape<NotedEnd> = {
  reason: isText,
  tick: optional(isCount),
  threw: optional((value) => typeof value === 'boolean'),
};

/** A Golomb code holds 32 bits. Its highest value says that the tick is in two more codes, the high half first. */
const LONG_TICK = 0xffff_ffff;

function writeTick(writer: BitWriter, tick: number): void {
  const codes = tick < LONG_TICK ? [tick] : [LONG_TICK, Math.floor(tick / 2 ** 32), tick % 2 ** 32];
  for (const code of codes) writer.writeGolomb(code);
}

function readTick(reader: BitReader): number {
  const tick = reader.readGolomb();
  return tick < LONG_TICK ? tick : reader.readGolomb(0, 2 ** 20) * 2 ** 32 + reader.readGolomb();
}

export function encodeChunk({ firstTick, tickCount, hashes, names, builds, end, world, frames }: Chunk): Uint8Array {
  const start = bytesOf((writer) => {
    writeTick(writer, firstTick);
    writer.writeGolomb(tickCount);
    writer.writeGolomb(hashes.length);
    for (const { tick, hash } of hashes) {
      writer.writeSigned(tick - firstTick);
      writer.write(hash, 32);
    }
    const hasNotes = names.length > 0 || builds.length > 0 || end !== undefined || world !== undefined;
    writer.writeFlag(hasNotes);
    // Member by member, so that nothing else that the caller's object holds is published.
    const brief = end && {
      reason: end.reason,
      tick: end.tick,
      threw: end.threw,
    };
    if (hasNotes) writeJson(writer, { names, builds, end: brief, worldBytes: world?.length });
  });
  return writeBlock('chunk', start, world ?? new Uint8Array(), frames);
}

/** Reads the chunk at the start of `bytes`. */
export function decodeChunk(bytes: Uint8Array): StoredChunk {
  const [{ worldBytes, ...start }, rest] = readStart(readBlock('chunk', bytes), (reader) => {
    const firstTick = readTick(reader);
    const tickCount = reader.readGolomb();
    const hashes: HashNote[] = [];
    for (let count = reader.readGolomb(); count > 0; count--) {
      hashes.push({ tick: firstTick + reader.readSigned(), hash: reader.read(32) });
    }
    return {
      firstTick,
      tickCount,
      hashes,
      ...(reader.readFlag() ? notesOf(readJson(reader)) : { names: [], builds: [], worldBytes: undefined }),
    };
  });
  const world = worldBytes === undefined ? undefined : rest.subarray(0, worldBytes);
  const frames = rest.subarray(worldBytes);
  if (start.tickCount > frames.length * 8 || (start.tickCount > 0 && start.firstTick === 0)) {
    throw new MalformedError('a chunk claims ticks that it does not have');
  }
  return { ...start, world, frames, version: versionOf(bytes), block: bytes.subarray(0, blockLength(bytes)) };
}

function notesOf(json: unknown): StoredNotes {
  const { names, builds, end, worldBytes } = inShape<StoredNotes>(json, NOTES);
  return {
    worldBytes,
    names: names.map((note) => inShape<NameNote>(note, NAME)),
    builds: builds.map((note) => inShape<BuildNote>(note, BUILD)),
    // Format 1 had the error's text.
    end: end === undefined ? undefined : { ...inShape<NotedEnd>(end, END), ...('error' in end && { threw: true }) },
  };
}

/** The last chunk of a match that could not write its own, because it hung or was lost. */
export function endChunk(end: NotedEnd): Uint8Array {
  return encodeChunk({ firstTick: 0, tickCount: 0, hashes: [], names: [], builds: [], end, frames: new Uint8Array() });
}

// A replay file: a header, then chunks in the order in which they were written.
import { MalformedError } from '#core/wire';
import { beginsWith, blockLength, bytesOf, decoding, MAGIC, readBlock } from './block.js';
import { readJson, readStart, writeBlock, writeJson } from './block.js';
import { type BuildNote, type Chunk, decodeChunk, type HashNote, type NameNote, type ReplayEnd } from './chunk.js';
import { MAX_TORN_CHUNKS } from './limits.js';
import { inShape, isCount, isNumber, isOptions, isText, type Shape } from './shapes.js';

export interface ReplayHeader {
  readonly game: string;
  /** The build that the room began with. */
  readonly build: string;
  readonly layoutHash: number;
  readonly tickRate: number;
  readonly seed: number;
  readonly options: Readonly<Record<string, number>>;
  readonly roomName: string;
  /** Milliseconds since 1970. */
  readonly startedAt: number;
}

const HEADER: Shape<ReplayHeader> = {
  game: isText,
  build: isText,
  layoutHash: isCount,
  tickRate: (value) => isCount(value) && value !== 0,
  seed: isNumber,
  options: isOptions,
  roomName: isText,
  startedAt: isNumber,
};

export interface ReplayInfo extends ReplayHeader {
  /** Ticks 1 to this can be played. */
  readonly lastTick: number;
  /** Each build that ran those ticks, with the first that it ran. There is always one. */
  readonly builds: readonly BuildNote[];
  readonly names: readonly NameNote[];
  /** Undefined if the recording stops before the match's end. */
  readonly end: ReplayEnd | undefined;
  /** The first ticks that are missing. Nothing after them can be played. */
  readonly gap: { readonly firstTick: number; readonly lastTick: number } | undefined;
}

export interface Replay {
  readonly info: ReplayInfo;
  /** In order of their ticks. Each holds until the next begins. */
  readonly chunks: readonly Chunk[];
  readonly hashes: readonly HashNote[];
}

export function replayHeader(header: ReplayHeader): Uint8Array {
  const payload = bytesOf((writer) => writeJson(writer, inShape(header, HEADER)));
  return writeBlock('replay', payload);
}

/** Needs no game. Throws a `RecordError`. */
export function describeReplay(bytes: Uint8Array): ReplayInfo {
  return readReplay(bytes).info;
}

export function readReplay(bytes: Uint8Array): Replay {
  return decoding('replay', () => {
    const [json] = readStart(readBlock('replay', bytes), readJson);
    return assemble(inShape<ReplayHeader>(json, HEADER), readChunks(bytes.subarray(blockLength(bytes))));
  });
}

function* readChunks(bytes: Uint8Array): Generator<Chunk> {
  let tornCount = 0;
  let followsTorn = false;
  let nextTick = 1;
  while (bytes.length > 0) {
    let payload: Uint8Array;
    try {
      payload = readBlock('chunk', bytes);
    } catch (error) {
      const resume = error instanceof MalformedError && ++tornCount <= MAX_TORN_CHUNKS ? endOfTornChunk(bytes) : 0;
      if (resume === 0) throw error;
      bytes = bytes.subarray(resume);
      followsTorn = true;
      continue;
    }
    const chunk = decodeChunk(payload);
    // A match is restored from before the chunk that its host tore, so nothing may be lost with it.
    if (followsTorn && chunk.firstTick > nextTick)
      throw new MalformedError(`the chunk of tick ${nextTick} is unreadable`);
    followsTorn = false;
    if (chunk.tickCount > 0) nextTick = chunk.firstTick + chunk.tickCount;
    yield chunk;
    bytes = bytes.subarray(blockLength(bytes));
  }
}

/** A chunk was torn, not damaged, if the next one begins inside it. Gives where, or else 0. */
function endOfTornChunk(bytes: Uint8Array): number {
  const end = Math.min(bytes.length, beginsWith('chunk', bytes) ? blockLength(bytes) : MAGIC.chunk.length);
  for (let at = 1; at < end; at++) if (beginsWith('chunk', bytes, at)) return at;
  return 0;
}

/** Puts the chunks on one timeline. After a restore, a chunk replaces all that was recorded from its first tick on. */
function assemble(header: ReplayHeader, written: Iterable<Chunk>): Replay {
  const chunks: Chunk[] = [];
  const hashes: HashNote[] = [];
  const names: NameNote[] = [];
  const builds: BuildNote[] = [];
  const dropNotesFrom = (tick: number): void => {
    for (const notes of [hashes, names, builds]) while ((notes.at(-1)?.tick ?? -1) >= tick) notes.pop();
  };
  let end: Chunk['end'];
  for (const chunk of written) {
    if (chunk.tickCount > 0) {
      while ((chunks.at(-1)?.firstTick ?? 0) >= chunk.firstTick) chunks.pop();
      dropNotesFrom(chunk.firstTick);
      chunks.push(chunk);
      end = undefined;
    }
    for (const note of chunk.hashes) hashes.push(note);
    for (const note of chunk.names) names.push(note);
    for (const note of chunk.builds) builds.push(note);
    end ??= chunk.end;
  }

  let lastTick = 0;
  let reached = 0;
  for (; reached < chunks.length && chunks[reached].firstTick <= lastTick + 1; reached++) {
    lastTick = chunks[reached].firstTick + chunks[reached].tickCount - 1;
  }
  lastTick = Math.min(lastTick, end?.tick ?? Infinity);
  const missingTo = Math.min(
    reached < chunks.length ? chunks[reached].firstTick - 1 : (end?.tick ?? 0),
    end?.tick ?? Infinity,
  );
  dropNotesFrom(lastTick + 1);
  const info: ReplayInfo = {
    ...header,
    lastTick,
    builds: changesOfBuild(header.build, builds),
    names,
    end: end && { ...end, tick: end.tick ?? lastTick },
    gap: missingTo > lastTick ? { firstTick: lastTick + 1, lastTick: missingTo } : undefined,
  };
  return { info, chunks: chunks.slice(0, reached), hashes };
}

/** Every host that runs a match notes its build, changed or not. */
function changesOfBuild(first: string, noted: readonly BuildNote[]): BuildNote[] {
  const all = noted[0]?.tick === 1 ? noted : [{ tick: 1, build: first }, ...noted];
  return all.filter(({ build }, index) => build !== all[index - 1]?.build);
}

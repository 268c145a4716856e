// A replay file: a header, then chunks in the order in which they were written.
import { isSeed, type OptionValues, type Seed } from '#core/sim';
import { concatenate } from '#core/wire';
import { blockLength, bytesOf, decoding, readBlock, readJson, readStart } from './block.js';
import { versionOf, writeBlock, writeJson } from './block.js';
import type { BuildNote, Chunk, HashNote, NameNote, ReplayEnd } from './chunk.js';
import { decodeChunk, encodeChunk, type StoredChunk } from './chunk.js';
import { inShape, isCount, isNumber, isOptions, isText, type Shape } from './shapes.js';

export interface ReplayHeader {
  readonly game: string;
  /** The build that the room began with. */
  readonly build: string;
  /** That build's `stateHash`. */
  readonly layoutHash: number;
  readonly tickRate: number;
  readonly seed: Seed;
  readonly options: OptionValues;
  readonly roomName: string;
  /** Milliseconds since 1970. */
  readonly startedAt: number;
}

const HEADER: Shape<ReplayHeader> = {
  game: isText,
  build: isText,
  layoutHash: isCount,
  tickRate: (value) => isCount(value) && value !== 0,
  seed: isSeed,
  options: isOptions,
  roomName: isText,
  startedAt: isNumber,
};

export interface ReplayInfo extends ReplayHeader {
  /** Playing begins from the world after this tick: 0, unless the oldest parts were dropped. */
  readonly startTick: number;
  /** The last that can be played. */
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
  /** Of the rules' API when the match began. So far it has risen with the header's format. */
  readonly edition: number;
  /** In order of their ticks. Each holds until the next begins. */
  readonly chunks: readonly StoredChunk[];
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
    const chunks = readChunks(bytes.subarray(blockLength(bytes)));
    return { ...assemble(inShape<ReplayHeader>(json, HEADER), chunks), edition: versionOf(bytes) };
  });
}

/**
 * The replay from its oldest part on with which it fits `maxBytes`, or from its newest if none does. Chunks can be added
 * to it as before. Throws a `RecordError`.
 */
export function dropOldestParts(bytes: Uint8Array, maxBytes: number): Uint8Array {
  if (bytes.length <= maxBytes) return bytes;
  const { info, chunks } = readReplay(bytes);
  const header = bytes.subarray(0, blockLength(bytes));
  let kept = [bytes];
  for (const { world, firstTick, block } of chunks) {
    if (!world || firstTick === info.startTick + 1) continue;
    // The names and the build that hold on that tick were noted in what is dropped.
    const names = new Map(info.names.filter(({ tick }) => tick < firstTick).map((note) => [note.player, note]));
    const build = info.builds.findLast(({ tick }) => tick < firstTick)!;
    const notes = { names: [...names.values()].sort((a, b) => a.tick - b.tick), builds: [build], hashes: [] };
    const carried = encodeChunk({ firstTick: 0, tickCount: 0, ...notes, frames: new Uint8Array() });
    kept = [header, carried, bytes.subarray(block.byteOffset - bytes.byteOffset)];
    if (kept.reduce((sum, { length }) => sum + length, 0) <= maxBytes) break;
  }
  return concatenate(kept);
}

function* readChunks(bytes: Uint8Array): Generator<StoredChunk> {
  for (; bytes.length > 0; bytes = bytes.subarray(blockLength(bytes))) yield decodeChunk(bytes);
}

/** Puts the chunks on one timeline. After a restore, a chunk replaces all that was recorded from its first tick on. */
function assemble(header: ReplayHeader, written: Iterable<StoredChunk>): Omit<Replay, 'edition'> {
  const chunks: StoredChunk[] = [];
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

  const startTick = chunks[0]?.world ? chunks[0].firstTick - 1 : 0;
  let lastTick = startTick;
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
    startTick,
    lastTick,
    builds: changesOfBuild({ tick: startTick + 1, build: header.build }, builds),
    names,
    end: end && { ...end, tick: end.tick ?? lastTick },
    gap: missingTo > lastTick ? { firstTick: lastTick + 1, lastTick: missingTo } : undefined,
  };
  return { info, chunks, hashes };
}

/** Every host that runs a match notes its build, changed or not. */
function changesOfBuild(first: BuildNote, noted: readonly BuildNote[]): BuildNote[] {
  const atStart = noted.findLast(({ tick }) => tick <= first.tick) ?? first;
  const all = [{ ...atStart, tick: first.tick }, ...noted.filter(({ tick }) => tick > first.tick)];
  return all.filter(({ build }, index) => build !== all[index - 1]?.build);
}

import { compileSchema, fitsLayout, type Game, MigrationError, type Schema, SchemaError, Simulation } from '#core/sim';
import { MalformedError, type Run } from '#core/wire';
import { blockLength, bytesOf, decoding, ENVELOPE_BYTES, readBlock, readJson, readStart } from './block.js';
import { versionOf, writeBlock, writeJson } from './block.js';
import { RecordError } from './errors.js';
import { MAX_FORMER_BUILDS } from './limits.js';
import { type BackEndNotes, isBackEndNotes } from './notes.js';
import { inShape, isCount, isObject, isText, listOf, optional, type Shape } from './shapes.js';

export interface Checkpoint {
  readonly build: string;
  /** The schema of the rules that saved it. Format 1 has none: see `addSchema`. */
  readonly schema?: Schema;
  /** Format 1 has this in place of a schema. */
  readonly layoutHash?: number;
  /** The last few that the match ran under before, oldest first. */
  readonly formerBuilds?: readonly string[];
  readonly tick: number;
  /** The match's last runs, oldest first. */
  readonly runs?: readonly Run[];
  readonly notes?: BackEndNotes;
  /** Where the replay goes on from, so that it holds no tick that a restore undid. 0 until `stampCheckpoint`. */
  readonly replayBytes?: number;
  /** From `Simulation.save()`. */
  readonly world: Uint8Array;
  /** Whatever else the room needs in order to go on. */
  readonly room: Uint8Array;
}

type Description = Omit<Checkpoint, 'replayBytes' | 'world' | 'room'> & { readonly worldBytes: number };
const isRun = (value: unknown): boolean => listOf(isCount)(value) && (value as number[]).length === 2;
const DESCRIPTION: Shape<Description> = {
  build: isText,
  schema: optional(isObject),
  layoutHash: optional(isCount),
  formerBuilds: optional(listOf(isText)),
  tick: isCount,
  runs: optional(listOf(isRun)),
  notes: optional(isBackEndNotes),
  worldBytes: isCount,
};

const STAMP_BITS = 32;
/** In format 1 a world began with a checksum of its own. */
const OLD_CHECKSUM_BYTES = 4;

export function encodeCheckpoint({ replayBytes = 0, world, room, ...described }: Checkpoint): Uint8Array {
  // A catalogue may be large, and says nothing of how a world is stored.
  const schema = described.schema && { ...described.schema, catalogue: undefined };
  const description: Description = { ...described, schema, worldBytes: world.length };
  const start = bytesOf((writer) => {
    writer.write(replayBytes, STAMP_BITS);
    writeJson(writer, description);
  });
  return writeBlock('checkpoint', start, world, room);
}

/** A copy of what `encodeCheckpoint` gave, with the replay's length, which only the host knows. */
export function stampCheckpoint(bytes: Uint8Array, replayBytes: number): Uint8Array {
  const stamp = bytesOf((writer) => writer.write(replayBytes, STAMP_BITS));
  return writeBlock('checkpoint', stamp, bytes.subarray(ENVELOPE_BYTES + stamp.length));
}

/** Throws a `RecordError`. `world` and `room` are views of `bytes`. */
export function decodeCheckpoint(bytes: Uint8Array): Checkpoint {
  return decoding('checkpoint', () => {
    const payload = readBlock('checkpoint', bytes);
    const isOld = versionOf(bytes) === 1;
    const [[replayBytes, json], rest] = readStart(
      payload,
      (reader) => [isOld ? 0 : reader.read(STAMP_BITS), readJson(reader)] as const,
    );
    const { worldBytes, ...description } = inShape<Description>(json, DESCRIPTION);
    if (worldBytes > rest.length || blockLength(bytes) !== bytes.length)
      throw new MalformedError('its length is wrong');
    const world = rest.subarray(isOld ? OLD_CHECKSUM_BYTES : 0, worldBytes);
    return { ...description, replayBytes, world, room: rest.subarray(worldBytes) };
  });
}

/**
 * Gives a checkpoint of format 1 the schema of the stored build that it names, so that rules with another schema can go
 * on from it. Throws a `RecordError`.
 */
export function addSchema(bytes: Uint8Array, schema: Schema): Uint8Array {
  const { layoutHash, ...checkpoint } = decodeCheckpoint(bytes);
  if (layoutHash === undefined) return bytes;
  if (!fitsLayout(compileSchema(schema), layoutHash)) throw otherSchema();
  return encodeCheckpoint({ ...checkpoint, schema });
}

/** What the next checkpoints of a match have as `formerBuilds`, if it goes on from this one under `build`. */
export function formerBuildsAfter({ build: last, formerBuilds = [] }: Checkpoint, build: string): string[] | undefined {
  const builds = [...new Set([...formerBuilds, last])].filter((former) => former !== build).slice(-MAX_FORMER_BUILDS);
  return builds.length > 0 ? builds : undefined;
}

/**
 * The match as it was at a checkpoint, under these rules. If their `build` is one that the match has left, their
 * `migrate` was not written for a rollback, so no value may be lost. Throws a `RecordError` or a `SaveError`.
 */
export function resumeSimulation<S extends Schema>(game: Game<S>, checkpoint: Checkpoint, build = ''): Simulation<S> {
  const { schema, layoutHash, formerBuilds, world } = checkpoint;
  const isRollback = formerBuilds?.includes(build) && game.rules.migrate;
  if (isRollback) game = { ...game, rules: { ...game.rules, migrate: undefined } };
  // The seed and the options are in the world.
  const simulation = new Simulation(game, { seed: 0 });
  if (!schema && !fitsLayout(simulation.layout, layoutHash ?? -1)) throw otherSchema();
  try {
    simulation.restore(world, schema);
  } catch (error) {
    if (error instanceof SchemaError) throw new RecordError('damaged', `The checkpoint is damaged: ${error.message}.`);
    throw error instanceof MigrationError ? new RecordError('other-schema', error.message) : error;
  }
  return simulation;
}

const otherSchema = (): RecordError =>
  new RecordError('other-schema', 'The checkpoint was saved by rules with another schema.');

import { MalformedError, type Run } from '#core/wire';
import { blockLength, bytesOf, decoding, readBlock, readJson, readStart, writeBlock, writeJson } from './block.js';
import { inShape, isCount, isNumber, isOptions, isText, listOf, optional, type Shape } from './shapes.js';

export interface Checkpoint {
  readonly build: string;
  readonly layoutHash: number;
  readonly tick: number;
  readonly seed: number;
  readonly options: Readonly<Record<string, number>>;
  /** The match's last runs, oldest first. */
  readonly runs?: readonly Run[];
  /** The ids of the members who had come into the room. */
  readonly attendees?: readonly number[];
  /** From `Simulation.save()`. */
  readonly world: Uint8Array;
  /** Whatever else the room needs in order to go on. */
  readonly room: Uint8Array;
}

type Description = Omit<Checkpoint, 'world' | 'room'> & { readonly worldBytes: number };
const isRun = (value: unknown): boolean => listOf(isCount)(value) && (value as number[]).length === 2;
const DESCRIPTION: Shape<Description> = {
  build: isText,
  layoutHash: isCount,
  tick: isCount,
  seed: isNumber,
  options: isOptions,
  runs: optional(listOf(isRun)),
  attendees: optional(listOf(isCount)),
  worldBytes: isCount,
};

export function encodeCheckpoint({ world, room, ...described }: Checkpoint): Uint8Array {
  const description: Description = { ...described, worldBytes: world.length };
  const start = bytesOf((writer) => writeJson(writer, description));
  return writeBlock('checkpoint', start, world, room);
}

/** Throws a `RecordError`. `world` and `room` are views of `bytes`. */
export function decodeCheckpoint(bytes: Uint8Array): Checkpoint {
  return decoding('checkpoint', () => {
    const [json, rest] = readStart(readBlock('checkpoint', bytes), readJson);
    const { worldBytes, ...description } = inShape<Description>(json, DESCRIPTION);
    if (worldBytes > rest.length || blockLength(bytes) !== bytes.length)
      throw new MalformedError('its length is wrong');
    return { ...description, world: rest.subarray(0, worldBytes), room: rest.subarray(worldBytes) };
  });
}

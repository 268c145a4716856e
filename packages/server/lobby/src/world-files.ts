// A sleeping world as a file, to keep, or to take to another server. It has the record and the checkpoint, and no replay.
import { z } from 'zod';
import { ApiError, RoomKey } from '#core/api';
import { decodeCheckpoint, incrementsAfter, RecordError, stampCheckpoint } from '#core/record';
import { isWorld } from '#core/seats';
import { isSeed } from '#core/sim';
import { StoredRecord, type RoomRecord } from '#server/cluster';
import { codeOfKey, requireSpaceForWorld } from './keyed-rooms.js';
import type { LobbyManager } from './manager.js';

const NEW_ID_BYTES = 7;
const Name = z.string().regex(/^[\w-]{1,64}$/, 'must be letters, digits and dashes');

const WorldRecord = StoredRecord.extend({
  version: z.literal(2, 'must be 2: a newer Roomkeep wrote this file'),
  id: Name,
  build: Name,
  host: Name,
  formerBuilds: z.array(Name).optional(),
  seed: z.union([z.number(), z.string()]).refine(isSeed, 'must be 64 hex digits'),
  state: z.enum(['waiting', 'playing']),
  end: z.never().optional(),
  gate: StoredRecord.shape.gate.refine((gate) => gate?.waitsFor !== 'everyone', "must not be a queue's"),
  settings: StoredRecord.shape.settings.extend({ key: RoomKey, persistent: z.literal(true) }),
}) satisfies z.ZodType<RoomRecord>;

export const WorldFile = z.object({
  format: z.literal('roomkeep-world', 'must be "roomkeep-world": this is not a file from `roomkeep export`'),
  record: WorldRecord,
  checkpoint: z.string().describe('In base64'),
});
type WorldFile = z.infer<typeof WorldFile>;

/** A world that runs has ticks that only its host knows of, so it must be asleep. */
export async function exportWorld({ directory, locator }: LobbyManager, roomId: string): Promise<WorldFile> {
  const { epoch, revision } = (await directory.room(roomId)) ?? (await locator.find(roomId));
  const { checkpoints, frames } = await directory.store.readMatch(roomId);
  const record = await directory.room(roomId);
  if (!record || record.end || !isWorld(record)) throw new ApiError('bad_request', 'That room is not an open world.');
  const [checkpoint] = checkpoints;
  const isAtRest = record.asleepUntilMs && record.epoch === epoch && record.revision === revision && checkpoint;
  if (!isAtRest || incrementsAfter(decoded(checkpoint), frames).increments.length > 0) {
    throw new ApiError('unavailable', 'That world is in use. Try again once it is empty and sleeps.');
  }
  return {
    format: 'roomkeep-world',
    record: record as unknown as WorldFile['record'],
    checkpoint: Buffer.from(stampCheckpoint(checkpoint, 0)).toString('base64'),
  };
}

/** The world keeps its id, unless a room here has that already. It sleeps until somebody asks for its key. */
export async function importWorld(lobby: LobbyManager, file: WorldFile): Promise<RoomRecord> {
  const { catalog, clock, directory, index, randomBytes } = lobby;
  const { game, key } = file.record.settings;
  if (!catalog.get(game).layout.persistent)
    throw new ApiError('bad_request', `The game ${game} here is not persistent.`);
  requireSpaceForWorld(lobby);
  const checkpoint = Buffer.from(file.checkpoint, 'base64');
  decoded(checkpoint);

  const code = codeOfKey(game, key);
  const [holder, namesake] = await Promise.all([directory.roomByCode(code), directory.room(file.record.id)]);
  const exported = file.record;
  const record: RoomRecord = {
    ...exported,
    id: namesake ? Buffer.from(randomBytes(NEW_ID_BYTES)).toString('hex') : exported.id,
    code,
    follows: holder?.end && holder.id,
    createdAtMs: clock.wallMs(),
    // A world that still has reports to deliver is woken by a sweep.
    asleepUntilMs: exported.asleepUntilMs === Number.MAX_SAFE_INTEGER ? exported.asleepUntilMs : clock.wallMs(),
    retryAtMs: undefined,
  };
  if (!(await directory.claimRoom(record))) {
    const advice = holder ? `Close room ${holder.id} first, to replace it.` : 'Try again.';
    throw new ApiError('bad_request', `The game ${game} has a world with that key already. ${advice}`);
  }
  await directory.writeRoom(record, { checkpoint, replay: { offset: 0, bytes: new Uint8Array() }, durable: true });
  return index.note(record);
}

function decoded(checkpoint: Uint8Array): ReturnType<typeof decodeCheckpoint> {
  try {
    return decodeCheckpoint(checkpoint);
  } catch (error) {
    throw error instanceof RecordError ? new ApiError('bad_request', error.message) : error;
  }
}

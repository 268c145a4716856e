import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { openDirectory, type HostLease, type RoomRecord } from '#server/cluster';

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'roomkeep-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function open(location: { dataDir?: string; redisUrl?: string }) {
  const directory = await openDirectory({ dataDir: '', ...location, log: pino({ enabled: false }) });
  onTestFinished(() => directory.close());
  return directory;
}

export const room = (id: string, changes: Partial<RoomRecord> = {}) =>
  ({
    version: 2,
    revision: 0,
    lastMemberId: 0,
    id,
    code: `CODE${id}`,
    epoch: 1,
    host: 'b',
    createdAtMs: 1000,
    state: 'playing',
    settings: { game: 'tally' },
    ...changes,
  }) as RoomRecord;

export const ended = (record: RoomRecord, end: Partial<RoomRecord['end']> = {}): RoomRecord => ({
  ...record,
  state: 'ended',
  end: { reason: 'finished', atMs: Date.now(), tick: 1, replayBytes: 0, announce: false, ...end },
});

export const lease = (id: string) => ({ id, url: `http://${id}`, secret: 'hush' }) as HostLease;

export const progress = (offset: number, replay: string, checkpoint?: string) => ({
  checkpoint: checkpoint ? Buffer.from(checkpoint) : undefined,
  replay: { offset, bytes: Buffer.from(replay) },
});

export const text = (bytes: Uint8Array) => Buffer.from(bytes).toString();
export const checkpoints = async (directory, id: string) => (await directory.store.readMatch(id)).checkpoints.map(text);
export const keepAll = { maxAgeMs: 1e9, maxRooms: 1000, maxReplayBytes: 1e9, maxOverdueResults: 1000 };

/** Logs a text as the frames of each room. */
export const log = (directory, host: string, rooms: [RoomRecord, string][], keepEntries = 1000, durable = false) =>
  directory.appendFrames(
    host,
    rooms.map(([record, frames]) => ({ record, frames: Buffer.from(frames) })),
    { keepEntries, durable },
  );
export const frames = async (directory, id: string) => text((await directory.store.readMatch(id)).frames);
export const ids = (records: RoomRecord[]) => records.map(({ id }) => id);

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { openDirectory, type HostLease, type RoomRecord } from '#server/cluster';

export * from './records.js';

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

export const lease = (id: string) =>
  ({
    id,
    url: `http://${id}`,
    secret: 'hush',
    games: [{ id: 'quad' }],
    rooms: 0,
    maxRooms: 1,
    headroom: 1,
    cores: 1,
    coresUsed: 0,
  }) as HostLease;

export const progress = (offset: number, replay: string, checkpoint?: string) => ({
  checkpoint: checkpoint ? Buffer.from(checkpoint) : undefined,
  replay: { offset, bytes: Buffer.from(replay) },
});

export const text = (bytes: Uint8Array) => Buffer.from(bytes).toString();
export const checkpoints = async (directory, id: string) => (await directory.store.readMatch(id)).checkpoints.map(text);

/** Logs a text as the frames of each room. */
export const log = (directory, host: string, rooms: [RoomRecord, string][], keepEntries = 1000, durable = false) =>
  directory.appendFrames(
    host,
    rooms.map(([record, frames]) => ({ record, frames: Buffer.from(frames) })),
    { keepEntries, durable },
  );
export const frames = async (directory, id: string) => text((await directory.store.readMatch(id)).frames);
export const ids = (records: RoomRecord[]) => records.map(({ id }) => id);

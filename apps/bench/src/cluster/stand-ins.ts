// Hosts that run no match. Each has its own connection to Redis, and makes a full host's calls through the real
// `Directory`: leases, logs, checkpoints, chores, and the records of matches that begin and end.
import { randomBytes, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { pino } from 'pino';
import { CHECKPOINT_INTERVAL_MS, INCREMENT_INTERVAL_MS } from '#core/room';
import { checkpointSpacing, LEASE_RENEWAL_MS, openDirectory } from '#server/cluster';
import type { RoomRecord } from '#server/cluster';
import { HOST_LIMITS, logIntervalMs } from '#server/host';
import { PLAYERS, type RoomSample } from './sample.js';

export interface StandInConfig {
  readonly redisUrl: string;
  readonly hosts: number;
  readonly roomsPerHost: number;
  /** Of the process that answers lobbies' calls for these hosts. */
  readonly answererUrl: string;
  readonly sample: RoomSample;
}

/** Calls that were made, and those that were not because the one before was still under way. */
export interface StandInCounts {
  made: number;
  skipped: number;
  failed: number;
}

const MATCH_MS = 300_000;
/** Each player joins and connects, and the match starts. */
const RECORD_CHANGES = 2 * PLAYERS + 1;
const { DEFAULT_RETENTION, PRUNE_INTERVAL_MS, SWEEP_BATCH, SWEEP_INTERVAL_MS } = HOST_LIMITS;

const { redisUrl, hosts, roomsPerHost, answererUrl, sample }: StandInConfig = JSON.parse(process.argv[2]);
const checkpoint = randomBytes(sample.checkpointBytes);
const spacing = checkpointSpacing(hosts * roomsPerHost);
const checkpointMs = spacing * CHECKPOINT_INTERVAL_MS;
const logMs = logIntervalMs(hosts * roomsPerHost);
const replay = randomBytes(spacing * sample.replayBytes);
// Redis does not look into an entry as it stores it, so one block stands for the increments of many rooms.
const frames = randomBytes(Math.round((sample.incrementBytes * roomsPerHost * logMs) / INCREMENT_INTERVAL_MS));
const dropsPrevious = spacing > 1;
const logOptions = { keepEntries: Math.ceil(((dropsPrevious ? 1 : 2) * checkpointMs) / logMs), durable: false };
const counts: StandInCounts = { made: 0, skipped: 0, failed: 0 };

/** From a random phase, and without drift. */
async function every(intervalMs: number, job: () => Promise<unknown>): Promise<never> {
  for (let dueMs = performance.now() + Math.random() * intervalMs; ; dueMs += intervalMs) {
    const waitMs = dueMs - performance.now();
    if (waitMs < -Math.max(intervalMs, 1000)) {
      counts.skipped++;
      continue;
    }
    if (waitMs > 0) await sleep(waitMs);
    await job().then(
      () => counts.made++,
      () => counts.failed++,
    );
  }
}

async function startHost(number: number): Promise<() => void> {
  const directory = await openDirectory({ dataDir: '', redisUrl, log: pino({ enabled: false }) });
  const id = `host-${number}`;
  const lease = { ...sample.lease, id, url: `${answererUrl}/${id}`, machine: id, rooms: roomsPerHost };
  const renew = () =>
    directory.renewLease({ ...lease, maxRooms: 2 * roomsPerHost, headroom: 0.4 + Math.random() / 10 });
  await renew();
  void every(LEASE_RENEWAL_MS, renew);
  await directory.hosts();

  async function openRoom(changes: number) {
    const names = { id: randomBytes(8).toString('hex'), code: randomUUID() };
    const room = { record: { ...sample.record, ...names, host: id, createdAtMs: Date.now() }, offset: 0 };
    await directory.claimRoom(room.record);
    for (let change = 0; change < changes; change++) await write(room, {});
    return room;
  }
  async function write(room: { record: RoomRecord; offset: number }, changes?: Partial<RoomRecord>) {
    if (changes) room.record = { ...room.record, ...changes, revision: room.record.revision + 1 };
    const bytes = changes && room.offset > 0 ? new Uint8Array() : replay;
    const progress = {
      checkpoint: bytes === replay ? checkpoint : undefined,
      dropsPrevious,
      replay: { offset: room.offset, bytes },
    };
    if ((await directory.writeRoom(room.record, progress)) !== 'written') throw new Error('A write was refused');
    room.offset += bytes.length;
  }

  const rooms: Awaited<ReturnType<typeof openRoom>>[] = [];
  while (rooms.length < roomsPerHost) rooms.push(await openRoom(1));

  async function replaceOldest(): Promise<void> {
    const oldest = rooms.shift()!;
    const end = { reason: 'finished', atMs: Date.now(), replayBytes: oldest.offset, announce: false } as const;
    await write(oldest, { state: 'ended', end });
    rooms.push(await openRoom(1 + RECORD_CHANGES));
  }

  let turn = 0;
  return () => {
    void every(LEASE_RENEWAL_MS, () => directory.hosts());
    void every(logMs, () => directory.appendFrames(id, [{ record: rooms[0].record, frames }], logOptions));
    // The oldest is left out, since it may be ending.
    void every(checkpointMs / roomsPerHost, () => write(rooms[1 + (turn++ % (rooms.length - 1))]));
    void every(MATCH_MS / roomsPerHost, replaceOldest);
    void every(SWEEP_INTERVAL_MS, () =>
      Promise.all([directory.silentRooms(60_000, SWEEP_BATCH), directory.takeResults(16, 5000)]),
    );
    void every(PRUNE_INTERVAL_MS, () => directory.prune(DEFAULT_RETENTION).then(() => directory.store.usage()));
  };
}

const starts = [];
for (let number = 0; number < hosts; number++) starts.push(await startHost(number));
for (const start of starts) start();
process.on('message', () => process.send!(counts));
process.send!(counts);

// What counts as stored, on a directory in memory. Increments here are only their tick, as text.
import { pino } from 'pino';
import { expect, it, onTestFinished, vi } from 'vitest';
import { decodeCheckpoint, describeReplay, encodeCheckpoint, Recorder, replayHeader } from '#core/record';
import { compileSchema, Frame } from '#core/sim';
import { Directory, DirectoryError, MemoryStore, systemClock as clock } from '#server/cluster';
import { frames, lease, room } from '../../cluster/test/support.js';
import { FrameLog } from '../src/frame-log.js';
import { MAX_WORLD_REPLAY_BYTES } from '../src/limits.js';
import { ReplayTail } from '../src/replay.js';
import { RoomWriter } from '../src/room-writer.js';

const log = pino({ enabled: false });

async function startWriters(...ids: string[]) {
  const store = new MemoryStore(clock, Infinity);
  const directory = new Directory(store, clock);
  await directory.renewLease(lease('b'));
  const base = { id: 'b', clock, directory, metrics: { directoryFailed() {} } };
  const host = { ...base, frameLog: new FrameLog({ ...base, pool: { roomCount: () => 1 } }) };
  const rooms = ids.map((id) => {
    const owner = { host, log, record: room(id), gone: false, superseded };
    const writer = new RoomWriter(owner);
    function superseded() {
      owner.gone = true;
      writer.close();
    }
    onTestFinished(superseded);
    const empty = new Uint8Array();
    return {
      writer,
      save(tick: number) {
        const checkpoint = encodeCheckpoint({ build: 'one', tick, world: empty, room: empty });
        writer.addSave({ tick, checkpoint, replayChunk: empty }, 'one', tick === 0);
        return writer.write();
      },
      play(tick: number) {
        writer.addIncrement(Buffer.from(` ${tick}`));
        return writer.whenStored();
      },
      takeOver: () => directory.claimRoom(room(id, { epoch: 2, host: 'c' })).then(() => frames(directory, id)),
    };
  });
  await Promise.all(rooms.map(({ save }) => save(0)));
  return { store, directory, rooms };
}

it("stores all rooms' frames in one write", async () => {
  const { store, rooms } = await startWriters('1', '2', '3');
  await rooms[0].play(1);
  const appends = vi.spyOn(store, 'appendToLog');
  expect(await Promise.all(rooms.map(({ play }) => play(7)))).toEqual([true, true, true]);
  expect(appends).toHaveBeenCalledOnce();
  expect(await rooms[1].takeOver()).toBe(' 7');
});

it('calls no tick stored that the next owner lacks', async () => {
  const { rooms } = await startWriters('taken', 'kept');
  await rooms[0].play(7);
  expect(await rooms[0].takeOver()).toBe(' 7');
  expect(await Promise.all(rooms.map(({ play }) => play(14)))).toEqual([false, true]);
});

it('does not call the last save of a room that was taken stored', async () => {
  const { rooms } = await startWriters('1');
  const [{ writer, play, save, takeOver }] = rooms;
  await play(7);
  await takeOver();
  expect(await writer.rewrite()).toBe('superseded');
  await save(0);
  expect(await writer.whenStored()).toBe(false);
});

it("calls no tick stored before it is, when a world's ticks are renumbered", async () => {
  const { store, rooms } = await startWriters('1');
  const [{ play, save }] = rooms;
  await play(1000);
  await save(0);
  const appends = vi.spyOn(store, 'appendToLog');
  await play(7);
  expect(appends).toHaveBeenCalledOnce();
});

it.each([
  { keepsFallback: true, checkpoints: 2, kept: ' 21 28' },
  { keepsFallback: false, checkpoints: 1, kept: ' 28' },
])('keeps the frames since the oldest of its $checkpoints checkpoints, and no more', async (trial) => {
  const { store, rooms } = await startWriters('1');
  const [{ writer, play, save, takeOver }] = rooms;
  writer.keepsFallback = trial.keepsFallback;
  for (const tick of [7, 14, 21]) await play(tick).then(() => save(tick));
  await play(28);
  expect(await takeOver()).toBe(trial.kept);
  expect((await store.readMatch('1')).checkpoints).toHaveLength(trial.checkpoints);
});

it('calls a tick stored only once a store that went back has all that leads up to it', async () => {
  const { store, directory, rooms } = await startWriters('1');
  const [{ play, takeOver }] = rooms;
  await play(7);
  store.goBackTo();
  const commit = vi.spyOn(store, 'commit').mockRejectedValueOnce(new DirectoryError('away'));
  const stored = play(14);
  await expect.poll(() => commit).toHaveBeenCalled();
  await directory.renewLease(lease('b'));
  expect(await stored).toBe(true);
  expect([(await directory.store.readMatch('1')).checkpoints.length, await takeOver()]).toEqual([1, ' 7 14']);
});

it("keeps a world's replay within its bound, across owners, by dropping its oldest parts", async () => {
  const { directory } = await startWriters();
  const base = { id: 'b', clock, directory, metrics: { directoryFailed() {} } };
  const host = { ...base, frameLog: new FrameLog({ ...base, pool: { roomCount: () => 1 } }) };
  const record = { ...room('world'), settings: { ...room('world').settings, persistent: true } };
  const layout = compileSchema({ players: { min: 1, max: 1 }, maxEntities: 0, components: {} });
  const empty = new Uint8Array();
  let replayBytes = 0;
  for (let tick = 1; tick <= 40; tick++) {
    const writer = new RoomWriter({ host, log, record }, new ReplayTail(replayBytes));
    const header = {
      game: '',
      build: '',
      layoutHash: 0,
      tickRate: 1,
      seed: 1,
      options: {},
      roomName: '',
      startedAt: 0,
    };
    if (tick === 1) writer.addToReplay(replayHeader(header));
    const recorder = new Recorder(layout);
    recorder.beginPart(new Uint8Array(200_000));
    recorder.record(new Frame(layout), tick);
    const checkpoint = encodeCheckpoint({ build: '', tick, world: empty, room: empty });
    writer.addSave({ tick, checkpoint, replayChunk: recorder.takeChunk() }, '', true);
    expect(await writer.write()).toBe('written');
    writer.close();
    ({ replayBytes } = decodeCheckpoint((await directory.store.readMatch('world')).checkpoints[0]));
  }
  const { startTick, lastTick } = describeReplay(await directory.store.readReplay('world', 0, replayBytes));
  expect([startTick >= 30, startTick <= 35, lastTick]).toEqual([true, true, 40]);
  expect((await directory.store.readReplay('world', 0, 1e8)).length).toBeLessThanOrEqual(MAX_WORLD_REPLAY_BYTES);
});

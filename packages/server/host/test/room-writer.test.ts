// What counts as stored, on a directory in memory. Increments here are only their tick, as text.
import { pino } from 'pino';
import { expect, it, onTestFinished, vi } from 'vitest';
import { encodeCheckpoint } from '#core/record';
import { Directory, DirectoryError, MemoryStore, systemClock as clock } from '#server/cluster';
import { frames, lease, room } from '../../cluster/test/support.js';
import { FrameLog } from '../src/frame-log.js';
import { RoomWriter } from '../src/room-writer.js';

async function startWriters(...ids: string[]) {
  const store = new MemoryStore(clock, Infinity);
  const directory = new Directory(store, clock);
  await directory.renewLease(lease('b'));
  const base = { id: 'b', clock, directory, metrics: { directoryFailed() {} } };
  const host = { ...base, frameLog: new FrameLog(base) };
  const rooms = ids.map((id) => {
    const writer = new RoomWriter(host, pino({ enabled: false }), {
      record: room(id),
      superseded: () => writer.close(),
    });
    onTestFinished(() => writer.close());
    const empty = new Uint8Array();
    return {
      writer,
      save(tick: number) {
        const checkpoint = encodeCheckpoint({ build: 'one', tick, world: empty, room: empty });
        writer.addSave({ tick, checkpoint, replayChunk: empty }, 'one', tick === 0);
        return writer.write();
      },
      play(tick: number) {
        writer.addIncrement({ tick, bytes: Buffer.from(` ${tick}`) });
        return writer.whenStored(tick);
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

it('keeps the frames since the checkpoint before the last, and no more', async () => {
  const { rooms } = await startWriters('1');
  const [{ play, save, takeOver }] = rooms;
  for (const tick of [7, 14, 21]) await play(tick).then(() => save(tick));
  await play(28);
  expect(await takeOver()).toBe(' 21 28');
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
  expect([(await directory.readMatch('1')).checkpoints.length, await takeOver()]).toEqual([1, ' 7 14']);
});

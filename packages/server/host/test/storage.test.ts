import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it, vi } from 'vitest';
import { describeReplay } from '#core/record';
import { MAX_DELIVERIES, MAX_QUEUED_REPLAY_BYTES, RETAINED_REPLAY_BYTES } from '../src/limits.js';
import { ReplayTail } from '../src/replay.js';
import { close, openRoom, readReplay, refusal, startHost } from './support.js';

describe.concurrent('a host with a data folder', () => {
  it('ends a room that nobody asks for as lost, and says so in its replay', async (test) => {
    const before = await startHost(test);
    const { roomId } = await openRoom(before.host);
    await before.stop();
    const { directory, metric } = await startHost(test, { dataDir: before.dataDir, rejoinTimeoutMs: 1 });
    await test.expect.poll(() => directory.room(roomId)).toMatchObject({ end: { reason: 'lost' } });
    const replay = await readReplay(directory, await directory.room(roomId));
    test.expect([describeReplay(replay).end?.reason, await metric('rooms_ended_total', 'lost')]).toEqual(['lost', 1]);
  });

  it('opens no room and tells no end while the disk fails, and stores the end once it works', async (test) => {
    const { host, directory, manager, dataDir, logged } = await startHost(test);
    const { roomId, join: seat } = await openRoom(host);
    const [rooms, away] = [join(dataDir, 'rooms'), join(dataDir, 'away')];
    renameSync(rooms, away);
    await seat();
    test.expect(await refusal(openRoom(host))).toBe('unavailable');
    test.expect(await refusal(close(host, { roomId }))).toBe('unavailable');
    test.expect([(await host.room({ roomId })).end, await refusal(seat())]).toEqual([undefined, 'unavailable']);
    test.expect(logged.filter((line) => line.includes(roomId) && line.includes('Cannot save'))).toHaveLength(1);
    await test.expect.poll(() => manager.load().rooms).toBe(0);

    renameSync(away, rooms);
    await test.expect.poll(() => host.room({ roomId })).toMatchObject({ end: { reason: 'closed' } });
    test.expect(readFileSync(join(rooms, `${roomId}.json`), 'utf8')).toContain('"closed"');
    test.expect(describeReplay(await readReplay(directory, await host.room({ roomId }))).end?.reason).toBe('closed');
  });

  it('keeps trying to save as it stops, and names each room that it could not', async (test) => {
    async function stopWithoutDisk(drainTimeoutMs: number) {
      const { host, dataDir, logged, stop } = await startHost(test, { drainTimeoutMs });
      const [running, ended] = [await openRoom(host), await openRoom(host)];
      const paths = [join(dataDir, 'rooms'), join(dataDir, 'away')] as const;
      renameSync(...paths);
      void refusal(close(host, ended));
      await test.expect.poll(() => host.rooms.peek(ended.roomId).record.end).toBeDefined();
      return { ids: [running.roomId, ended.roomId], logged, paths, stopping: stop() };
    }
    const [hurried, patient] = await Promise.all([stopWithoutDisk(0), stopWithoutDisk(60_000)]);
    test.expect(await hurried.stopping).toBe(2);
    const named = hurried.logged.map((line) => JSON.parse(line)).filter(({ msg }) => msg.startsWith('Stopping before'));
    test.expect(named.map(({ room }) => room)).toEqual(hurried.ids);
    renameSync(patient.paths[1], patient.paths[0]);
    test.expect(await patient.stopping).toBe(0);
  });

  it('has no more results on their way than its limit, when many rooms end at once', async (test) => {
    const answers = [];
    const { host, directory } = await startHost(test, {
      maxRooms: 40,
      onResult: () => new Promise((answer) => answers.push(answer)),
    });
    const rooms = await Promise.all(Array.from({ length: MAX_DELIVERIES + 2 }, () => openRoom(host)));
    const stored = async () => (await directory.listRooms('ended', { limit: 100 })).rooms;
    const allEnded = Promise.all(rooms.map((room) => close(host, room))).then(() =>
      vi.waitFor(async () => test.expect(await stored()).toHaveLength(rooms.length), 60_000),
    );
    const takeResults = directory.takeResults.bind(directory);
    vi.spyOn(directory, 'takeResults').mockImplementation((...args) => allEnded.then(() => takeResults(...args)));
    await test.expect.poll(() => answers.length).toBeGreaterThan(0);
    test.expect(answers).toHaveLength(MAX_DELIVERIES);
    await test.expect.poll(() => answers.map((answer) => answer()).length).toBe(rooms.length);
  });

  it('offers a result to the hook until it is taken, across a restart', async (test) => {
    const refusing = vi.fn().mockRejectedValue(new Error('down'));
    const before = await startHost(test, { onResult: refusing });
    const record = await close(before.host, await openRoom(before.host));
    await test.expect.poll(() => refusing).toHaveBeenCalledWith(record);
    await before.stop();

    const taking = vi.fn().mockResolvedValue(undefined);
    const after = await startHost(test, { dataDir: before.dataDir, onResult: taking });
    await test.expect.poll(() => taking).toHaveBeenCalledExactlyOnceWith(record);
    await after.stop();
    const { directory } = await startHost(test, { dataDir: before.dataDir });
    test.expect(await directory.takeResults(10, 0)).toEqual([]);
  });
});

it('queues a replay whole, up to a bound, and keeps the end of what is stored', ({ expect }) => {
  const tail = new ReplayTail(0);
  const stored = Buffer.alloc(3 * RETAINED_REPLAY_BYTES);
  const chunks = Array.from({ length: 30 }, (_, index) => Buffer.alloc(100_000, index));
  for (const [index, chunk] of chunks.entries()) {
    const writing = tail.unstored();
    expect(tail.append(chunk)).toBe(true);
    if (index % 3) continue;
    stored.set(writing.bytes, writing.offset);
    tail.markStored(writing);
    if (index === 6) expect([tail.rewind(), stored.fill(255) && tail.unstored().offset]).toEqual([true, 0]);
  }
  const rest = tail.unstored();
  expect(Buffer.concat([stored.subarray(0, rest.offset), rest.bytes]).equals(Buffer.concat(chunks))).toBe(true);
  expect([tail.rewind(), tail.rewind()]).toEqual([true, false]);
  expect(tail.unstored().offset).toBeGreaterThan(0);
  expect(tail.unstored().bytes.length).toBeGreaterThan(RETAINED_REPLAY_BYTES);
  expect(tail.append(new Uint8Array(MAX_QUEUED_REPLAY_BYTES))).toBe(false);
});

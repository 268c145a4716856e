import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { open as openFile, readlink } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { DirectoryError, peekKey } from '#server/cluster';
import { checkpoints, ended, frames, ids, keepAll, lease, log, open, progress, room, tempFolder } from './support.js';

it('finds its rooms, unsettled results and lasting values after a restart', async () => {
  const dataDir = tempFolder();
  const before = await open({ dataDir });
  await before.writeRoom(room('1'), progress(0, 'replay', 'checkpoint'));
  for (const id of ['2', '3']) await before.writeRoom(ended(room(id), { announce: true }));
  await before.markDelivered('3');
  await before.store.compareAndSet('token', undefined, 'hush');
  expect(await peekKey({ dataDir }, 'token')).toBe('hush');
  await before.close();
  writeFileSync(join(dataDir, 'rooms', 'torn.json'), '{"record":');

  const after = await open({ dataDir });
  expect(await after.roomByCode('CODE1')).toEqual(room('1'));
  expect(await checkpoints(after, '1')).toEqual(['checkpoint']);
  expect(await after.writeRoom(room('1'), progress(6, 'more', 'next'))).toBe('written');
  await after.writeRoom(room('1'), progress(10, '', 'last'));
  expect(await checkpoints(after, '1')).toEqual(['last', 'next']);
  expect(ids(await after.takeResults(10, 0))).toEqual(['2']);
  expect(await after.store.get('token')).toBe('hush');
});

it('keeps its files from other users, and none of a pruned room', async () => {
  const dataDir = join(tempFolder(), 'new folder');
  expect([await peekKey({ dataDir }, 'token'), existsSync(dataDir)]).toEqual([undefined, false]);
  const directory = await open({ dataDir });
  await directory.writeRoom(room('1'), progress(0, 'replay', 'checkpoint'));
  await directory.store.compareAndSet('token', undefined, 'hush');
  const paths = ['', ...readdirSync(dataDir, { recursive: true })].map((name) => join(dataDir, String(name)));
  expect(paths.filter((path) => !statSync(path).isSocket() && statSync(path).mode & 0o077)).toEqual([]);

  await directory.writeRoom(ended(room('1')));
  await directory.prune({ ...keepAll, maxRooms: 0 });
  expect(readdirSync(join(dataDir, 'rooms'))).toEqual([]);
});

it('takes no write while the disk fails, and catches up', async () => {
  const dataDir = tempFolder();
  const directory = await open({ dataDir });
  await directory.writeRoom(room('1'));
  rmSync(join(dataDir, 'rooms'), { recursive: true });
  const record = ended(room('1'), { announce: true });
  await expect(directory.writeRoom(record, progress(0, 'replay'))).rejects.toThrow(DirectoryError);
  expect(await directory.room('1')).toEqual(room('1'));
  expect(await directory.takeResults(10, 0)).toEqual([]);

  mkdirSync(join(dataDir, 'rooms'));
  expect(await directory.writeRoom(record, progress(0, 'replay'))).toBe('written');
  expect(readdirSync(join(dataDir, 'rooms')).sort()).toEqual(['1.json', '1.replay']);
  expect(await directory.takeResults(10, 0)).toEqual([record]);
});

it('leaves a code with the latest room that had it, across a restart', async () => {
  const dataDir = tempFolder();
  const before = await open({ dataDir });
  await before.writeRoom(ended(room('z')));
  await before.writeRoom(room('a', { code: 'CODEz', follows: 'z', createdAtMs: 2000 }));
  await before.close();
  const after = await open({ dataDir });
  await after.prune({ ...keepAll, maxRooms: 0 });
  expect((await after.roomByCode('CODEz'))?.id).toBe('a');
});

it('keeps the frames of a process that died, up to where its last write was torn', async () => {
  const dataDir = tempFolder();
  const logs = join(dataDir, 'frames');
  const before = await open({ dataDir });
  await before.renewLease(lease('b'));
  await before.writeRoom(room('1'), progress(0, '', 'checkpoint'));
  for (let entry = 0; entry < 200; entry++) await log(before, 'b', [[room('1'), ` ${entry}`]], 20);
  await before.close();
  expect(readdirSync(logs)).toHaveLength(2);
  const last = join(logs, readdirSync(logs).sort()[1]);
  truncateSync(last, statSync(last).size - 1);

  const after = await open({ dataDir });
  expect(await frames(after, '1')).toMatch(/ 180 .* 197 198$/);
  expect(readdirSync(logs)).toEqual([]);
});

it.runIf(existsSync('/proc/self/fd'))('holds no file open for a room', async () => {
  const dataDir = tempFolder();
  const directory = await open({ dataDir });
  await directory.writeRoom(room('1', { asleepUntilMs: Number.MAX_SAFE_INTEGER }), progress(0, 'replay', 'checkpoint'));
  const targets = readdirSync('/proc/self/fd').map((fd) => readlink(`/proc/self/fd/${fd}`).catch(() => ''));
  expect((await Promise.all(targets)).filter((path) => path.startsWith(dataDir))).toEqual([]);
});

it.runIf(existsSync('/proc/self/fd'))('flushes an end and its name before it counts as stored', async () => {
  const dataDir = tempFolder();
  const directory = await open({ dataDir });
  const handle = await openFile(dataDir);
  await handle.close();
  const flushed: string[] = [];
  let failing = 'rooms';
  for (const method of ['sync', 'datasync']) {
    const spy = vi.spyOn(Object.getPrototypeOf(handle), method).mockImplementation(async function () {
      flushed.push(basename(await readlink(`/proc/self/fd/${this.fd}`)));
      if (flushed.at(-1) === failing) throw new Error('no power');
    });
    onTestFinished(() => spy.mockRestore());
  }
  const record = ended(room('1'), { announce: true });
  await expect(directory.writeRoom(record, progress(0, 'replay'))).rejects.toThrow('no power');
  expect(flushed).toEqual(['1.replay', '1.json.part', 'rooms']);
  expect(await directory.takeResults(10, 0)).toEqual([]);
  failing = '';
  await directory.writeRoom(record, progress(0, 'replay'));
  expect(await directory.takeResults(10, 0)).toEqual([record]);
});

it.each([{ settings: null }, { members: [null] }, { id: '1' }])(
  'skips a record with %j, and keeps the other rooms',
  async (damage) => {
    const dataDir = tempFolder();
    const before = await open({ dataDir });
    await before.writeRoom(room('1'));
    await before.close();
    writeFileSync(join(dataDir, 'rooms', '2.json'), JSON.stringify({ record: room('2', damage), stage: 'listed' }));
    expect((await (await open({ dataDir })).listRooms('live', { limit: 9 })).rooms).toEqual([room('1')]);
  },
);

it.each(['null', '{"version":2}', '{"version":2,"values":{"token":1}}'])('names a values.json of %s', async (text) => {
  const dataDir = tempFolder();
  writeFileSync(join(dataDir, 'values.json'), text);
  await expect(open({ dataDir })).rejects.toThrow(/values.json is damaged/);
});

it('refuses the folder of a newer release', async () => {
  const dataDir = tempFolder();
  writeFileSync(join(dataDir, 'values.json'), '{"version":3}');
  await expect(open({ dataDir })).rejects.toThrow(/data of a newer Roomkeep/);
});

it.each([
  ['a short path', 'data'],
  ['a path too long for a socket', 'long name '.repeat(15)],
])('refuses a second process, until the first is killed: %s', async (_, name) => {
  const dataDir = join(tempFolder(), name);
  const script = `const { openDirectory } = await import('#server/cluster');
    await openDirectory({ dataDir: process.argv[1] });
    process.stdin.resume();
    console.log('open');`;
  const first = spawn(process.execPath, ['--input-type=module', '-e', script, dataDir]);
  await once(first.stdout, 'data');
  await expect(open({ dataDir })).rejects.toThrow(/Another Roomkeep process is using/);
  first.kill('SIGKILL');
  await once(first, 'exit');
  await open({ dataDir });
  expect(readdirSync(dataDir).filter((file) => file.startsWith('lock-'))).toHaveLength(1);
});

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { DirectoryError, openDirectory, peekKey } from '#server/cluster';
import { ended, ids, open, progress, room, tempFolder, text } from './support.js';

it('finds its rooms, unsettled results and lasting values after a restart', async () => {
  const dataDir = tempFolder();
  const before = await open({ dataDir });
  await before.writeRoom(room('1'), progress(0, 'replay', 'checkpoint'));
  for (const id of ['2', '3']) await before.writeRoom(ended(room(id), { announce: true }));
  await before.markDelivered('3');
  await before.compareAndSet('token', undefined, 'hush');
  expect(await peekKey({ dataDir }, 'token')).toBe('hush');
  await before.close();
  writeFileSync(join(dataDir, 'rooms', 'torn.json'), '{"record":');

  const after = await open({ dataDir });
  expect(await after.roomByCode('CODE1')).toEqual(room('1'));
  expect((await after.checkpoints('1')).map(text)).toEqual(['checkpoint']);
  expect(await after.writeRoom(room('1'), progress(6, 'more', 'next'))).toBe('written');
  await after.writeRoom(room('1'), progress(10, '', 'last'));
  expect((await after.checkpoints('1')).map(text)).toEqual(['last', 'next']);
  expect(ids(await after.takeResults(10, 0))).toEqual(['2']);
  expect(await after.get('token')).toBe('hush');
});

it('keeps its files from other users, and none of a pruned room', async () => {
  const dataDir = join(tempFolder(), 'new folder');
  expect([await peekKey({ dataDir }, 'token'), existsSync(dataDir)]).toEqual([undefined, false]);
  const directory = await open({ dataDir });
  await directory.writeRoom(room('1'), progress(0, 'replay', 'checkpoint'));
  await directory.compareAndSet('token', undefined, 'hush');
  const paths = ['', ...readdirSync(dataDir, { recursive: true })].map((name) => join(dataDir, String(name)));
  expect(paths.filter((path) => !statSync(path).isSocket() && statSync(path).mode & 0o077)).toEqual([]);

  await directory.writeRoom(ended(room('1')));
  await directory.prune({ maxAgeMs: 1e9, maxRooms: 0, maxReplayBytes: 1e9 });
  expect(readdirSync(join(dataDir, 'rooms'))).toEqual([]);
});

it('reports a failing disk, answers from memory meanwhile, and catches up', async () => {
  const dataDir = tempFolder();
  const directory = await open({ dataDir });
  rmSync(join(dataDir, 'rooms'), { recursive: true });
  const record = ended(room('1'), { announce: true });
  expect(await directory.claimRoom(room('1'))).toBe(true);
  await expect(directory.writeRoom(record, progress(0, 'replay'))).rejects.toThrow(DirectoryError);
  expect(await directory.room('1')).toEqual(record);
  expect(await directory.takeResults(10, 0)).toEqual([]);

  mkdirSync(join(dataDir, 'rooms'));
  expect(await directory.writeRoom(record, progress(0, 'replay'))).toBe('written');
  expect(readdirSync(join(dataDir, 'rooms')).sort()).toEqual(['1.json', '1.replay']);
  expect(await directory.takeResults(10, 0)).toEqual([record]);
});

it.each([
  ['a short path', 'data'],
  ['a path too long for a socket', 'long name '.repeat(15)],
])('refuses a second process, until the first is killed: %s', async (_, name) => {
  const dataDir = join(tempFolder(), name);
  const script = `    await openDirectory({ dataDir: process.argv[1] });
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

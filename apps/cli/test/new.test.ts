import { mkdir, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { buildGame } from '#server/builds';
import { follow } from '../../../test/support/guides.js';
import { runCommand } from '../../../test/support/server.js';

const scratch = await mkdtemp(join(tmpdir(), 'roomkeep new '));
afterAll(() => rm(scratch, { recursive: true }));

const roomkeepNew = (folder) => runCommand(['new', join(scratch, folder)]);

it('writes a game that builds after the tutorial and the guide to teams', async () => {
  await roomkeepNew('gems/');
  const folder = join(scratch, 'gems');
  await follow('docs/tutorial.md', folder);
  await follow('docs/teams-and-bots.md', folder);

  const built = await buildGame(folder);
  expect(built).toMatchObject({
    id: 'gems',
    hasView: true,
    bot: { build: expect.any(String) },
    about: { title: 'Gems' },
  });
  expect(built.schema.input).toHaveProperty('dash');
  expect(built.layout).toMatchObject({ teams: { count: 2 }, bots: { fillTo: 4 }, queues: [{ name: 'ranked' }] });
});

it('overwrites nothing', async () => {
  const folder = join(scratch, 'taken');
  await mkdir(folder);
  await writeFile(join(folder, 'rules.ts'), 'mine');
  expect(await roomkeepNew('taken')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: .*taken already has rules.ts/),
  });
  expect(await readdir(folder)).toEqual(['rules.ts']);
  expect(await roomkeepNew('taken/rules.ts')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: cannot write to/),
  });
});

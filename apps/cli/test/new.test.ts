import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import ts from 'typescript';
import { afterAll, expect, it } from 'vitest';
import { buildGame } from '#server/builds';

const scratch = await mkdtemp(join(tmpdir(), 'roomkeep new '));
afterAll(() => rm(scratch, { recursive: true }));

const node = (cwd, script, ...args) => promisify(execFile)(process.execPath, [resolve(script), ...args], { cwd });
const roomkeepNew = (folder) => node(scratch, 'bin/roomkeep.js', 'new', folder);

/** Links what `npm install` would fetch. */
async function install(folder) {
  const { dependencies, devDependencies } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
  await mkdir(join(folder, 'node_modules'));
  for (const [name, spec] of Object.entries({ ...dependencies, ...devDependencies })) {
    const source = spec.startsWith('file:') ? spec.slice('file:'.length) : resolve('node_modules', name);
    await symlink(source, join(folder, 'node_modules', name));
  }
}

async function follow(guide, folder) {
  const text = await readFile(guide, 'utf8');
  for (const [, name, diff] of text.matchAll(/^```diff (\S+)\n(.*?)\n```$/gms)) {
    const without = (sign) =>
      diff
        .split('\n')
        .flatMap((line) => (line[0] === sign ? [] : line.slice(1)))
        .join('\n');
    const parts = (await readFile(join(folder, name), 'utf8')).split(without('+'));
    expect(parts, `${name} has this once:\n${without('+')}`).toHaveLength(2);
    await writeFile(join(folder, name), parts.join(without('-')));
  }
}

function typeErrorsIn(folder) {
  // Declarations are written only on install, so the types come from the source, which uses Node's.
  const fromSource = {
    customConditions: ['roomkeep-source', 'browser'],
    types: ['node'],
    typeRoots: [resolve('node_modules/@types')],
  };
  const { options, fileNames, errors } = ts.getParsedCommandLineOfConfigFile(
    join(folder, 'tsconfig.json'),
    fromSource,
    ts.sys,
  );
  expect(fileNames.map((path) => basename(path))).toEqual(expect.arrayContaining(['rules.ts', 'view.ts', 'bot.ts']));
  const program = ts.createProgram(fileNames, options);
  // Only the game's files are checked: Roomkeep's own would take several times as long.
  const found = fileNames.flatMap((path) => ts.getPreEmitDiagnostics(program, program.getSourceFile(path)));
  return [...errors, ...found].map((error) => ts.formatDiagnostic(error, ts.createCompilerHost(options)));
}

it('writes a game that, after the tutorial and the guide to teams, builds, type-checks and passes its tests', async () => {
  await roomkeepNew('gems/');
  const folder = join(scratch, 'gems');
  await install(folder);
  async function runTests() {
    const args = ['run', '--reporter=json', '--testTimeout=60000'];
    const { stdout } = await node(folder, 'node_modules/vitest/vitest.mjs', ...args).catch((error) =>
      expect.unreachable(error.stdout + error.stderr),
    );
    return JSON.parse(stdout);
  }
  await follow('docs/tutorial.md', folder);
  expect(await runTests()).toMatchObject({ numPassedTests: 2, success: true });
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
  expect(typeErrorsIn(folder)).toEqual([]);
  expect(await runTests()).toMatchObject({ numPassedTests: 3, success: true });
});

it('overwrites nothing', async () => {
  const folder = join(scratch, 'taken');
  await mkdir(folder);
  await writeFile(join(folder, 'rules.ts'), 'mine');
  await expect(roomkeepNew('taken')).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: taken already has rules.ts/),
  });
  expect(await readdir(folder)).toEqual(['rules.ts']);
  await expect(roomkeepNew('taken/rules.ts')).rejects.toMatchObject({
    stderr: expect.stringMatching(/^error: cannot write to/),
  });
});

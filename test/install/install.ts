// `npm run test:install`: Roomkeep as users get it, outside the checkout. Later tests use what earlier ones installed.
import { cp, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { describeInBrowser } from '../support/browser.js';
import { follow } from '../support/guides.js';
import { fromRoot } from '../support/server.js';
import { someUdpPorts } from '../support/ports.js';
import { copyRepository, run, serving } from './support.js';
import { playThroughDeploys } from './tumble.js';

const MAX_CLIENT_GZIP_BYTES = 48_000;

vi.setConfig({ testTimeout: 900_000 });
const scratch = await mkdtemp(join(tmpdir(), 'roomkeep install '));
const [clone, fromPack, fromGit] = ['clone', 'from pack', 'from git'].map((name) => join(scratch, name));
beforeAll(() => copyRepository(clone));
afterAll(() => rm(scratch, { recursive: true, force: true }));

const tool = (cwd: string, script: string, ...args: string[]) =>
  run(cwd, process.execPath, fromRoot(`node_modules/${script}`), ...args);

async function installAndPlay(folder: string, source: string) {
  await cp(fromRoot('test/install/consumer'), folder, { recursive: true });
  await writeFile(join(folder, 'package.json'), '{ "type": "module" }');
  await run(folder, 'npm', 'install', '--allow-git=root', source);

  // This checks Roomkeep's declarations too, but not how its dependencies' agree with one another.
  const strictly = ['--strict', '--module', 'nodenext', '--target', 'es2023', '--types', 'node'];
  const tsc = tool(folder, 'typescript/bin/tsc', ...strictly, 'play.ts', 'types.ts');
  const errors = await tsc.then(String, String);
  expect(errors.match(/^(?!node_modules\/(?!roomkeep\/))\S.*error TS.*/gm)).toBeNull();
  expect(JSON.parse(await run(folder, process.execPath, 'play.js', `${someUdpPorts().first}`))).toEqual([
    [30, 0],
    [30, 0],
  ]);

  const server = await serving(folder, 'node_modules/.bin/roomkeep', 'serve');
  const { games } = (await server.get('/api/games')).body;
  expect(games.map(({ id }) => id)).toEqual((await readdir(fromRoot('apps/games'))).sort());
  const files = [
    ...(await server.get('/')).text.match(/assets\/[^"]+/g)!.map((path) => `/${path}`),
    `/games/raid/builds/${games.find(({ id }) => id === 'raid').build}.js`,
  ];
  for (const path of files) expect((await server.get(path)).status, path).toBe(200);
  expect(await server.stop('SIGTERM')).toMatchObject({ code: 0 });
}

describe('a fresh clone', () => {
  it.each(['SIGTERM', 'SIGINT'] as const)('serves with `npm start` alone, and drains on %s', async (signal) => {
    const server = await serving(clone, 'npm', 'start', '--');
    expect((await server.get('/')).status).toBe(200);
    // npm's own status is its shell's, which the signal may have ended.
    expect((await server.stop(signal)).output).toContain('"Stopped"');
  });

  it('starts examples/tumble with one command, and its types hold', async () => {
    const site = await serving(clone, 'npm', 'start', '--prefix', 'examples/tumble', '--');
    expect((await site.get('/src/main.ts')).text).toContain('sessionStorage');
    await site.stop('SIGINT');
    await tool(join(clone, 'examples/tumble'), 'typescript/bin/tsc');
  });

  describeInBrowser("tumble's front end, on another origin", (open) => {
    it('invites, reloads into its seat, plays through a restart, and asks to be updated', () =>
      playThroughDeploys(open, join(clone, 'examples/tumble')));
  });

  it('keeps its build through a production install, and then tests with `npm test` alone', async () => {
    await run(clone, 'npm', 'ci', '--omit=dev');
    expect(await run(clone, process.execPath, 'bin/roomkeep.js', 'check', 'examples/coins')).toContain('coins passed');
    await expect(run(clone, 'npm', 'pack')).rejects.toThrow('needs its dev dependencies');
    await rm(join(clone, 'dist'), { recursive: true });
    expect(await run(clone, 'npm', 'test', '--', 'examples/eights')).toMatch(/Test Files +1 passed/);
  });
});

describe('from `npm pack`', () => {
  it('installs with its types, and plays a match', async () => {
    const tarball = (await run(clone, 'npm', 'pack', '--pack-destination', scratch)).trim().split('\n').at(-1)!;
    await installAndPlay(fromPack, join(scratch, tarball));
  });

  it('has a client that Vite bundles with no polyfills, of which a player downloads under 48 kB gzipped', async () => {
    await tool(fromPack, 'vite/bin/vite.js', 'build');
    const assets = join(fromPack, 'dist/assets');
    const names = await readdir(assets);
    const chunks = await Promise.all(names.map((name) => readFile(join(assets, name), 'utf8')));
    expect(chunks.join('')).toContain('api/quick-join');
    expect(chunks.join('').match(/browser-external|\bnode:\w+|\bBuffer\.|\bprocess\.|\brequire\(/g)).toBeNull();

    const sizes = chunks.map((code) => gzipSync(code).length);
    const gzipBytes = sizes.reduce((sum, bytes) => sum + bytes);
    // A game uses either snapshots or lockstep, so each player is spared one of these two files.
    const alternatives = sizes.filter((_, index) => /^(snapshot-)?client-/.test(names[index]));
    expect(alternatives).toHaveLength(2);
    const downloadedBytes = gzipBytes - Math.min(...alternatives);
    console.log(`The client is ${gzipBytes} bytes gzipped, of which a player downloads at most ${downloadedBytes}`);
    expect(downloadedBytes).toBeLessThan(MAX_CLIENT_GZIP_BYTES);
  });

  it('writes a project whose own commands work', async () => {
    const project = join(scratch, 'my game');
    await run(fromPack, 'npx', '--no', 'roomkeep', 'new', project);
    await run(project, 'npm', 'install');
    expect(await run(project, 'npm', 'test')).toMatch(/Tests +1 passed/);
    expect(await run(project, 'npm', 'run', 'check')).toContain('my game passed');

    const dev = await serving(project, 'npm', 'run', 'dev', '--');
    const [{ build }] = (await dev.get('/api/games')).body.games;
    for (const path of ['/', `/dev/builds/${build}/game.js`]) expect((await dev.get(path)).status, path).toBe(200);
    await dev.stop('SIGINT');
  });

  it('writes a game that, after the tutorial and the guide to teams, type-checks and passes its tests', async () => {
    const project = join(scratch, 'gems');
    await run(fromPack, 'npx', '--no', 'roomkeep', 'new', project);
    await run(project, 'npm', 'install');
    await follow('docs/tutorial.md', project);
    expect(await run(project, 'npm', 'test')).toMatch(/Tests +2 passed \(2\)/);
    await follow('docs/teams-and-bots.md', project);
    expect(await run(project, 'npm', 'test')).toMatch(/Tests +3 passed \(3\)/);
    const checked = await tool(project, 'typescript/bin/tsc', '--listFiles');
    for (const file of ['rules.ts', 'view.ts', 'bot.ts']) expect(checked).toContain(`gems/${file}`);
  });
});

it('installs from a git URL with its types, plays a match, and writes a project that installs', async () => {
  await installAndPlay(fromGit, `git+${pathToFileURL(clone)}`);
  const project = join(scratch, 'game from git');
  await run(fromGit, 'npx', '--no', 'roomkeep', 'new', project);
  await run(project, 'npm', 'install');
  expect(await run(project, 'npx', '--no', 'roomkeep', 'check', '.')).toContain('passed');
});

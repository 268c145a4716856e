import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, describe, expect, it } from 'vitest';
import { BuildError, buildGame, BuildStore, loadBot, loadRoomBot, loadRules, MissingBuildError } from '#server/builds';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'roomkeep builds é ')));
afterAll(() => rmSync(root, { recursive: true }));

const rules = ({ top = '', fields = '{ x: int(0, 9) }', hooks = 'systems: []', teams = '' } = {}) =>
  [
    `import { defineGame, defineSchema, int, ownerOnly, teamOnly } from 'roomkeep/game';`,
    top,
    `const schema = defineSchema({ players: { min: 1, max: 2 }, maxEntities: 4, components: { Dot: ${fields} }${teams} });`,
    `export default defineGame(schema, { ${hooks} });`,
  ].join('\n');

function folderOf(name, files) {
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name, file)), { recursive: true });
    writeFileSync(join(root, name, file), text);
  }
  return join(root, name);
}

const failureOf = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => {
      expect(error).toBeInstanceOf(BuildError);
      return error.message;
    },
  );

describe('buildGame', () => {
  it('describes a folder outside the checkout', async () => {
    const top = `export const about = { title: 'Dots' };`;
    const game = await buildGame(folderOf('my dots', { 'rules.ts': rules({ top }) }) + '/');
    expect(game).toMatchObject({ id: 'my dots', hasView: false, bot: undefined, hidesState: false });
    expect(game.about).toEqual({ title: 'Dots', description: '', controls: '', touchControls: '' });
    expect(game.layout.maxPlayers).toBe(2);
  });

  it.each(['latin1', 'utf16le'])('asks for UTF-8 when a file is in %s', async (encoding) => {
    const text = Buffer.from(rules({ top: `export const about = { title: 'Café' };` }), encoding);
    expect(await failureOf(buildGame(folderOf('encoded', { 'rules.ts': text })))).toMatch(/rules\.ts.*UTF-8$/);
  });

  it.each([
    { fields: 'ownerOnly({ x: int(0, 9) })' },
    { fields: 'teamOnly({ x: int(0, 9) })', teams: ', teams: { count: 2 }' },
    { hooks: 'systems: [], interest() {}' },
  ])('knows that %o hides state', async (parts) => {
    expect((await buildGame(folderOf('hiding', { 'rules.ts': rules(parts) }))).hidesState).toBe(true);
  });

  it('gives the same build wherever the folder lies, and whatever lies above it', async () => {
    const copy = join(root, 'deep', 'er', 'renamed');
    cpSync('examples/coins', copy, { recursive: true });
    folderOf('deep', {
      'tsconfig.json': '{ "compilerOptions": { "alwaysStrict": true, "verbatimModuleSyntax": true } }',
      'package.json': '{ "type": "commonjs" }',
    });
    expect((await buildGame(copy)).build).toBe((await buildGame('examples/coins')).build);
    expect((await buildGame('examples/drift')).build).not.toBe((await buildGame(copy)).build);
  });

  it.each([
    ['its own', { 'game/tsconfig.json': '{ "compilerOptions": { "paths": { "@shared/*": ["../shared/*"] } } }' }],
    [
      'one above it, with comments, a byte order mark and a base',
      {
        'tsconfig.json': '\uFEFF{ // Shared\r\n "extends": "./config/base.json", }',
        'config/base.json': '{ "compilerOptions": { "baseUrl": "..", "paths": { "@shared/*": ["shared/*"] } } }',
      },
    ],
  ])("follows the paths of a game's tsconfig: %s", async (name, configs) => {
    const top = `import { title } from '@shared/tuning'; export const about = { title };`;
    const project = folderOf(name, {
      ...configs,
      'shared/tuning.ts': `export const title = 'Tuned';`,
      'game/rules.ts': rules({ top }),
      'game/view.ts': `import { title } from '@shared/tuning'; export default () => title;`,
      'game/bot.ts': `import { title } from '@shared/tuning'; export default () => title;`,
    });
    expect((await buildGame(join(project, 'game'))).about.title).toBe('Tuned');
    expect((await loadBot(join(project, 'game'))).bot()).toBe('Tuned');
  });

  it.each([
    ['bad syntax', { top: 'const = 1;' }, /rules\.ts:2:7: Expected identifier/],
    ['a missing file', { top: `import './nope.js';` }, /rules\.ts:2:8: Could not resolve/],
    ['an import of Node', { top: `import 'node:fs';` }, /rules\.ts:2:8: .*cannot import "node:fs"/],
    ['a bad field', { fields: '{ x: int(9, 0) }' }, /rules\.ts:3:\d+: components\.Dot\.x/],
    [
      'a bad field in a constant',
      { top: 'const own = ownerOnly({ y: int(9, 0) });', fields: '{ ...own }' },
      /rules\.ts:2:25: components\.Dot\.y/,
    ],
    ['a misspelt hook', { hooks: 'systems: [],\n\njion() {}' }, /rules\.ts:6:1: rules\.jion/],
    ['a top-level await', { top: 'await 1;' }, /rules\.ts:2:1: `await` .* `prepare`/],
    ['a throw', { top: `throw new Error('early');` }, /early\n.*rules\.ts:2:7/],
    ['a bad about', { top: `export const about = { titel: 'x' };` }, /about\.titel: is not one of title/],
  ])('reports %s where the author wrote it', async (_, parts, expected) => {
    const folder = folderOf('broken', { 'rules.ts': rules(parts) });
    const message = await failureOf(buildGame(folder));
    expect(message).toMatch(expected);
    expect(message).toContain(folder);
  });

  it('says what is missing', async () => {
    expect(await failureOf(buildGame(join(root, 'absent')))).toMatch(/no folder/);
    expect(await failureOf(buildGame(folderOf('bare', { 'a.ts': '' })))).toMatch(/holds rules\.ts/);
    expect(await failureOf(buildGame(folderOf('empty', { 'rules.ts': '' })))).toMatch(/export default defineGame/);
    const folder = folderOf('blind', { 'rules.ts': rules(), 'view.ts': 'export const a = 1;' });
    expect(await failureOf(buildGame(folder))).toMatch(/view\.ts.*default/);
  });

  it("maps a stack to the author's files, and loads each copy with variables of its own", async () => {
    const folder = folderOf('thrower', {
      'rules.ts': rules({ top: `import { fail } from './my parts/fail.js';`, hooks: 'systems: [fail]' }),
      'my parts/fail.ts': 'let calls = 0;\nexport function fail() {\n  throw new Error(`call ${++calls}`);\n}',
    });
    const built = await buildGame(folder);
    for (const copy of [1, 2]) {
      const stack = await (async () => loadRules(built, copy).game.rules.systems[0]())().catch((error) => error.stack);
      expect(stack).toContain('call 1');
      expect(built.mapStack(stack)).toContain(`${join(folder, 'my parts', 'fail.ts')}:3:9`);
    }
  });
});

describe('a stored build', () => {
  it('loads although its schema would now be refused', async () => {
    const folder = folderOf('lenient', {
      'rules.ts': rules().replace('components:', 'match: ownerOnly({}), components:'),
    });
    const { build, code } = await buildGame(folder);
    const old = { build, code: code.replace(/ownerOnly\)\(\{\}/, 'ownerOnly)({plan:{kind:"flag"}}') };
    expect(() => loadRules(old, 0, { isNew: true })).toThrow('match.plan: cannot be ownerOnly');
    expect(loadRules(old).game.schema.match.plan.visibility).toBe('owner');
  });
});

describe('loadBot', () => {
  it('loads bot.ts, or nothing where there is none', async () => {
    const bot = `import { hypot } from 'roomkeep/game';\nexport default () => hypot(3, 4);`;
    expect((await loadBot(folderOf('botted', { 'rules.ts': rules(), 'bot.ts': bot }))).bot()).toBe(5);
    expect(await loadBot('examples/drift')).toBeUndefined();
  });
});

describe('a game whose rooms have bots', () => {
  const withBots = rules().replace('maxEntities', 'bots: { fillTo: 2 }, maxEntities');
  const build = (name, bot) => buildGame(folderOf(name, { 'rules.ts': withBots, ...(bot && { 'bot.ts': bot }) }));

  it('has a bot that a thread can load, whose faults are mapped to its lines', async () => {
    const game = await build('filled', 'export default () => {\n  throw new Error();\n};');
    const stack = await (async () => loadRoomBot(game.bot, 3)())().catch((error) => error.stack);
    expect(game.mapStack(stack)).toContain('bot.ts:2:9');
  });

  it('is refused without a bot.ts, or with one that needs Node', async () => {
    expect(await failureOf(build('botless'))).toMatch(/needs a bot\.ts/);
    expect(await failureOf(build('filled', `import 'node:fs';`))).toMatch(/bot\.ts:1:8: .*cannot import "node:fs"/);
  });
});

describe('BuildStore', () => {
  const importText = (code) => import(pathToFileURL(join(folderOf('out', { 'm.mjs': code }), 'm.mjs')).href);

  it('still has a build after its folder has changed, although no browser had asked for it', async () => {
    const kept = join(root, 'kept');
    const view = `export default () => 'old view';`;
    const old = await new BuildStore(kept).add(folderOf('changing', { 'rules.ts': rules(), 'view.ts': view }));
    rmSync(old.folder, { recursive: true });

    const store = new BuildStore(kept);
    expect((await store.rules(old.build)).schema.maxEntities).toBe(4);
    const { code, version } = await store.browserModule(old.id, old.build);
    expect(version).toBe(old.browserVersion);
    const module = await importText(code);
    expect([module.game.schema.maxEntities, module.view()]).toEqual([4, 'old view']);

    expect(readFileSync(join(kept, old.build, `linked-${version}.js`), 'utf8')).toBe(code);

    const file = join(kept, old.build, 'rules.cjs');
    expect(statSync(file).mode & 0o077).toBe(0);
    writeFileSync(file, readFileSync(file, 'utf8').slice(0, 50));
    await expect(store.rules(old.build)).rejects.toThrow(/damaged/);
  });

  it("keeps a system's name for the page, and its lines for an old build", async () => {
    const kept = join(root, 'kept');
    const parts = {
      top: 'function moveDots() { throw new Error(); }',
      hooks: 'systems: [moveDots, function score() {}]',
    };
    const { id, build } = await new BuildStore(kept).add(folderOf('named', { 'rules.ts': rules(parts) }));
    const store = new BuildStore(kept);
    const file = join(folderOf('out', { 'named.mjs': (await store.browserModule(id, build)).code }), 'named.mjs');
    const { game } = await import(pathToFileURL(file).href);
    expect(game.rules.systems.map(({ name }) => name)).toEqual(['moveDots', 'score']);

    const stack = await store
      .rules(build)
      .then((old) => old.rules.systems[0]())
      .catch((error) => error.stack);
    expect(await store.authorsFrames(build, stack)).toEqual([expect.stringMatching(/moveDots.*\(rules\.ts:2:29\)/)]);
    for (const damaged of ['{"sources":["rul', '{"sources":{"length":1e9},"mappings":""}']) {
      writeFileSync(join(kept, build, 'rules.map'), damaged);
      expect(await store.authorsFrames(build, stack)).toEqual([expect.stringMatching(/moveDots.*\(roomkeep-build-/)]);
    }
  });

  it.each(['0123456789abcdef', '../kept', ''])('has no build %j', async (build) => {
    const store = new BuildStore(join(root, 'kept'));
    await expect(store.rules(build)).rejects.toThrow(MissingBuildError);
    await expect(store.browserModule('coins', build)).rejects.toThrow(MissingBuildError);
  });

  it("gives a new view a new version of the same build, with the server's Pixi inside", async () => {
    const store = new BuildStore(join(root, 'kept'));
    const first = await store.add(folderOf('drawn', { 'rules.ts': rules(), 'view.ts': 'export default () => 1;' }));
    const view = `import { Application } from 'pixi.js';\nexport default () => new Application();`;
    const second = await store.add(folderOf('drawn', { 'view.ts': view }));
    expect(second.build).toBe(first.build);
    expect(second.browserVersion).not.toBe(first.browserVersion);

    const { code } = await store.browserModule(second.id, second.build);
    expect(code).not.toMatch(/(from|import)\s*\(?"(pixi\.js|roomkeep)/);
    expect(code).toMatch(/_unsafeEvalCheck\(\)\{\}/);
  });

  it('prunes the builds that nobody has served for long and no room needs, and no other', async () => {
    const kept = join(root, 'pruned');
    const store = new BuildStore(kept);
    async function addAged(to, days, max) {
      const { build } = await to.add(folderOf('aging', { 'rules.ts': rules({ fields: `{ x: int(0, ${max}) }` }) }));
      const then = new Date(Date.now() - days * 86_400_000);
      utimesSync(join(kept, build), then, then);
      return build;
    }
    const inUse = new Set();
    const needed = async () => inUse;
    await expect(store.prune(0, needed)).resolves.toBeUndefined();
    const served = await addAged(store, 9, 1);
    const recent = await addAged(new BuildStore(kept), 7, 2);
    await addAged(new BuildStore(kept), 9, 3);
    inUse.add(await addAged(new BuildStore(kept), 90, 4));
    await store.prune(8 * 86_400_000, needed);
    expect(readdirSync(kept).sort()).toEqual([served, recent, ...inUse].sort());
  });

  it('refuses two games with one id', async () => {
    const folders = ['a/twin', 'b/twin'].map((name) => folderOf(name, { 'rules.ts': rules() }));
    expect(await failureOf(new BuildStore(join(root, 'kept')).addAll(folders))).toMatch(/both have the id "twin"/);
  });
});

import { describe, expect, it } from 'vitest';
import { buildGame } from '#server/builds';
import { scratchGames } from '../../../../test/support/rules.js';

const write = scratchGames();

describe('rules', () => {
  it.each([
    ['w.match.n = Math.random();', 'Math.random is not repeatable: use w.random()'],
    ['w.match.n = globalThis.Math.random();', 'Math.random is not repeatable'],
    ['w.match.n = Date.now();', 'Date is not repeatable: use w.tick'],
    ['w.match.n = +new Date();', 'Date is not repeatable'],
    ['w.match.n = performance.now();', 'performance is not repeatable'],
    ['setTimeout(() => w.finish(), 9);', 'setTimeout runs outside the tick'],
    ['w.match.n = Math.hypot(w.tick, 1);', "import { hypot } from 'roomkeep/game'"],
    ['w.match.n = Math.cbrt(w.tick);', 'Math.cbrt differs between JavaScript engines'],
    ['const { abs, cos: c } = Math; w.match.n = abs(c(1));', 'import { cos }'],
    ['const m = Math; w.match.n = m.random();', 'name each member of Math'],
    ['w.match.n = w.tick ** 1.5;', 'import { pow }'],
    ['w.match.n **= 2;', 'import { pow }'],
    ['w.match.n = 10 ** 30;', 'import { pow }'],
    ['(async () => { await 0; w.match.n++; })();', 'async runs outside the tick'],
    ['Promise.resolve().then(() => w.match.n++);', 'Promise runs outside the tick'],
    ['w.match.n = `${w.tick}`.localeCompare("a");', 'localeCompare differs between machines'],
    ['w.match.n = w.tick.toLocaleString().length;', 'toLocaleString differs between machines'],
    ['w.match.n = process.env.EASY ? 1 : 2;', 'process is not repeatable'],
  ])('that say `%s` are refused with the line and what to use', async (body, advice) => {
    const folder = write({ body });
    const { message } = await buildGame(folder).catch((error) => error);
    expect(message).toContain(`${folder}/rules.ts:5:`);
    expect(message).toContain(advice);
  });

  it('are refused for what they import, and only for what they reach', async () => {
    const files = { 'shared.ts': 'export const twice = (n) => n * 2;\n\nexport const sparkle = () => Math.random();' };
    const using = (name) =>
      write({ top: `import { ${name} } from './shared.js';`, body: `w.match.n = ${name}(1);`, files });
    await expect(buildGame(using('sparkle'))).rejects.toThrow('shared.ts:3:30: Math.random');
    await expect(buildGame(using('twice'))).resolves.toBeDefined();
  });

  it('are refused for data that is not UTF-8', async () => {
    const files = { 'words.json': Buffer.from('["café"]', 'latin1') };
    const folder = write({ top: `import words from './words.json';`, body: 'w.match.n = words.length;', files });
    await expect(buildGame(folder)).rejects.toThrow(/words\.json.*save it as UTF-8/);
  });

  it("may hold a library's test for Node, which fails on a server as in a browser", async () => {
    const top = `export const about = { title: typeof process === 'object' && process.env.PATH ? 'Node' : 'none' };`;
    expect((await buildGame(write({ top }))).about.title).toBe('none');
  });

  it('may use exact maths, and those names for other things', async () => {
    const top = `const { floor, PI } = Math; const setTimeout = (n) => n; // Math.random()`;
    const body = `w.match.n = setTimeout(floor(Math.sqrt(2 ** 16 + 1000 ** 2 + process.env.NODE_ENV.length) * PI * Math.SQRT2)) + { Date: 'Math.sin(x) ** 2' }.Date.length;`;
    await expect(buildGame(write({ top, body }))).resolves.toBeDefined();
  });
});

describe('a library that mentions what rules may not use', () => {
  const parts = (manifest = '{}') => ({
    top: `import { swing } from '@acme/pendulum';`,
    body: 'w.match.n = swing(w.tick);',
    files: {
      'package.json': manifest,
      'node_modules/@acme/pendulum/index.js': `import { now } from 'clock'; export const swing = (t) => Math.sin(t ?? now());`,
      'node_modules/clock/index.js': 'export const now = () => Date.now();',
    },
  });

  it('is refused at its import, with what to do', () =>
    expect(buildGame(write(parts()))).rejects.toThrow(
      /rules\.ts:2:23: @acme\/pendulum mentions Math\.sin.*"trust": \["@acme\/pendulum"\]/,
    ));

  it("is bundled once it is trusted, with its own dependencies, while the author's code is still checked", async () => {
    const trusting = parts('\uFEFF{ "roomkeep": { "trust": ["@acme/pendulum"] } }');
    expect((await buildGame(write(trusting))).code).toContain('Math.sin');
    await expect(buildGame(write({ ...trusting, body: 'swing(Math.random());' }))).rejects.toThrow('rules.ts:5:');
  });

  it.each(['{ "trust": "planck" }', '{ "trusts": ["planck"] }', '["planck"]', '{ "trust": ["./rules.ts"] }'])(
    'is not trusted by %s',
    (setting) =>
      expect(buildGame(write(parts(`{ "roomkeep": ${setting} }`)))).rejects.toThrow(
        /package\.json: "roomkeep" must be like/,
      ),
  );
});

describe('`prepare`', () => {
  it.each([
    { hooks: 'async prepare() { await Promise.all([1]); }' },
    { hooks: 'prepare', top: 'const load = async () => {}; async function prepare() { await load(); }' },
    { hooks: 'prepare: load', top: 'const load = () => Promise.resolve();' },
  ])('may wait: %j', (parts) => expect(buildGame(write(parts))).resolves.toBeDefined());

  it('lends that to no system, and may not use a clock', async () => {
    const shared = { hooks: 'prepare: load', top: 'async function load() {}', body: 'load();' };
    await expect(buildGame(write(shared))).rejects.toThrow(/rules\.ts:2:\d+: async .* Only `prepare`/);
    await expect(buildGame(write({ hooks: 'async prepare() { Date.now(); }' }))).rejects.toThrow('Date is not');
  });
});

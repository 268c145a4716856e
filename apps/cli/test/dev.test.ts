import { mkdir, mkdtemp, readdir, readFile, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect } from 'roomkeep/client';
import { expect, it, onTestFinished } from 'vitest';
import { createRoom, describeInBrowser } from '../../../test/support/browser.js';
import { someUdpPorts } from '../../../test/support/ports.js';
import { clientOf, fromRoot, spawnCommand, startTestServer } from '../../../test/support/server.js';

const FILES = {
  'rules.ts': `import { defineGame, defineSchema, initially, int } from 'roomkeep/game';
import { LEVEL } from './parts/level.js';
export const about = { title: 'Meter' };
const schema = defineSchema({
  players: { min: 1, max: 3 },
  maxEntities: 8,
  options: { lives: initially(3, int(1, 9)), speed: initially(1, int(1, 9)), size: int(1, 9) },
  input: { push: int(0, 9) },
  match: { level: int(0, 9), born: int(0, 2 ** 30) },
  player: { push: int(0, 9) },
  components: { Noise: { value: int(0, 65535) } },
});
function measure(w) {
  w.match.level = LEVEL;
  for (const player of w.players()) w.player.push[player] = w.input(player).push;
  for (const entity of w.query(w.Noise)) w.Noise.value[entity] = w.randomInt(0, 65535);
}
export default defineGame(schema, {
  start: (w) => void (w.match.born = w.randomInt(1, 2 ** 30)),
  join: (w, player) => w.spawn({ Noise: {} }, player),
  systems: [measure],
});`,
  'parts/level.ts': 'export const LEVEL = 1;',
  'bot.ts': 'export default (context) => () => context.setInput({ push: 4 });',
};
const VIEW = `export default ({ container }) => ({
  draw(w) {
    container.textContent = 'drawn ' + JSON.stringify({ level: w.match.level, born: w.match.born });
  },
  destroy() {},
});`;

async function startDev(changes = {}, installed: string[] = []) {
  const scratch = await mkdtemp(join(tmpdir(), 'roomkeep dev '));
  const folder = join(scratch, 'meter');
  await mkdir(join(folder, 'parts'), { recursive: true });
  await mkdir(join(scratch, 'node_modules'));
  for (const name of installed)
    await symlink(fromRoot(`node_modules/${name}`), join(scratch, 'node_modules', name), 'junction');
  /** As many editors do: it replaces the file. */
  async function save(name: string, text: string) {
    await writeFile(join(scratch, 'draft'), text);
    await rename(join(scratch, 'draft'), join(folder, name));
  }
  async function edit(name: string, old: string, text: string) {
    const before = await readFile(join(folder, name), 'utf8');
    expect(before).toContain(old);
    await save(name, before.replace(old, text));
  }
  for (const [name, text] of Object.entries({ ...FILES, ...changes })) await save(name, text);

  const { first, last } = someUdpPorts();
  const command = spawnCommand(['dev', folder, '--port=0', `--udp-ports=${first}-${last}`], { TMPDIR: scratch });
  onTestFinished(async () => {
    command.child.kill('SIGKILL');
    await command.exited;
    await rm(scratch, { recursive: true });
  });
  const prints = (pattern: RegExp) => expect.poll(command.output).toMatch(pattern);
  await prints(/Play at /);
  const [, url] = /Play at (\S+)\. /.exec(command.output())!;
  return { ...command, ...clientOf(url), scratch, save, edit, prints };
}

it('shows a mistake in the types at its line, until it is fixed', async () => {
  const tsconfig = '{ "compilerOptions": { "strict": false, "lib": ["es2023"], "types": [], "skipLibCheck": true } }';
  const dev = await startDev(
    {
      'tsconfig.json': tsconfig,
      'parts/level.ts': `const input = { dx: 1 };\nexport const LEVEL = input.dz ?? 1;`,
      'rules.ts': `// @ts-nocheck\n${FILES['rules.ts']}`,
    },
    ['typescript'],
  );
  await dev.prints(/TypeScript found a mistake: parts\/level\.ts:2:28: Property 'dz' does not exist.*\n\n[^]*> 2 \|/);
  await dev.edit('parts/level.ts', 'dz', 'dx');
  await dev.prints(/types are right again/);
});

it('carries a match and its bots over saves, and reports each mistake at its line', async () => {
  const dev = await startDev({ 'parts/level.ts': 'export const LEVEL = ;' });
  expect(dev.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  await dev.prints(
    /does not build: parts\/level\.ts:1:22: Unexpected ";"\n\n +> 1 \| export const LEVEL = ;\n +\| {22}\^/,
  );
  await dev.save('parts/level.ts', FILES['parts/level.ts']);
  await dev.prints(/Built meter/);

  const lobby = connect(dev.url);
  const { room, creatorKey } = await lobby.create({ game: 'meter', password: 'shut', options: { speed: 2, size: 8 } });
  const ada = await lobby.join(room.id, { name: 'Ada', creatorKey });
  onTestFinished(() => ada.leave());
  const setBots = (count: number) => dev.request('PUT', `/dev/rooms/${room.id}/bots`, { body: { count } });
  const pushes = () => ada.state().players.map(({ push }) => push);
  expect(await setBots(3)).toMatchObject({ code: 'room_full' });
  await expect.poll(pushes).toEqual([0, 4, 4]);
  expect(await setBots(1)).toMatchObject({ status: 204 });
  await expect.poll(pushes).toEqual([0, 4]);

  const { born } = ada.state().match;
  // More saves in a row than the restores that a crashing match is allowed.
  for (const level of [2, 3, 4, 5]) {
    await dev.save('parts/level.ts', `export const LEVEL = ${level};`);
    await expect.poll(() => ada.state().match).toEqual({ level, born });
  }
  await dev.edit('bot.ts', 'push: 4', 'push: 7');
  await expect.poll(pushes).toEqual([0, 7]);
  await dev.save('bot.ts', 'export default () => (w) =>\n  w.missing.field;');
  await dev.prints(/The bot failed: Cannot read .*\n +at .*bot\.ts:2:/);

  await dev.edit('rules.ts', 'maxEntities: 8', 'maxEntities: -8');
  await dev.prints(/does not build: rules\.ts:6:3: maxEntities/);
  expect(ada.closeReason).toBeUndefined();

  await dev.save('bot.ts', FILES['bot.ts']);
  await dev.edit('rules.ts', 'maxEntities: -8', 'maxEntities: 9');
  await expect.poll(() => ada.closeReason).toBe('incompatible');
  const reloaded = await lobby.rejoin(ada.seat);
  await expect.poll(() => reloaded.state().players.map(({ push }) => push)).toEqual([0, 4]);
  expect(reloaded.state().match).toEqual({ level: 5, born });

  await dev.edit(
    'rules.ts',
    '(3, int(1, 9)), speed: initially(1, int(1, 9)), size: int(1, 9)',
    '(5, int(1, 9)), speed: initially(1, int(1, 9)), size: int(1, 4)',
  );
  await dev.prints(/cannot move to the new schema\. options\.size: it holds 8/);
  await expect.poll(() => reloaded.closeReason).toBe('closed');
  await expect.poll(async () => (await lobby.game('meter')).options[2].max).toBe(4);
  const again = await lobby.enter(await lobby.playAgain(ada.seat));
  onTestFinished(() => again.leave());
  // Or it would wait for the bot.
  await lobby.start(again.seat);
  expect(again.seat.room.options).toEqual({ lives: 5, speed: 2, size: 1 });

  await dev.edit(
    'rules.ts',
    'function measure(w) {',
    'let calls = 0;\nfunction measure(w) {\n  w.match.born = ++calls;',
  );
  await dev.prints(/The check found a problem: .*measure.*match\.born/);
  await dev.edit('rules.ts', '++calls', 'w.missing.field');
  await dev.prints(
    /The match crashed: measure, on tick \d+: Cannot read .*\n.*\n +at measure \(rules\.ts:15:\d+\)\n\n.*\n.*\n +> 15 \| +w\.match\.born/,
  );

  dev.child.kill('SIGINT');
  expect(await dev.exited).toMatchObject({ code: 0 });
  expect(await readdir(dev.scratch)).toEqual(['meter', 'node_modules']);
}, 240_000);

it('leaves none of its routes or its page in `serve`', async () => {
  const server = await startTestServer();
  onTestFinished(() => server.stop());
  expect((await server.get('/dev/status')).status).toBe(404);
  expect((await server.request('PUT', '/dev/rooms/any/bots', { body: { count: 1 } })).status).toBe(404);
  const mentionsDev = async (app: string) => {
    const assets = fromRoot(`dist/apps/${app}/assets`);
    const texts = await Promise.all((await readdir(assets)).map((name) => readFile(join(assets, name), 'utf8')));
    return texts.some((text) => text.includes('/dev/status'));
  };
  expect([await mentionsDev('web'), await mentionsDev('web-dev')]).toEqual([false, true]);
  expect((await server.get('/')).text).toBe(await readFile(fromRoot('dist/apps/web/index.html'), 'utf8'));
});

describeInBrowser('the page of `roomkeep dev`', (open) => {
  it('follows saves, shows mistakes, and has tools', async () => {
    const dev = await startDev();
    const page = await open(dev.url);
    const click = (name: string) => page.getByRole('button', { name, exact: true }).click();
    const sees = (text: string | RegExp) => page.getByText(text).first().waitFor();
    const drawn = async () =>
      JSON.parse(
        (await page
          .getByText(/^drawn/)
          .last()
          .textContent())!.slice('drawn'.length),
      );
    const problems = page.locator('.dev-problems');
    await createRoom(page, 'Meter');
    await click('Add a bot');
    await sees('1 bot');
    await click('Start the match');

    // With no view there is the inspector. Two entities change 16 bits each on every tick.
    await page.getByRole('button', { name: 'Noise 2' }).waitFor();
    const noise = page.getByRole('table', { name: 'Bytes received' }).getByRole('row', { name: 'Noise' });
    await expect.poll(async () => Number(await noise.getByRole('cell').last().textContent())).toBeGreaterThan(50);

    await dev.save('view.ts', VIEW);
    await expect.poll(drawn).toMatchObject({ level: 1 });
    const { born } = await drawn();
    const address = page.url();
    await dev.save('parts/level.ts', 'export const LEVEL = Math.random();');
    await sees(/parts\/level\.ts:1:22: Math\.random is not repeatable/);
    await dev.save('parts/level.ts', 'export const LEVEL = 2;');
    await expect.poll(drawn).toEqual({ level: 2, born });
    expect([page.url(), await problems.textContent()]).toEqual([address, '']);

    await dev.edit('rules.ts', 'match: { level', 'match: { added: int(0, 1), level');
    await dev.save('parts/level.ts', 'export const LEVEL = 3;');
    await expect.poll(drawn).toEqual({ level: 3, born });
    expect(page.url()).toBe(address);

    // The match's `born` would be lost, so it starts again.
    await dev.edit('rules.ts', 'born: int(0, 2 ** 30)', 'born: int(0, 9)');
    await page.waitForURL((url) => url.href !== address);
    await expect.poll(async () => [0, born].includes((await drawn()).born)).toBe(false);
    await sees('1 bot');
    await click('Inspect');
    await page.getByRole('button', { name: 'Noise 2' }).waitFor();
    await click('Inspect');

    await page.keyboard.press('Backquote');
    await page.getByLabel('Latency').fill('400');
    await page.getByLabel('Loss').fill('30');
    const figure = async (pattern: RegExp) =>
      Number(pattern.exec((await page.getByLabel('Network').textContent())!)?.[1]);
    await expect.poll(() => figure(/(\d+) ms/)).toBeGreaterThan(350);
    await expect.poll(() => figure(/Loss([\d.]+)%/)).toBeGreaterThan(10);
    await page.getByLabel('Loss').fill('0');

    // The suite fails a page that throws, unless the error is marked as handled.
    await page.context().addInitScript(() => addEventListener('error', (event) => event.preventDefault()));
    await dev.edit('view.ts', 'draw(w) {', 'draw(w) {\n    w.missing.field();');
    await expect.poll(() => problems.textContent()).toMatch(/The page threw.*at view\.ts:3:.*> 3 \| +w\.missing/s);
    await dev.prints(/The page threw: TypeError.*\n +at view\.ts:3:/);
    await dev.edit('view.ts', 'w.missing.field();', '');

    await dev.edit('rules.ts', 'w.match.level = LEVEL', 'w.match.level = w.missing.field');
    await expect.poll(() => problems.textContent()).toMatch(/The match crashed.*rules\.ts:14:/s);
    await dev.edit('rules.ts', 'w.missing.field', '6');
    await expect.poll(drawn).toMatchObject({ level: 6 });
    expect(await problems.textContent()).toBe('');
  }, 240_000);
});

// examples/tumble, as a copy that uses this checkout's packages in place of its own install.
import { execFile } from 'node:child_process';
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { TestRoom } from 'roomkeep/testing';
import { preview } from 'vite';
import { afterAll, expect, it, onTestFinished } from 'vitest';
import { buildGame, loadBot } from '#server/builds';
import { verifyReplay } from '#core/record';
import { prepareGame } from '#core/sim';
import { describeInBrowser } from './support/browser.js';
import { scaled } from './support/scale.js';
import { fromRoot, spawnServer } from './support/server.js';

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'roomkeep-')));
afterAll(() => rmSync(scratch, { recursive: true }));
const folder = join(scratch, 'tumble');
cpSync(fromRoot('examples/tumble'), folder, {
  recursive: true,
  filter: (path) => !/node_modules|\.roomkeep/.test(path),
});
const { dependencies, devDependencies } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
for (const name of [...Object.keys({ ...dependencies, ...devDependencies }), '.bin/roomkeep']) {
  const source = { roomkeep: '', '.bin/roomkeep': 'bin/roomkeep.js' }[name] ?? `node_modules/${name}`;
  mkdirSync(dirname(join(folder, 'node_modules', name)), { recursive: true });
  symlinkSync(fromRoot(source), join(folder, 'node_modules', name), 'junction');
}

function tool(script: string, args: string[], variables = {}) {
  const env = { ...process.env, ...variables, PATH: join(folder, 'node_modules/.bin') + delimiter + process.env.PATH };
  return promisify(execFile)(process.execPath, [fromRoot(`node_modules/${script}`), ...args], { cwd: folder, env });
}

function editRules(old: string, text: string) {
  const rules = readFileSync(join(folder, 'rules.ts'), 'utf8');
  expect(rules).toContain(old);
  writeFileSync(join(folder, 'rules.ts'), rules.replace(old, text));
}

it('has stacks that stand and a predicted ball, and a bot topples them through a move, in a replay that verifies', async () => {
  const [{ game }, { bot }] = [await buildGame(folder), await loadBot(folder)];
  await prepareGame(game);
  const room = new TestRoom(game, { link: { latencyMs: 60, loss: 0.05 } });
  const heights = () => [...room.world.query(room.world.Crate)].map((crate) => room.world.Body.y[crate].toFixed(1));
  const ada = room.join();
  room.runUntil(() => room.world.tick > 1);
  const stacked = heights();
  room.run(3000);
  expect(heights()).toEqual(stacked);

  // Her own Rapier moves her ball before the server has heard of it, and ends up where the server's does.
  const ballX = (w) => w.Body.x[[...w.query(w.Ball)][0]];
  const restX = ballX(room.world);
  ada.setInput({ x: 1 });
  room.run(50);
  expect(ballX(ada.scene())).toBeGreaterThan(restX + 0.005);
  expect(ballX(room.world)).toBe(restX);
  ada.setInput({});
  room.run(3000);
  expect(ballX(ada.scene())).toBeCloseTo(ballX(room.world), 1);

  const { player } = room.join({ bot, rules: false });
  room.run(2000);
  room.move();
  room.runUntil(() => room.world.player.score[player] >= 2);
  expect(verifyReplay(room.replay(), () => game)).toMatchObject({ ok: true });
});

describeInBrowser('its front end, on another origin', (open) => {
  it('invites, reloads into its seat, plays through a restart, and asks to be updated', async () => {
    let server = await spawnServer({ games: [folder] });
    onTestFinished(server.stop);
    async function restart() {
      await server.kill('SIGTERM');
      server = await spawnServer({ ...server.options, port: server.port });
      onTestFinished(server.stop);
    }
    const build = () => tool('vite/bin/vite.js', ['build'], { VITE_SERVER_URL: server.url });
    await build();
    const site = await preview({
      root: folder,
      configFile: false,
      preview: { host: '127.0.0.1', port: 0, allowedHosts: true },
    });
    onTestFinished(() => site.close());
    async function enter(url: string, name: string) {
      const page = await open(url, {
        alsoCalls: server.url,
        viewport: { width: 480, height: 360 },
        deviceScaleFactor: 0.25,
      });
      await page.getByLabel('Your name').fill(name);
      await page.getByRole('button', { name: 'Play' }).click();
      await page.getByText(`${name} 0`).waitFor();
      return page;
    }

    const ada = await enter(site.resolvedUrls.local[0], 'Ada');
    const bo = await enter(await ada.getByLabel('Invitation link').inputValue(), 'Bo');
    await ada.getByText('Bo 0').waitFor();
    await bo.getByRole('button', { name: 'Leave' }).click();
    await ada.getByText('Bo 0').waitFor({ state: 'hidden' });
    await bo.close();

    await ada.reload();
    await ada.getByText('Ada 0').waitFor();
    expect(await ada.getByRole('listitem').count()).toBe(1);
    expect(await ada.getByText('Please update').isVisible()).toBe(false);

    editRules('JUMP_SPEED = 8', 'JUMP_SPEED = 9');
    await restart();
    await ada.getByText('Please update').waitFor();
    // A ball that rolls off comes back, so it meets the crates again and again.
    await ada.keyboard.down('ArrowLeft');
    await ada.getByText(/^Ada [1-9]/).waitFor();
    if (scaled(true, false)) return;

    await build();
    await ada.getByRole('button', { name: 'Update' }).click();
    await ada.getByText('Please update').waitFor({ state: 'hidden' });
    await ada.getByText(/^Ada [1-9]/).waitFor();
    expect(await ada.getByText('Please update').isVisible()).toBe(false);

    await ada.getByRole('button', { name: 'Leave' }).click();
    editRules('jump: press()', 'jump: press(), dash: press()');
    await restart();
    await ada.getByLabel('Your name').fill('Ada');
    await ada.getByRole('button', { name: 'Play' }).click();
    await ada.getByText('Please update').waitFor();
  }, 240_000);
});

// The front end of examples/tumble, built by Vite and served from another origin than its server.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { preview } from 'vite';
import { expect, onTestFinished } from 'vitest';
import type { OpenPage } from '../support/browser.js';
import { freeTcpPort } from '../support/ports.js';
import { run, serving } from './support.js';

/** `folder` is an installed copy, whose rules this changes. */
export async function playThroughDeploys(open: OpenPage, folder: string) {
  const port = await freeTcpPort();
  const serve = () => serving(folder, 'node_modules/.bin/roomkeep', 'serve', '.', `--port=${port}`);
  let server = await serve();
  async function deploy(old: string, text: string) {
    const rules = await readFile(join(folder, 'rules.ts'), 'utf8');
    expect(rules).toContain(old);
    await writeFile(join(folder, 'rules.ts'), rules.replace(old, text));
    await server.stop('SIGTERM');
    server = await serve();
  }

  await writeFile(join(folder, '.env'), `VITE_SERVER_URL=${server.url}`);
  const build = () => run(folder, 'npm', 'run', 'build');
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

  await deploy('JUMP_SPEED = 8', 'JUMP_SPEED = 9');
  await ada.getByText('Please update').waitFor();
  // A ball that rolls off comes back, so it meets the crates again and again.
  await ada.keyboard.down('ArrowLeft');
  await ada.getByText(/^Ada [1-9]/).waitFor();

  await build();
  await ada.getByRole('button', { name: 'Update' }).click();
  await ada.getByText('Please update').waitFor({ state: 'hidden' });
  await ada.getByText(/^Ada [1-9]/).waitFor();
  expect(await ada.getByText('Please update').isVisible()).toBe(false);

  await ada.getByRole('button', { name: 'Leave' }).click();
  await deploy('jump: press()', 'jump: press(), dash: press()');
  await ada.getByLabel('Your name').fill('Ada');
  await ada.getByRole('button', { name: 'Play' }).click();
  await ada.getByText('Please update').waitFor();
}

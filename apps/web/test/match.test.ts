import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { scaled } from '../../../test/support/scale.js';
import { button, describeInBrowser, drawn, joinAs, roomIdOf, score, sees, startMatch, useServer } from './support.js';

describeInBrowser('a match', (open) => {
  const server = useServer({ rateLimit: false, webrtc: true });
  const membersOf = async (page) => (await server.get(`/api/rooms/${roomIdOf(page)}`)).body.members;
  const serverTick = async (page) => (await server.get(`/api/rooms/${roomIdOf(page)}/stats`)).body.tick;

  it('is played, watched, rejoined after a reload, won, and played again', async () => {
    const ada = await open(server.url);
    const link = await startMatch(ada);
    const bo = await open(link);
    await joinAs(bo, 'Bo');
    await expect.poll(async () => (await drawn(bo)).scores).toEqual([0, 0]);
    const watcher = await open(server.url);
    await button(watcher, 'Watch Ada’s room').click();
    await sees(watcher, 'Spectating');

    await ada.keyboard.down('ArrowRight');
    await expect.poll(async () => (await drawn(watcher)).xs[0]).toBeGreaterThan(5);
    await ada.keyboard.up('ArrowRight');
    await watcher.keyboard.press('Space');
    await score(bo, 1);
    await expect.poll(async () => (await drawn(ada)).events).toBe(1);

    await ada.keyboard.down('Tab');
    await expect.poll(() => ada.locator('.scores tbody tr').allInnerTexts()).toEqual(['1\tBo\t1', '2\tAda\t0']);
    await ada.keyboard.up('Tab');
    await ada.locator('.scores').waitFor({ state: 'detached' });

    // The game must not hear what is typed: a space would score, and a C would crash it.
    await ada.keyboard.press('Enter');
    await ada.getByLabel('Message').waitFor();
    await ada.keyboard.type('nice c m one\n');
    await sees(watcher, 'Ada nice c m one');
    await ada.keyboard.press('m');
    await button(ada, 'Unmute').waitFor();
    await ada.keyboard.press('Backquote');
    await expect
      .poll(() => ada.getByLabel('Network').innerText())
      .toMatch(/Round trip[^]*Received\s+(?!0 )[\d.]+ kB\/s/);

    await bo.reload();
    await expect.poll(() => drawn(bo)).toMatchObject({ player: 2, scores: [0, 1] });
    await score(bo, 2);
    await bo.keyboard.press('Space');
    await sees(bo, 'You win');
    await sees(ada, /Bo.? wins/);
    await ada.reload();
    await expect.poll(() => ada.locator('.scores tbody tr').allInnerTexts()).toEqual(['1\tBo\t3', '2\tAda\t0']);

    const first = roomIdOf(ada);
    for (const page of [bo, ada]) await button(page, 'Play again').click();
    await sees(bo, '2 of 2');
    await button(ada, 'Start the match').waitFor();
    expect(roomIdOf(bo)).toBe(roomIdOf(ada));
    expect(roomIdOf(bo)).not.toBe(first);
    await bo.getByRole('link', { name: 'Leave' }).click();
    await sees(ada, 'Bo left');
  });

  it("leaves all keys to a view's text field, and says so when the rules crash", async () => {
    const page = await open(server.url);
    await startMatch(page);
    await page.locator('.stage').evaluate((stage) => stage.appendChild(document.createElement('textarea')).focus());
    await page.keyboard.type('Mammoth\nmoon`');
    expect(await page.locator('textarea').inputValue()).toBe('Mammoth\nmoon`');
    await page.locator('textarea').blur();

    await page.keyboard.press('c');
    await sees(page, 'The game crashed');
    await page.getByRole('link', { name: 'Watch the replay' }).click();
    await page.getByLabel('Position').press('End');
    await sees(page, /The game crashed here.*asked to crash/);
  });

  it('shows the inspector for a game with no view', async () => {
    const page = await open(server.url);
    await button(page, 'Quick join coins').click();
    await button(page, 'Runner 1').click();
    const x = async () =>
      Number((await page.getByLabel('Entities', { exact: true }).innerText()).match(/Position x ([\d.]+)/)![1]);
    const start = await x();
    await page.getByLabel('dx').press(start < 16 ? 'End' : 'Home');
    await expect.poll(async () => Math.abs((await x()) - start)).toBeGreaterThan(1);
    await page.keyboard.press('Escape');
    await page.getByRole('link', { name: 'Leave' }).click();
    await sees(page, 'Open rooms');
  });

  it('a frozen tab keeps its seat, and is current when it returns', async () => {
    const page = await open(server.url);
    await startMatch(page);
    const [{ id }] = await membersOf(page);

    const devtools = await page.context().newCDPSession(page);
    await devtools.send('Debugger.enable');
    await devtools.send('Debugger.pause');
    await expect.poll(() => membersOf(page)).toMatchObject([{ connected: false }]);
    const tickOnReturn = await serverTick(page);
    await devtools.send('Debugger.resume');

    // Until then it is working through what its dead connection had queued.
    await expect.poll(() => membersOf(page)).toMatchObject([{ connected: true }]);
    await expect.poll(async () => (await drawn(page)).tick).toBeGreaterThan(tickOnReturn);
    await score(page, 1);
    expect(await membersOf(page)).toMatchObject([{ id, connected: true }]);
  });

  it('a background tab, with no frames and no timers, stays connected and is current when it returns', async () => {
    const page = await open(server.url);
    await startMatch(page);
    await page.keyboard.down('ArrowRight');
    await expect.poll(async () => (await drawn(page)).xs[0]).toBeGreaterThan(0);

    // A driven browser never throttles, so this holds back all that a real one may.
    const comeBack = await page.evaluateHandle(() => {
      const real = { setTimeout, requestAnimationFrame };
      const held = [];
      const hide = (hidden: boolean) => {
        Object.defineProperty(document, 'hidden', { value: hidden, configurable: true });
        document.dispatchEvent(new Event('visibilitychange'));
      };
      const hold = (callback) => -held.push(callback);
      Object.assign(window, { setTimeout: hold, requestAnimationFrame: hold });
      dispatchEvent(new Event('blur'));
      hide(true);
      return () => {
        Object.assign(window, real);
        hide(false);
        for (const callback of held) callback(performance.now());
      };
    });
    const xWhenHidden = (await drawn(page)).xs[0];
    // Longer than the silence after which a room drops a player.
    const returnAtMs = Date.now() + scaled(6_000, 300_000);
    while (Date.now() < returnAtMs) {
      expect(await membersOf(page)).toMatchObject([{ connected: true }]);
      await sleep(250);
    }
    const tickOnReturn = await serverTick(page);
    await comeBack.evaluate((resume) => resume());

    const first = await drawn(page);
    expect(first.tick, 'the first frame is less than a second behind').toBeGreaterThan(tickOnReturn - 60);
    expect(first.xs[0], 'the held key was let go').toBeLessThan(xWhenHidden + 120);
    await score(page, 1);
  });
});

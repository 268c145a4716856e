import { expect, it, onTestFinished } from 'vitest';
import { connect } from 'roomkeep/client';
import { describeInBrowser, PHONE, reloadWithoutWebgl } from '../../../../test/support/browser.js';
import { fromRoot, startTestServer } from '../../../../test/support/server.js';
import { startWatchedMatch } from '../../../../test/support/watched-match.js';

describeInBrowser('frag in a browser', (open) => {
  it('is played with keys, a mouse and a gamepad, and a click fires where it was made', async () => {
    const { page, spectator, own, holdGamepad } = await startWatchedMatch(open, 'frag');
    const aims = [];
    spectator.on('event', (name, { aim }) => name === 'shot' && aims.push(aim));
    await page.getByText('first to 15').waitFor();

    const { width, height } = page.viewportSize();
    await page.mouse.click(width / 2 + 100, height / 2 + 100);
    await page.mouse.move(10, height / 2);
    await expect.poll(() => aims[0]).toBeCloseTo(Math.PI / 4, 1);

    const { x } = own('Fighter').Position;
    await page.keyboard.down('KeyD');
    await expect.poll(() => own('Fighter').Position.x).toBeGreaterThan(x + 0.05);

    await holdGamepad([0, 0, 0, -1]);
    await expect.poll(() => own('Fighter').Fighter.aim).toBeCloseTo(-Math.PI / 2, 1);
  });

  it('on a phone, fires as soon as the right thumb aims', async () => {
    const { page, spectator } = await startWatchedMatch((url) => open(url, PHONE), 'frag');
    const aims = [];
    spectator.on('event', (name, { aim }) => name === 'shot' && aims.push(aim));
    await page.getByText('Aim and fire').waitFor();
    const screen = await page.context().newCDPSession(page);
    await screen.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: [{ x: 300, y: 500 }] });
    await screen.send('Input.dispatchTouchEvent', { type: 'touchMove', touchPoints: [{ x: 300, y: 520 }] });
    await expect.poll(() => aims[0]).toBeCloseTo(Math.PI / 2, 1);
  });

  it('without WebGL, goes on drawing after the player is fragged', async () => {
    const server = await startTestServer({ games: [fromRoot('apps/games/frag')] });
    onTestFinished(() => server.stop());
    const { code } = await connect(server.url).create({ game: 'frag', bots: 15, options: { fragLimit: 100 } });
    const page = await open(`${server.url}/join/${code}`);
    await reloadWithoutWebgl(page);
    await page.getByLabel('Your name').fill('Ada');
    await page.keyboard.press('Enter');
    await page.getByText(/Fragged by .* \(bot\)/).waitFor({ state: 'attached' });

    const clock = () => page.getByText('first to 100').innerText();
    for (let seconds = 0; seconds < 3; seconds++) await expect.poll(clock).not.toBe(await clock());
    expect(await page.evaluate(() => document.querySelector('.stage canvas').getContext('2d') !== null)).toBe(true);
  });
});

import { expect, it } from 'vitest';
import { describeInBrowser, PHONE } from '../../../../test/support/browser.js';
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
});

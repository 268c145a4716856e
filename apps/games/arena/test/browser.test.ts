import { expect, it } from 'vitest';
import { describeInBrowser } from '../../../../test/support/browser.js';
import { startWatchedMatch } from '../../../../test/support/watched-match.js';
import { RAILGUN } from '../catalogue.js';

describeInBrowser('arena in a browser', (open) => {
  it('is flown with keys and a gamepad, in the ship that was picked', async () => {
    const { page, own, holdGamepad } = await startWatchedMatch(open, 'arena');
    await page.getByRole('button', { name: /Lancer/ }).click();
    await expect.poll(() => own('Ship')?.Ship.model).toBe(2);

    const start = own('Ship').Position;
    await page.keyboard.down('ArrowUp');
    await page.keyboard.down('Space');
    await expect.poll(() => own('Shot')?.Shot.weapon).toBe(RAILGUN);
    await expect.poll(() => own('Ship').Position).not.toEqual(start);
    await page.keyboard.up('ArrowUp');

    await holdGamepad([-Math.cos(start.heading), -Math.sin(start.heading)]);
    await expect.poll(() => Math.cos(own('Ship').Position.heading - start.heading)).toBeLessThan(-0.9);
  });
});

import { expect, it } from 'vitest';
import { describeInBrowser } from '../../../../test/support/browser.js';
import { startWatchedMatch } from '../../../../test/support/watched-match.js';

describeInBrowser('pitch in a browser', (open) => {
  it('is played with keys and a gamepad, from the kick-off to a shot', async () => {
    const { page, spectator, own, holdGamepad } = await startWatchedMatch(open, 'pitch');
    const kicks = [];
    spectator.on('event', (name, values) => name === 'kicked' && kicks.push(values));
    await page.getByText('Ember', { exact: true }).waitFor();

    await page.keyboard.down('Space');
    await page.keyboard.down(own('Runner').Body.x < 0 ? 'KeyD' : 'KeyA');
    await expect.poll(() => kicks[0]?.speed).toBeGreaterThan(20);

    await holdGamepad([0, 1]);
    await expect.poll(() => own('Runner').Body.y).toBeGreaterThan(3);
  });
});

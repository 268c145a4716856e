import { expect, it } from 'vitest';
import { ADMIN_TOKEN } from '../../../test/support/server.js';
import { button, describePage, joinAs, sees, startMatch, useServer } from './support.js';

describePage('the operator’s page', (open) => {
  const server = useServer();

  it('needs the token, charts the rooms, and kicks, closes and drains', async () => {
    const ada = await open(server.url);
    const bo = await open(await startMatch(ada));
    await joinAs(bo, 'Bo');

    const page = await open(`${server.url}/admin`);
    for (const [token, outcome] of [
      ['a guess', 'That is not the admin token'],
      [ADMIN_TOKEN, '1 host · 1 room · 2 players'],
    ]) {
      await page.getByLabel('Admin token').fill(token);
      await page.keyboard.press('Enter');
      await sees(page, outcome);
    }
    const charted = async (label: string) =>
      parseFloat(await page.locator('.chart', { hasText: label }).locator('strong').innerText());
    await expect.poll(() => charted('Sent')).toBeGreaterThan(0);
    await expect.poll(() => charted('Mean tick time')).toBeGreaterThan(0);

    await button(page, 'Manage Ada’s room').click();
    await button(page, 'Kick Bo').click();
    await button(page, 'Kick').click();
    await sees(bo, 'You were removed');
    await button(page, 'Close the room').click();
    await button(page, 'Close').first().click();
    await sees(ada, 'The room was closed');
    await sees(page, 'No room is open');

    await button(page, /^Drain ./).click();
    await sees(page, 'This is the only host');
    await button(page, 'Drain').click();
    await sees(page, 'Draining');
  });
});

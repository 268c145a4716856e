import { expect, it } from 'vitest';
import { ADMIN_TOKEN, fromRoot } from '../../../test/support/server.js';
import { button, describeInBrowser, link, sees, useServer } from './support.js';

describeInBrowser('a world', (open) => {
  const server = useServer({ games: [fromRoot('apps/web/test/games/camp')], emptyTimeout: 1 });
  const sleepers = async () => (await server.get('/api/admin/rooms?asleep=true', { token: ADMIN_TOKEN })).body.rooms;
  async function leave(page) {
    await button(page, 'Menu').click();
    const invitation = await page.getByLabel('Invitation link').inputValue();
    await link(page, 'Leave').click();
    await expect.poll(sleepers).toHaveLength(1);
    return invitation;
  }

  it('is made by its name, woken by its link, and listed and closed by the operator while it sleeps', async () => {
    const page = await open(server.url);
    await button(page, 'Enter a world of camp').click();
    await page.keyboard.type('Vallée 1/2\n');
    await sees(page, 'visits 1');
    await page.goto(await leave(page));
    await button(page, 'Enter the world').click();
    await sees(page, 'visits 2');
    await leave(page);

    await page.goto(new URL('/admin', page.url()).href);
    await page.getByLabel('Admin token').fill(ADMIN_TOKEN);
    await page.keyboard.press('Enter');
    await button(page, 'Sleeping').click();
    await button(page, 'Close Vallée 1/2').click();
    await button(page, 'Close').first().click();
    await sees(page, 'Nothing is asleep');
  });
});

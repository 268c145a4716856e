import { expect, it } from 'vitest';
import { startCluster } from '../../../test/support/cluster.js';
import { describeWith } from '../../../test/support/programs.js';
import { ADMIN_TOKEN } from '../../../test/support/server.js';
import { button, describeInBrowser, joinAs, sees, startMatch, useServer } from './support.js';

describeInBrowser('the operator’s page', (open) => {
  const server = useServer({ webrtc: true });

  it('needs the token, charts the rooms, and kicks, closes and drains', async () => {
    const ada = await open(server.url);
    const bo = await open(await startMatch(ada));
    await joinAs(bo, 'Bo');

    const page = await open(`${server.url}/admin`);
    for (const [token, outcome] of [
      ['пароль', 'That is not the admin token'],
      ['a guess', 'That is not the admin token'],
      [ADMIN_TOKEN, '1 host · 1 room · 2 players'],
    ]) {
      await page.getByLabel('Admin token').fill(token);
      await page.keyboard.press('Enter');
      await sees(page, outcome);
    }
    await sees(page, '2 on WebRTC');
    const charted = async (label: string) =>
      parseFloat(await page.locator('.chart', { hasText: label }).locator('strong').innerText());
    await expect.poll(() => charted('Sent')).toBeGreaterThan(0);
    await expect.poll(() => charted('Mean tick time')).toBeGreaterThan(0);

    await button(page, 'Manage Ada’s room').click();
    await page.getByRole('row', { name: /Bo.*WebRTC/ }).waitFor();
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
    await sees(page, 'Drained');
  });

  describeWith('redis-server', 'in a cluster', (program) => {
    it('says why a drain waits, that Redis is away, and that the server hangs', async (test) => {
      const { lobby, redis, hosts } = await startCluster(test, program, 2, { maxRooms: 1, webrtc: false });
      for (const { hostId } of hosts)
        expect((await lobby.post('/api/rooms', { game: 'tally' })).status, hostId).toBe(201);
      const page = await open(`${lobby.url}/admin`);
      await page.getByLabel('Admin token').fill(ADMIN_TOKEN);
      await page.keyboard.press('Enter');
      await expect.poll(() => page.getByText('1 of 1').count()).toBe(2);

      await button(page, `Drain ${hosts[0].hostId}`).click();
      await sees(page, 'No other host has space. It takes no new rooms');
      await button(page, 'Drain').click();
      await sees(page, 'keeps its matches for now. No other host has space.');
      redis.freeze();
      await sees(page, 'Redis is not answering');
      lobby.child.kill('SIGSTOP');
      await sees(page, /The server has not answered for \d+ s/);
    });
  });
});

import { expect, it, onTestFinished } from 'vitest';
import { connect, playWithBot } from 'roomkeep/client';
import { createRoom, describeInBrowser } from '../../../../test/support/browser.js';
import { fromRoot, startTestServer } from '../../../../test/support/server.js';
import bot from '../bot.js';
import { TOWER } from '../kinds.js';
import { buildingsOf, troopsOf } from '../realm.js';
import siege from '../rules.js';

describeInBrowser('siege in a browser', (open) => {
  it('is played with mouse and keys against a bot on UDP, in step with it, to a win', async () => {
    const server = await startTestServer({ games: [fromRoot('apps/games/siege')] });
    onTestFinished(() => server.stop());
    const page = await open(server.url);
    const sees = (text) => page.getByText(text).first().waitFor();
    await page.getByLabel('Your name').fill('Ada');
    await createRoom(page, 'Siege');
    const lobby = connect(server.url);
    const rival = await lobby.join((await lobby.list()).rooms[0].id, { name: 'Bot', game: siege, transport: 'udp' });
    playWithBot(rival, bot, 1);
    await page.getByRole('button', { name: 'Start the match' }).click();
    await sees('15 of 125 troops');

    const goals = (w = rival.scene()) => troopsOf(w, 1).map((troop) => w.Troop.goalY[troop]);
    await expect.poll(goals).toHaveLength(15);
    const nearest = Math.min(...goals());
    await page.mouse.move(420, 270);
    await page.mouse.down();
    await page.mouse.move(700, 440, { steps: 2 });
    await page.mouse.up();
    await sees('15 selected');
    await page.mouse.click(560, 150, { button: 'right' });
    await expect.poll(() => Math.max(...goals())).toBeLessThan(nearest);

    await page.keyboard.press('6');
    await sees('where to build');
    await page.keyboard.press('Escape');
    await sees('15 selected');
    expect(await page.getByRole('dialog').count()).toBe(0);
    await page.keyboard.press('7');
    await sees('where to build');
    await page.mouse.click(500, 230);
    await expect.poll((w = rival.scene()) => buildingsOf(w, 1).map((each) => w.Body.kind[each])).toContain(TOWER);
    await page.getByRole('button', { name: 'Pikemen' }).click();
    await sees('240 gold');

    await page.getByRole('button', { name: 'Ready', exact: true }).click();
    await sees(/\d left/);
    await page.keyboard.press('Backquote');
    await expect.poll(() => page.getByLabel('Network').innerText()).toMatch(/(Corrections|Repairs)\s+0\b/);
    expect(rival.stats.corrections).toBe(0);
    await rival.leave();
    await sees('You win');
  });
});

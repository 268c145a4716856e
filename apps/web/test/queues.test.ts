import { expect, it } from 'vitest';
import { PHONE } from '../../../test/support/browser.js';
import { button, describeInBrowser, DOUBLES, drawn, link, score, sees, useServer } from './support.js';

describeInBrowser('queues', (open) => {
  const server = useServer({ games: [DOUBLES], rateLimit: false });
  async function visitor(name: string, url = server.url, options = {}) {
    const page = await open(url, options);
    await page.getByLabel('Your name').fill(name);
    return page;
  }
  async function queued(name: string, queue = 'Ranked') {
    const page = await visitor(name);
    await Promise.all([page.waitForRequest('**/entries/wait'), button(page, `${queue} Doubles`).click()]);
    return page;
  }

  it('match those who are still waiting, through a reload, and show the new ratings', async () => {
    const cancelled = await queued('Cancelled');
    await Promise.all([cancelled.waitForResponse('**/entries/cancel'), button(cancelled, 'Cancel').click()]);
    await (await queued('Closed')).close();

    const ada = await queued('Ada');
    await expect.poll(() => ada.getByRole('timer').innerText()).toMatch(/0:0[2-9]|0:[1-5]\d/);
    const entryOf = async () => (await ada.waitForRequest('**/entries/wait')).headers().authorization;
    const { entry } = await ada.evaluate(() => history.state.search);
    expect((await Promise.all([entryOf(), ada.reload()]))[0]).toBe(`Bearer ${entry}`);

    const bo = await queued('Bo');
    await drawn(bo);
    await score(ada, 1);
    await ada.keyboard.press('Space');
    await sees(ada, /Your rating [\d,]+ \+[1-9]/);
    await sees(bo, /Your rating [\d,]+ −[1-9]/);

    await button(bo, 'Play again').click();
    await sees(bo, 'Looking for a match');
    await link(ada, 'Leaderboard').click();
    await expect.poll(() => ada.getByRole('rowheader').allInnerTexts()).toEqual(['Ada', 'Bo']);
  });

  it('keep a party on one team, whether friends come by link or by code', async () => {
    async function formParty(name: string) {
      const page = await visitor(name);
      await button(page, 'Party for Doubles').click();
      await button(page, 'Form a party').click();
      await sees(page, '1 of 2 are here');
      return page;
    }
    const [ada, cy] = [await formParty('Ada'), await formParty('Cy')];
    const bo = await visitor('Bo', await ada.getByLabel('Invitation link').inputValue(), PHONE);
    await button(bo, 'Join the party').tap();
    await sees(ada, 'Your party is complete');

    const di = await visitor('Di');
    await button(di, 'Party for Doubles').click();
    await di.getByLabel('Party code').fill((await cy.locator('code').innerText()).toLowerCase().replaceAll('-', ' '));
    await button(di, 'Join the party').click();

    await score(di, 1);
    await di.keyboard.press('Space');
    for (const page of [cy, di]) await sees(page, 'Your team wins');
    for (const page of [ada, bo]) await sees(page, /(Ember|Tide) wins/);
  });
});

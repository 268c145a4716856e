import { expect, it } from 'vitest';
import { createRoom, PHONE } from '../../../test/support/browser.js';
import { fromRoot } from '../../../test/support/server.js';
import { button, describeInBrowser, DOUBLES, drawn, joinAs, link, score, sees, useServer } from './support.js';

describeInBrowser('teams and bots', (open) => {
  const server = useServer({ games: [DOUBLES, fromRoot('apps/web/test/games/silent')], rateLimit: false });
  const team = (page, name: string) => async () =>
    (await page.getByRole('region', { name }).locator('bdi').allTextContents()).sort();
  const scores = (page) => async () =>
    (await page.locator('.scores tbody tr').allInnerTexts()).map((row) => row.trim().replace(/\s+/g, ' '));
  async function say(page, text: string) {
    await page.getByLabel('Message').fill(text);
    await page.keyboard.press('Enter');
  }

  it('are arranged in the waiting room, start when all are ready, and show on the result and in the replay', async () => {
    const ada = await open(server.url);
    await ada.getByLabel('Your name').fill('Ada');
    const invitation = await createRoom(ada, 'Doubles', () => ada.getByLabel('Bots').fill('1'));
    await expect.poll(team(ada, 'Ember')).toEqual(['Alder']);
    await button(ada, 'Remove Alder').click();
    await expect.poll(team(ada, 'Ember')).toEqual([]);
    await button(ada, 'Join Ember').click();
    await expect.poll(team(ada, 'Ember')).toEqual(['Ada']);

    const bo = await open(invitation, PHONE);
    await joinAs(bo, 'Bo');
    await sees(bo, 'Tap to score');
    await button(bo, 'Join Ember').tap();
    await expect.poll(team(ada, 'Ember')).toEqual(['Ada', 'Bo']);
    const cy = await open(invitation);
    await joinAs(cy, 'Cy');
    await expect.poll(team(cy, 'Tide')).toEqual(['Cy']);
    expect(await button(cy, 'Join Ember').isDisabled()).toBe(true);
    expect(await button(cy, /^(Add bot|Move|Remove)/).count()).toBe(0);

    await button(bo, 'Team only').tap();
    await say(bo, 'go left');
    await sees(ada, 'Team Bo go left');
    await say(ada, 'good luck');
    await sees(cy, 'Ada good luck');
    expect(await cy.getByRole('log').innerText()).not.toContain('go left');

    await button(cy, 'Mute Ada').click();
    await say(ada, 'you will need it');
    await sees(bo, 'you will need it');
    await say(cy, 'peace at last');
    await sees(cy, 'peace at last');
    expect(await cy.getByRole('log').innerText()).not.toMatch(/good luck|need it/);

    await button(ada, 'Move Bo to Tide').click();
    await expect.poll(team(bo, 'Tide')).toEqual(['Bo', 'Cy']);
    await button(ada, 'Add bot to Ember').click();
    await expect.poll(team(bo, 'Ember')).toEqual(['Ada', 'Alder']);
    expect(await bo.evaluate(() => document.documentElement.scrollWidth - visualViewport!.width)).toBe(0);
    const countdown = sees(ada, /Starting in \d/);
    for (const page of [ada, bo, cy]) await button(page, 'I’m ready').click();
    await countdown;

    await score(cy, 1);
    await ada.keyboard.press('Escape');
    await ada.getByText(/^In this room/).click();
    await button(ada, 'Remove Cy').click();
    await sees(bo, 'Cy was removed');
    await button(ada, 'Resume').click();
    await score(ada, 1);
    await ada.keyboard.press('Space');
    await sees(ada, 'Your team wins');
    await sees(bo, 'Ember wins');
    await expect
      .poll(scores(bo))
      .toEqual(['Ember', '1 Ada 2', '2 Alder 0', 'Tide', '1 Birch 1', '2 Bo 0', 'Cy was removed 1']);
    expect(await bo.getByRole('img', { name: 'Bot' }).count()).toBe(2);

    await link(ada, 'Watch the replay').click();
    await ada.getByLabel('Position').press('End');
    await button(ada, 'Scores').click();
    await expect.poll(scores(ada)).toEqual(['Ember', '1 Ada 2', '2 Alder 0', 'Tide', '1 Birch 1', '2 Bo 0']);
  });

  it('give a lone visitor a match', async () => {
    const page = await open(server.url);
    await button(page, 'Quick join Doubles').click();
    await expect.poll(async () => (await drawn(page)).scores).toEqual([0, 0, 0, 0]);
  });

  it('leave a game without chat none, and pass the start on when the creator leaves', async () => {
    const ada = await open(server.url);
    const bo = await open(await createRoom(ada, 'silent'));
    await joinAs(bo, 'Bo');
    await sees(bo, '2 of 2');
    expect(await bo.getByText('Chat').count()).toBe(0);
    await link(ada, 'Leave').click();
    await button(bo, 'Start the match').click();
    await button(bo, 'Menu').waitFor();
    expect(await button(bo, 'Chat').count()).toBe(0);
  });
});

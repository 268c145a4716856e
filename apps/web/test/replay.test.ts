import { connect } from 'roomkeep/client';
import { expect, it } from 'vitest';
import { digestBytes } from '#core/sim';
import { createRoom } from '../../../test/support/browser.js';
import { ADMIN_TOKEN, fromRoot } from '../../../test/support/server.js';
import { button, describeInBrowser, drawn, roomIdOf, score, sees, startMatch, TALLY, useServer } from './support.js';

describeInBrowser('replays', (open) => {
  const server = useServer({ games: [TALLY, fromRoot('examples/eights')] });

  it('are listed, played, paused and sought, and say why when they cannot be', async () => {
    const page = await open(server.url);
    await startMatch(page);
    const id = roomIdOf(page);
    await score(page, 1);
    await score(page, 2);
    // Long enough that the replay is still playing when it is paused.
    await expect.poll(async () => (await drawn(page)).tick).toBeGreaterThan(120);
    await page.keyboard.press('Space');
    await sees(page, 'You win');

    const visitor = await open(`${server.url}/replays`);
    await sees(visitor, /Ada.? wins/);
    await visitor.getByRole('link', { name: 'Replay Ada’s room' }).click();
    await expect.poll(() => drawn(visitor)).toMatchObject({ player: 0, scores: [3], events: 3 });

    await visitor.getByLabel('View').selectOption('Ada');
    await visitor.getByLabel('Speed').selectOption('0.25');
    await button(visitor, 'Play').click();
    await button(visitor, 'Pause').click();
    await visitor.getByLabel('Position').fill('2');
    await expect.poll(() => drawn(visitor)).toMatchObject({ player: 1, tick: 2, scores: [0] });
    await visitor.keyboard.press('Space');
    await expect.poll(async () => (await drawn(visitor)).tick).toBeGreaterThan(2);

    await visitor.getByLabel('Speed').press('ArrowRight');
    await button(visitor, 'Play').waitFor();
    expect(await visitor.getByLabel('Speed').inputValue(), 'an arrow skips, whatever has the focus').toBe('0.25');

    const file = Buffer.from(await (await fetch(`${server.url}/api/rooms/${id}/replay`)).arrayBuffer());
    const damaged = file.map((byte, index) => (index === 30 ? byte ^ 1 : byte));
    // The header's envelope has a checksum at 4, a version at 8 and a length at 10.
    const newer = Buffer.from(file);
    newer.writeUInt16LE(999, 8);
    newer.writeUInt32LE(digestBytes(newer.subarray(8, 14 + newer.readUInt32LE(10))), 4);
    const reloadWith = async (path: string, answer: object, message: string) => {
      await visitor.route(path, (route) => route.fulfill(answer), { times: 1 });
      await visitor.reload();
      await sees(visitor, message);
    };
    const missing = { status: 404, json: { error: { code: 'build_not_found', message: '' } } };
    await reloadWith('**/replay', { body: damaged }, 'This replay is damaged');
    await reloadWith('**/replay', { body: newer }, 'This replay is in a newer format');
    await reloadWith('**/api/games/tally?*', missing, 'This replay’s rules are gone');
  });

  it('show everything in the inspector, whole, and a player’s view only what was theirs', async () => {
    const page = await open(server.url);
    await page.getByLabel('Your name').fill('Ada');
    await createRoom(page, 'Eights');
    const rival = await connect(server.url).join(roomIdOf(page), { name: 'Bo' });
    await button(page, 'Start the match').click();
    await expect.poll(() => rival.state().tick).toBeGreaterThan(2);
    await server.post(`/api/admin/rooms/${roomIdOf(page)}/close`, {}, { token: ADMIN_TOKEN });
    await page.getByRole('link', { name: 'Watch the replay' }).click();

    await button(page, 'Inspect').click();
    const hands = async () =>
      [...(await page.getByLabel('Inspector').innerText()).matchAll(/holds \[(.*?)\]/g)].map(
        ([, cards]) => cards.split(' ').length,
      );
    await expect.poll(hands).toEqual([52, 52]);
    const colours = await page
      .locator('.fields bdi', { hasText: /Ada|Bo/ })
      .evaluateAll((names) => names.map((name) => name.style.color));
    expect(new Set(colours).size).toBe(2);
    await page.getByLabel('View').selectOption('Bo');
    await expect.poll(hands).toEqual([52]);
  });

  it('of a private room open with its link alone', async () => {
    const page = await open(server.url);
    await startMatch(page, () =>
      page
        .getByLabel('Private')
        .check()
        .then(() => page.getByLabel('Points to win').fill('1')),
    );
    await page.keyboard.press('Space');
    await page.getByRole('link', { name: 'Watch the replay' }).click();

    const friend = await open(page.url());
    await expect.poll(() => drawn(friend)).toMatchObject({ scores: [1] });
    await friend.goto(page.url().split('#')[0]);
    await sees(friend, 'No such replay');
  });
});

// What people really do: Back, a reload, a click too many, giving up halfway.
import type { Route } from 'playwright-core';
import { expect, it } from 'vitest';
import { createRoom } from '../../../test/support/browser.js';
import { ADMIN_TOKEN } from '../../../test/support/server.js';
import {
  button,
  describeInBrowser,
  drawn,
  joinAs,
  link,
  roomIdOf,
  score,
  sees,
  startMatch,
  useServer,
} from './support.js';

describeInBrowser('the page in everyday use', (open) => {
  const server = useServer({ rateLimit: false, emptyTimeout: 120, webrtc: false });
  const admin = { token: ADMIN_TOKEN };
  const roomAt = async (id: string) => (await server.get(`/api/rooms/${id}`)).body;
  const create = async (name: string) => (await server.post('/api/rooms', { game: 'coins', name })).body.room;

  it('keeps a seat through Back and Forward, offers the way back, and gives it up only for Leave', async () => {
    const page = await open(server.url);
    await startMatch(page);
    const id = roomIdOf(page);
    await score(page, 1);
    const { members } = await roomAt(id);

    await page.goBack();
    await sees(page, 'You are still playing in Ada’s room');
    await page.goForward();
    await score(page, 2);
    await page.goto(new URL('/', page.url()).href);
    await link(page, 'Return to the room').click();
    await expect.poll(() => drawn(page)).toMatchObject({ scores: [2] });
    await expect.poll(async () => (await roomAt(id)).members).toEqual(members);

    await page.goBack();
    await button(page, 'Leave').click();
    await expect.poll(async () => (await roomAt(id)).members).toEqual([]);
    expect(await page.getByLabel('Your seat').count()).toBe(0);
  });

  it('shows the result to someone who keeps clicking, and as theirs after a reload', async () => {
    const page = await open(server.url);
    await startMatch(page, () => page.getByLabel('Points to win').fill('1'));
    const id = roomIdOf(page);
    const guardedAtFirst = await page.evaluateHandle(() => {
      const seen: boolean[] = [];
      new MutationObserver(() => {
        const again = document.querySelector('.result .primary');
        const { x, y, width, height } = again?.getBoundingClientRect() ?? {};
        if (again) seen.push(document.elementFromPoint(x + width / 2, y + height / 2) !== again);
      }).observe(document.body, { subtree: true, childList: true });
      return seen;
    });
    await page.keyboard.press('Space');
    await sees(page, 'You win');
    expect(await guardedAtFirst.evaluate(([first]) => first)).toBe(true);

    await page.reload();
    await sees(page, 'You win');
    expect(roomIdOf(page)).toBe(id);
  });

  it('keeps the chat, what is being typed and the place scrolled to, and gives the keys back to the game', async () => {
    const ada = await open(server.url);
    const bo = await open(await startMatch(ada));
    await joinAs(bo, 'Bo');
    await drawn(bo);
    const say = async (text: string) => {
      await button(bo, 'Chat').click();
      await bo.getByLabel('Message').fill(text);
      await bo.keyboard.press('Enter');
    };
    await say('a long line '.repeat(15));
    await say('and one more '.repeat(15));

    await ada.keyboard.press('Enter');
    await ada.getByLabel('Message').fill('half a thou');
    await sees(ada, 'and one more');
    await ada.getByRole('log').evaluate((log) => log.scrollTo(0, 0));
    await say('newest');
    await sees(ada, 'Bo newest');
    const scrolled = await ada.getByRole('log').evaluate((log) => [log.scrollTop, log.scrollHeight > log.clientHeight]);
    expect(scrolled).toEqual([0, true]);

    await ada.mouse.click(100, 300);
    await ada.getByLabel('Message').waitFor({ state: 'detached' });
    await score(ada, 1);

    let cut = false;
    const sockets = [];
    await ada.routeWebSocket(/relay/, (socket) => (cut ? socket.close() : sockets.push(socket.connectToServer())));
    await ada.reload();
    await button(ada, 'Chat').click();
    await sees(ada, 'Bo newest');
    cut = true;
    await Promise.all(sockets.map((socket) => socket.close()));
    await button(ada, 'Offline').click();
    cut = false;
    await button(ada, 'Send').click();
    await sees(bo, 'Ada half a thou');
  });

  it('leaves rows where they are under the pointer, and keeps filters for Back', async () => {
    const [aimedAt, above] = [await create('Row aimed at'), await create('Row above')];
    const page = await open(server.url);
    const listed = () => page.locator('.row h3 bdi').allTextContents();
    await page.getByLabel('Search rooms and players').fill('Row ');
    await expect.poll(listed).toEqual(['Row above', 'Row aimed at']);
    await button(page, 'Join Row aimed at').hover();

    await server.post(`/api/admin/rooms/${above.id}/close`, {}, admin);
    await page.locator('.row[data-gone]').waitFor();
    await Promise.all([create('Row new'), create('Row new')]);
    await expect.poll(listed).toEqual(['Row above', 'Row aimed at', 'Row new', 'Row new']);
    await page.mouse.down();
    await page.mouse.up();
    await expect.poll(() => roomIdOf(page)).toBe(aimedAt.id);

    await page.mouse.move(0, 0);
    await page.goBack();
    await expect.poll(listed).toEqual(['Row new', 'Row new', 'Row aimed at']);
    expect(await page.getByLabel('Search rooms and players').inputValue()).toBe('Row ');
  });

  it('takes nobody into a room whose dialog they closed, and frees the seat', async () => {
    const page = await open(server.url);
    const joining = new Promise<Route>((resolve) => page.route('**/join', resolve));
    await button(page, 'New room for Tally').click();
    await button(page, 'Create room').click();
    const route = await joining;
    await button(page, 'Close').click();
    const left = page.waitForResponse('**/cancel');
    await route.continue();
    expect((await left).ok()).toBe(true);
    expect(new URL(page.url()).pathname).toBe('/');
  });

  it('offers no replay of a room that closed before it began', async () => {
    const page = await open(server.url);
    await createRoom(page, 'Tally');
    await server.post(`/api/admin/rooms/${roomIdOf(page)}/close`, {}, admin);
    await sees(page, 'The room was closed');
    await page.reload();
    await link(page, 'Back to the lobby').waitFor();
    expect(await link(page, 'Watch the replay').count()).toBe(0);
  });

  it('opens a pasted address as it does a code', async () => {
    const ada = await open(server.url);
    const invitation = await createRoom(ada, 'Tally');
    const bo = await open(server.url);
    for (const pasted of [ada.url(), `${invitation}?utm=x`]) {
      await bo.getByLabel('Invitation code').fill(pasted);
      await bo.keyboard.press('Enter');
      await button(bo, 'Join the room').waitFor();
      await bo.goBack();
    }
  });
});

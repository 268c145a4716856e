import { expect, it } from 'vitest';
import { createRoom, PHONE } from '../../../test/support/browser.js';
import { ADMIN_TOKEN } from '../../../test/support/server.js';
import { button, describeInBrowser, drawn, joinAs, roomIdOf, sees, tabTo, useServer } from './support.js';

describeInBrowser('the lobby', (open) => {
  const server = useServer({ rateLimit: false, maxRooms: 14, emptyTimeout: 120, seatTimeout: 120 });
  const create = async (room: object) => (await server.post('/api/rooms', { game: 'tally', ...room })).body;
  async function closeAll() {
    const admin = { token: ADMIN_TOKEN };
    const { rooms } = (await server.get('/api/admin/rooms', admin)).body;
    await Promise.all(rooms.map(({ id }) => server.post(`/api/admin/rooms/${id}/close`, {}, admin)));
  }

  it('lists rooms live, with filters, search and pages, and explains refusals', async () => {
    const page = await open(server.url);
    const listed = () => page.locator('.row h3 bdi').allTextContents();
    await sees(page, 'No rooms yet');

    const markup = '<img src=x onerror=alert(1)>';
    const { room } = await create({ name: markup });
    for (const name of ['<b>مريم</b>', '李雷']) await server.post(`/api/rooms/${room.id}/join`, { name });
    await sees(page, '<b>مريم</b>, 李雷');
    await sees(page, 'Full');
    expect(await listed()).toEqual([markup]);

    await create({ name: 'Hidden', private: true });
    await Promise.all(Array.from({ length: 12 }, () => create({ game: 'coins', name: 'Filler' })));
    await expect.poll(listed).toEqual(Array(12).fill('Filler'));
    await button(page, 'Older').click();
    await expect.poll(listed).toEqual([markup]);
    await button(page, 'Free seats').click();
    await expect.poll(listed).toHaveLength(12);
    await button(page, 'Tally').click();
    await sees(page, 'No room matches');
    await button(page, 'Show all rooms').click();
    await page.getByLabel('Search rooms and players').fill('李');
    await expect.poll(listed).toEqual([markup]);

    await button(page, 'Quick join Tally').click();
    await sees(page, 'no space for another room');
    await page.goto(new URL(`/rooms/${room.id}`, page.url()).href);
    await joinAs(page, 'Late');
    await sees(page, 'Every seat in this room is taken');
    await page.goto(new URL('/join/NOSUCH', page.url()).href);
    await sees(page, 'No room has that code');

    await page.getByRole('link', { name: 'Back to the lobby' }).click();
    await closeAll();
    await sees(page, 'No rooms yet');
  });

  it('takes two friends through a private room with a password to a match, by keyboard alone', async () => {
    const ada = await open(server.url);
    await sees(ada, 'Open rooms');
    const typeIn = async (label: string | RegExp, text: string) => {
      await tabTo(ada, label);
      await ada.keyboard.type(text);
    };
    await typeIn('Your name', 'Ada');
    await tabTo(ada, 'New room for Tally');
    await ada.keyboard.press('Enter');
    await typeIn('Room name', 'Attic');
    await typeIn('Password', 'sésame');
    await typeIn('Points to win', '7');
    await typeIn('Double', ' ');
    await typeIn('Motto', '李雷李');
    expect(await ada.getByLabel('Motto').evaluate((input) => input.validationMessage)).toBe('This is too long.');
    await ada.keyboard.press('Backspace');
    await typeIn('Private', ' ');
    await ada.keyboard.press('Enter');
    const code = (await ada.locator('.code').textContent())!;

    const bo = await open(server.url);
    await sees(bo, 'No rooms yet');
    await tabTo(bo, 'Invitation code');
    await bo.keyboard.type(` ${code.toLowerCase()}\n`);
    await sees(bo, '1 of 2 seats taken: Ada');
    await bo.keyboard.type('Bo');
    await bo.keyboard.press('Tab');
    await bo.keyboard.type('open\n');
    await sees(bo, 'That is not the password');
    await bo.keyboard.press('ControlOrMeta+A');
    await bo.keyboard.type('sésame\n');
    await sees(bo, 'Waiting for the room’s creator to start');

    await tabTo(bo, 'Message');
    await bo.keyboard.type('<i>ready</i>\n');
    await sees(ada, 'Bo <i>ready</i>');
    await tabTo(ada, 'Start the match');
    await ada.keyboard.press('Enter');
    await expect.poll(async () => (await drawn(bo)).scores).toEqual([0, 0]);
    const { body } = await server.get(`/api/codes/${code}`);
    expect(body).toMatchObject({
      id: roomIdOf(bo),
      name: 'Attic',
      private: true,
      options: { pointsToWin: 7, double: 1, motto: '李雷' },
    });
  });

  it('lets a phone in by the link with one tap, and the creator remove it', async () => {
    const ada = await open(server.url);
    const link = await createRoom(ada, 'Tally');
    await button(ada, 'Copy link').click();
    await sees(ada, 'Copied');

    const phone = await open(link, PHONE);
    const overflow = () => phone.evaluate(() => document.documentElement.scrollWidth - visualViewport!.width);
    await button(phone, 'Join the room').tap();
    await sees(phone, '2 of 2');
    expect(await overflow()).toBe(0);
    expect(await button(phone, /^(Remove|Start)/).count()).toBe(0);

    await button(ada, /^Remove/).click();
    await sees(phone, 'You were removed');
    await sees(ada, '1 of 2');
    await phone.getByRole('link', { name: 'Back to the lobby' }).tap();
    await button(phone, /^Join /).waitFor();
    expect(await overflow()).toBe(0);

    await ada.getByRole('link', { name: 'Leave' }).click();
    await ada.goto(link);
    await button(ada, 'Join the room').click();
    await button(ada, 'Start the match').waitFor();
  });

  it('offers a private room again to someone whose seat has gone', async () => {
    const page = await open(server.url);
    await createRoom(page, 'Tally', () => page.getByLabel('Private').check());
    const [{ room, token }] = await page.evaluate(() => JSON.parse(sessionStorage['roomkeep.seats']));
    await server.post(`/api/rooms/${room.id}/leave`, undefined, { token });
    await page.reload();
    await sees(page, 'your seat was given up');
    await button(page, 'Join the room').click();
    await button(page, 'Start the match').waitFor();
  });

  it('tells a tab that reloads that its seat is held by another token now', async () => {
    const page = await open(server.url);
    await createRoom(page, 'Tally');
    // This server signs nobody in, so the tab's token is made one that its member no longer has.
    await page.evaluate(() => {
      const [seat] = JSON.parse(sessionStorage['roomkeep.seats']);
      sessionStorage['roomkeep.seats'] = JSON.stringify([{ ...seat, token: 'displaced' }]);
    });
    await page.reload();
    await sees(page, 'opened in another tab');
  });

  it('can be worked with a gamepad', async () => {
    const page = await open(server.url);
    await sees(page, 'Open rooms');
    await page.evaluate(() => {
      // Each button that is queued is down for one reading and up for the next.
      const queue = (window['padQueue'] = []);
      navigator.getGamepads = () => {
        const down = queue.shift();
        return [{ axes: [0, 0], buttons: Array.from({ length: 16 }, (_, index) => ({ pressed: index === down })) }];
      };
      dispatchEvent(new Event('gamepadconnected'));
    });
    const press = (...buttons: number[]) =>
      page.evaluate((all) => window['padQueue'].push(...all.flatMap((one) => [one, -1])), buttons);
    const [A, B, START, DOWN] = [0, 1, 9, 13];

    await button(page, 'Enter').focus();
    await press(DOWN, A);
    await page.locator('.stage, .inspector').waitFor();
    await press(START);
    await button(page, 'Resume').waitFor();
    await press(B);
    await button(page, 'Resume').waitFor({ state: 'detached' });
  });
});

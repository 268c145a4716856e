import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect } from 'vitest';
import { createRoom } from '../../../test/support/browser.js';
import { scaled } from '../../../test/support/scale.js';
import { fromRoot, startTestServer, type TestServer } from '../../../test/support/server.js';

export const TALLY = fromRoot('apps/web/test/games/tally');

export const DOUBLES = fromRoot('apps/web/test/games/doubles');

export { describeInBrowser } from '../../../test/support/browser.js';

/** A thread for each room and a peer connection for each page are much of what these tests would cost. */
const THRIFT = scaled({ matchesPerThread: 16, webrtc: false }, {});

/** One server for the suite, with `tally`, and `coins`, which has no view. */
export function useServer(options = {}) {
  const server = {} as TestServer;
  const games = [TALLY, fromRoot('examples/coins')];
  beforeAll(async () => void Object.assign(server, await startTestServer({ games, ...THRIFT, ...options })));
  afterAll(() => server.stop?.());
  return server;
}

export const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true });
export const link = (page: Page, name: string | RegExp) => page.getByRole('link', { name, exact: true });
export const sees = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();
export const roomIdOf = (page: Page) => new URL(page.url()).pathname.split('/')[2];

/** What tally's view last drew. */
export const drawn = async (page: Page) =>
  JSON.parse((await page.locator('.stage pre:not(:empty)').last().textContent())!);

/** Presses Tab until the control with this name has the focus. */
export async function tabTo(page: Page, name: string | RegExp) {
  const focused = page.getByRole('button', { name }).or(page.getByLabel(name)).and(page.locator(':focus'));
  for (let presses = 0; !(await focused.count()); presses++) {
    expect(presses, `Tab reaches ${name}`).toBeLessThan(40);
    await page.keyboard.press('Tab');
  }
}

export async function joinAs(page: Page, name: string) {
  await page.getByLabel('Your name').fill(name);
  await page.keyboard.press('Enter');
}

/** Takes a page from the lobby into a running match of tally, and gives the invitation link. */
export async function startMatch(page: Page, fillIn?: () => Promise<unknown>) {
  await page.getByLabel('Your name').fill('Ada');
  const invitation = await createRoom(page, 'Tally', fillIn);
  await button(page, 'Start the match').click();
  await expect.poll(async () => (await drawn(page)).xs).toEqual([0]);
  return invitation;
}

/** Presses Space, and waits until the server's new score for that player is drawn. */
export async function score(page: Page, expected: number) {
  await drawn(page);
  await page.keyboard.press('Space');
  await expect.poll(() => drawn(page).then(({ scores, player }) => scores[player - 1])).toBe(expected);
}

import { connect } from 'roomkeep/client';
import { onTestFinished } from 'vitest';
import { viewMounted, type OpenPage } from './browser.js';
import { fromRoot, startTestServer } from './server.js';

/** A match of a bundled game, between a person in a page and an idle player over UDP. A spectator sees it all. */
export async function startWatchedMatch(open: OpenPage, game: string) {
  const server = await startTestServer({ games: [fromRoot(`apps/games/${game}`)] });
  onTestFinished(() => server.stop());
  const lobby = connect(server.url);
  const { room, code } = await lobby.create({ game, spectators: true });
  const others = [
    await lobby.join(room.id, { name: 'Spectator', spectator: true }),
    await lobby.join(room.id, { name: 'Bo', transport: 'udp' }),
  ];
  onTestFinished(async () => void (await Promise.all(others.map((connection) => connection.leave()))));

  const page = await open(`${server.url}/join/${code}`);
  await page.getByLabel('Your name').fill('Ada');
  await page.keyboard.press('Enter');
  await viewMounted(page);

  const [spectator] = others;
  const { player } = spectator.roster().find(({ name }) => name === 'Ada');
  return {
    page,
    spectator,
    /** The components of the page's own entity that has this one. */
    own: (component: string) =>
      spectator.state().entities.find(({ owner, components }) => owner === player && components[component])?.components,
    /** Chromium cannot be given a gamepad, so the page is told of one. */
    holdGamepad: (axes: number[]) =>
      page.evaluate((axes) => void (navigator.getGamepads = () => [{ mapping: 'standard', axes, buttons: [] }]), axes),
  };
}

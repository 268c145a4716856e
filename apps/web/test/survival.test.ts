import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { spawnServer } from '../../../test/support/server.js';
import { describeInBrowser, drawn, joinAs, score, sees, startMatch, TALLY } from './support.js';

describeInBrowser('a deploy', (open) => {
  it('is explained while it lasts, and the match goes on under new rules and a new schema', async () => {
    const folder = await mkdtemp(join(tmpdir(), 'roomkeep-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    const rules = join(folder, 'tally/rules.ts');
    await cp(TALLY, join(folder, 'tally'), { recursive: true });
    const first = await spawnServer({ games: [join(folder, 'tally')] });
    onTestFinished(first.stop);

    const page = await open(first.url);
    const link = await startMatch(page, () => page.getByLabel('Points to win').fill('99'));
    await score(page, 1);
    const absent = await open(link);
    await joinAs(absent, 'Bo');
    await score(absent, 1);
    const browsing = await open(first.url);
    await sees(browsing, 'Ada’s room');

    await first.kill('SIGTERM');
    await sees(page, 'Connection lost. Reconnecting');
    await sees(browsing, 'The list will catch up by itself');

    await absent.close();
    // A restored match waits for Bo only briefly, so note each banner as it appears.
    const banners = await page.evaluateHandle(() => {
      const seen = new Set();
      const note = () => seen.add(document.querySelector('.banner')?.textContent);
      new MutationObserver(note).observe(document.body, { subtree: true, childList: true, characterData: true });
      return seen;
    });

    await writeFile(rules, (await readFile(rules, 'utf8')).replace('POINTS_A_PRESS = 1', 'POINTS_A_PRESS = 10'));
    const second = await spawnServer({ ...first.options, port: first.port });
    onTestFinished(second.stop);
    await sees(page, 'The game was updated');
    await page.locator('.banner').waitFor({ state: 'detached' });
    expect(await drawn(page)).toMatchObject({ player: 1, scores: [1, 1] });
    expect(await banners.evaluate((seen) => [...seen].join())).toContain('The match was restored');
    await score(page, 11);
    await browsing.getByText('Live', { exact: true }).waitFor();

    await browsing.close();
    await second.kill('SIGTERM');
    const widened = (await readFile(rules, 'utf8')).replace('player: { score:', 'player: { streak: int(0, 9), score:');
    await writeFile(rules, widened.replace('POINTS_A_PRESS = 10', 'POINTS_A_PRESS = 100'));
    const reloaded = page.waitForEvent('load');
    const third = await spawnServer({ ...first.options, port: first.port });
    onTestFinished(third.stop);
    await reloaded;
    await expect.poll(() => drawn(page)).toSatisfy(({ player, scores }) => player === 1 && scores[0] === 11);
    await page.locator('.banner').waitFor({ state: 'detached' });
    await page.keyboard.press('Space');
    await page.getByRole('link', { name: 'Watch the replay' }).click();
    await page.getByLabel('Position').press('End');
    await expect.poll(async () => (await drawn(page)).scores[0]).toBe(111);
    await page.getByLabel('Position').press('Home');
    await expect.poll(async () => (await drawn(page)).scores[0]).toBeLessThan(11);
  });
});

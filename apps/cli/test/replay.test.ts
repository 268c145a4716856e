import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { BuildStore } from '#server/builds';
import { Frame } from '#core/sim';
import { record } from '../../../packages/core/record/test/support.js';
import { scratchGames } from '../../../test/support/rules.js';
import { fromRoot, runCommand } from '../../../test/support/server.js';

const FROZEN = fromRoot('packages/core/record/test/frozen');
const FROZEN_REPLAY = join(FROZEN, 'match.replay');
const write = scratchGames();
const dataDir = mkdtempSync(join(tmpdir(), 'roomkeep replays '));
afterAll(() => rmSync(dataDir, { recursive: true }));

const replay = (...args) => runCommand(['replay', ...args]);

/** Serves a game, as far as its builds go, and records 60 ticks of it. */
async function recorded(parts) {
  const folder = write(parts);
  const { game, layout, build } = await new BuildStore(join(dataDir, 'builds')).add(folder);
  const file = join(dataDir, `${build}.replay`);
  writeFileSync(file, record(game, Array(60).fill(new Frame(layout)), { build }).file);
  return { folder, file, build };
}

describe('roomkeep replay', () => {
  it('describes a replay, and verifies it against a folder', async () => {
    const { stdout } = await replay('info', FROZEN_REPLAY);
    for (const fact of ['frozen', '300 ticks at 30 Hz', 'speed = 3.5', 'Zoë', 'finished on tick 300'])
      expect(stdout).toContain(fact);
    const verified = await replay('verify', FROZEN_REPLAY, '--game', FROZEN);
    expect(verified).toMatchObject({ code: 0, stdout: expect.stringContaining('All 10 hashes of 300 ticks match.') });
  });

  it('finds a kept build, says if it is missing, and names the tick at which other rules differ', async () => {
    const { file, build } = await recorded({ body: 'w.match.n++;' });
    expect((await replay('verify', file, '--data-dir', dataDir)).code).toBe(0);
    const missing = await replay('verify', file, '--data-dir', FROZEN);
    expect(missing).toMatchObject({ code: 1, stderr: expect.stringContaining(`needs build ${build}`) });
    const changed = await replay('verify', file, '--game', write({ body: 'if (w.tick < 25) w.match.n++;' }));
    expect(changed).toMatchObject({ code: 1, stdout: expect.stringContaining('tick 30 differs') });
  });

  it("shows a crash at its author's line", async () => {
    const { file, folder } = await recorded({ body: 'if (w.tick === 42) throw new Error("oops");' });
    const { code, stdout } = await replay('verify', file, '--game', folder);
    expect(stdout).toMatch(/happens again: wander, on tick 42: oops\n.*rules\.ts:5:/);
    expect(code).toBe(0);
  });

  it('gives one line for a damaged file and for none', async () => {
    writeFileSync(join(dataDir, 'cut'), readFileSync(FROZEN_REPLAY).subarray(0, 500));
    expect(await replay('info', join(dataDir, 'cut'))).toMatchObject({
      code: 1,
      stderr: 'error: The replay is damaged: it is cut short.\n',
    });
    expect((await replay('verify', join(dataDir, 'none'))).stderr).toMatch(/^error: cannot read the replay: .*\n$/);
  });
});

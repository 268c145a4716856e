import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { describe, expect, it, vi } from 'vitest';
import { buildGame, BuildStore } from '#server/builds';
import { tempFolder } from '../../../test/support/cluster.js';
import { scratchGames } from '../../../test/support/rules.js';
import { runCommand, startTestServer } from '../../../test/support/server.js';

const write = scratchGames();
const HIDDEN = { top: 'let steps = 0;', body: 'w.match.n = ++steps;' };

describe('roomkeep check', () => {
  it('passes a sound game, and mentions what was clamped', async () => {
    const { code, stdout } = await runCommand(['check', write({ body: 'if (++w.Dot.x[1] > 9) w.finish();' })]);
    expect(stdout).toMatch(/Dot\.x +4 +10 +10\n[^]*passed: 40 ticks in 4 matches, and 16 restored copies/);
    expect(code).toBe(0);
  });

  it('fails hidden state, and a clock', async () => {
    const hidden = await runCommand(['check', write(HIDDEN)]);
    expect(hidden).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/differs on tick \d+, after wander: match\.n/),
    });
    const clock = await runCommand(['check', write({ body: 'w.match.n = Date.now();' })]);
    expect(clock).toMatchObject({ code: 1, stderr: expect.stringMatching(/^error: .*rules\.ts:5:13: Date .*\n$/) });
  });
});

describe('a server that starts', () => {
  it('refuses a game with hidden state', async () => {
    await expect(startTestServer({ games: [write(HIDDEN)], checkGames: true })).rejects.toThrow(
      'after wander: match.n',
    );
  });

  it('checks a build until it has passed once', async (test) => {
    const dataDir = tempFolder(test);
    const games = [write({}), write({ body: 'throw 1;' })];
    const log = pino({ level: 'silent' });
    const warn = vi.spyOn(log, 'warn');
    for (let starts = 0; starts < 2; starts++)
      await (await startTestServer({ games, dataDir, log, checkGames: true })).stop();

    const store = new BuildStore(join(dataDir, 'builds'));
    const built = await Promise.all(games.map(buildGame));
    expect(built.map(({ build }) => store.hasPassedCheck(build))).toEqual([true, false]);
    expect(warn.mock.calls.map(([{ game }]) => game)).toEqual([built[1].id, built[1].id]);

    // Only a note from this version spares a game its check.
    const hidden = await buildGame(write(HIDDEN));
    const start = () => startTestServer({ games: [hidden.folder], dataDir, checkGames: true });
    mkdirSync(join(dataDir, 'builds', hidden.build));
    writeFileSync(join(dataDir, 'builds', hidden.build, 'passed-check-0.0.0'), '');
    await expect(start()).rejects.toThrow('failed its check');
    await store.notePassedCheck(hidden.build);
    await (await start()).stop();
  });

  it('serves games that throw or hang', async () => {
    const server = await startTestServer({
      games: [write({ body: 'throw 1;' }), write({ body: 'for (;;);' })],
      checkGames: true,
    });
    try {
      expect((await fetch(`${server.url}/healthz`)).status).toBe(200);
    } finally {
      await server.stop();
    }
  });
});

import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { defineGame } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it, vi } from 'vitest';
import { buildGame, BuildStore } from '#server/builds';
import { tempFolder } from '../../../test/support/cluster.js';
import { scratchGames } from '../../../test/support/rules.js';
import { fromRoot, runCommand, startTestServer } from '../../../test/support/server.js';

const write = scratchGames();
const HIDDEN = { top: 'let steps = 0;', body: 'w.match.n = ++steps;' };

describe('roomkeep check', () => {
  it('passes a sound game, and mentions what was clamped', async () => {
    const { code, stdout, stderr } = await runCommand(['check', write({ body: 'if (++w.Dot.x[1] > 9) w.finish();' })]);
    expect(stdout).toMatch(/Dot\.x +4 +10 +10\n[^]*passed: 40 ticks in 4 matches, and 16 restored copies/);
    expect(stderr).toMatch(/^Checking game\d+, match 1 of 4/);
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

describe('a TestRoom', () => {
  async function roomFor(parts) {
    const folder = write(parts);
    mkdirSync(join(folder, 'node_modules'));
    symlinkSync(fromRoot(''), join(folder, 'node_modules/roomkeep'), 'junction');
    return new TestRoom((await import(join(folder, 'rules.ts'))).default);
  }

  it('refuses the games that a server would, even for a line that the test never reaches', async () => {
    await expect(roomFor({ body: 'if (w.tick > 1e6) w.match.n = Math.random();' })).rejects.toThrow(
      /would refuse.*rules\.ts:5:\d+: Math\.random/,
    );
    await expect(roomFor(HIDDEN)).rejects.toThrow(/would refuse.*after wander: match\.n/);
    await expect(roomFor({ body: 'if (w.tick === 9) throw 1;' })).resolves.toBeDefined();
  });

  it('refuses a game that is written in the test and draws its own random numbers', () => {
    const roll = () => void Math.random();
    const game = defineGame({ players: { min: 1, max: 1 }, maxEntities: 0 }, { systems: [roll] });
    expect(() => new TestRoom(game)).toThrow('roll uses Math.random');
  });
});

describe('a server that starts', () => {
  it('refuses a game with hidden state', async () => {
    await expect(startTestServer({ games: [write(HIDDEN)], checkGames: true, webrtc: false })).rejects.toThrow(
      'after wander: match.n',
    );
  });

  it('checks a build until it has passed once', async (test) => {
    const dataDir = tempFolder(test);
    const games = [write({}), write({ body: 'throw 1;' })];
    const log = pino({ level: 'silent' });
    const warn = vi.spyOn(log, 'warn');
    for (let starts = 0; starts < 2; starts++)
      await (await startTestServer({ games, dataDir, log, checkGames: true, webrtc: false })).stop();

    const store = new BuildStore(join(dataDir, 'builds'));
    const built = await Promise.all(games.map(buildGame));
    expect(built.map(({ build }) => store.hasPassedCheck(build))).toEqual([true, false]);
    expect(warn.mock.calls.map(([{ game }]) => game)).toEqual([built[1].id, built[1].id]);

    // Only a note from this version spares a game its check.
    const hidden = await buildGame(write(HIDDEN));
    const start = () => startTestServer({ games: [hidden.folder], dataDir, checkGames: true, webrtc: false });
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

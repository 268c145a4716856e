// A match is its seed and its frames: after a restore, and in any JavaScript engine.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { build } from 'esbuild';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { verifyReplay } from '#core/record';
import { Simulation } from '#core/sim';
import { TestRoom } from '#sdk/testing';
import { launchChromium } from './support/browser.js';
import { describeWith } from './support/programs.js';
import { scaled } from './support/scale.js';
import { fromRoot } from './support/server.js';

const BOTS = { raid: 4, arena: 8, frag: 8, siege: 2, pitch: 4 };
const SECONDS = {
  raid: scaled(30, 180),
  arena: scaled(12, 120),
  frag: scaled(20, 120),
  siege: scaled(60, 600),
  pitch: scaled(25, 180),
};
const RESTORES = scaled(60, 2000);

/** With no name resolving, nothing but the test's own address can be reached. The rest keeps Firefox from trying. */
const FIREFOX_PREFERENCES = {
  'network.dns.disabled': true,
  'network.proxy.type': 0,
  'network.trr.mode': 5,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'app.normandy.enabled': false,
  'browser.newtabpage.enabled': false,
  'browser.region.network.url': '',
  'browser.safebrowsing.malware.enabled': false,
  'browser.safebrowsing.phishing.enabled': false,
  'browser.startup.homepage_override.mstone': 'ignore',
  'datareporting.healthreport.uploadEnabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'dom.push.connection.enabled': false,
  'extensions.update.enabled': false,
  'media.gmp-manager.updateEnabled': false,
};

const runs = {};

/** Plays with bots. Now and then a second simulation is restored from a save, and it is given every frame too. */
async function record(id) {
  const { default: game } = await import(`../apps/games/${id}/rules.ts`);
  const { default: bot } = await import(`../apps/games/${id}/bot.ts`);
  const room = new TestRoom(game, { link: { latencyMs: 20, jitterMs: 10 } });
  for (let seat = 0; seat < BOTS[id]; seat++) room.join({ bot, rules: game.schema.lockstep !== undefined });

  const { simulation } = room;
  const step = simulation.step.bind(simulation);
  const restoreEvery = Math.ceil((SECONDS[id] * simulation.layout.tickRate) / RESTORES) | 1;
  const differingTicks = [];
  let restored;
  simulation.step = (frame) => {
    if (simulation.state.tick % restoreEvery === 0) {
      restored = new Simulation(game, { seed: 0 });
      restored.restore(simulation.save());
    }
    step(frame);
    restored.step(frame);
    if (restored.hash() !== simulation.hash()) differingTicks.push(simulation.state.tick);
  };
  for (let second = 0; second < SECONDS[id] && !room.end; second++) {
    room.run(1000);
    room.save();
  }

  const replay = room.replay(id);
  const { ok, message } = verifyReplay(replay, () => game);
  return { replay, differingTicks, restored, verdict: { ok, message } };
}

beforeAll(
  async () => {
    for (const id of Object.keys(BOTS)) runs[id] = await record(id);
  },
  scaled(240_000, 3_600_000),
);

describe.each(Object.keys(BOTS))('%s', (id) => {
  it('goes on from a restore just as it would have', () => {
    expect(runs[id].restored.state.tick).toBeGreaterThan(SECONDS[id] * 5);
    expect(runs[id].differingTicks).toEqual([]);
  });

  it('has the recorded hashes when run again in Node', () => {
    expect(runs[id].verdict).toEqual({ ok: true, message: expect.stringMatching(/^All \d\d+ hashes/) });
  });
});

/** Serves a page that runs every replay again and posts its verdicts back. */
async function expectSameVerdicts(visit) {
  const ids = Object.keys(runs);
  const contents = `
    import { verifyReplay } from '#core/record';
    ${ids.map((id) => `import ${id} from './apps/games/${id}/rules.ts';`).join('\n')}
    const verdicts = {};
    for (const [id, game] of Object.entries({ ${ids.join()} })) {
      try {
        const replay = new Uint8Array(await (await fetch(id)).arrayBuffer());
        const { ok, message } = verifyReplay(replay, () => game);
        verdicts[id] = { ok, message };
      } catch (error) {
        verdicts[id] = String(error);
      }
    }
    await fetch('verdicts', { method: 'POST', body: JSON.stringify(verdicts) });`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: fromRoot('') },
    bundle: true,
    format: 'esm',
    conditions: ['roomkeep-source'],
    write: false,
  });

  const server = createServer(async (request, response) => {
    const path = request.url.slice(1);
    if (path === 'verdicts') server.emit('verdicts', await json(request));
    if (path === 'page.js') response.setHeader('content-type', 'text/javascript').end(outputFiles[0].text);
    else if (path in runs) response.end(runs[path].replay);
    else response.setHeader('content-type', 'text/html').end('<script type="module" src="page.js"></script>');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const [[verdicts]] = await Promise.all([
    once(server, 'verdicts'),
    visit(`http://127.0.0.1:${server.address().port}/`),
  ]);
  expect(verdicts).toEqual(Object.fromEntries(ids.map((id) => [id, runs[id].verdict])));
}

describeWith('chromium', 'in Chromium', (path) => {
  it('every game has the hashes that Node recorded', () =>
    expectSameVerdicts(async (url) => {
      const browser = await launchChromium(path);
      onTestFinished(() => browser.close());
      await (await browser.newPage()).goto(url, { waitUntil: 'commit' });
    }));
});

describeWith('firefox-esr', 'in Firefox', (path) => {
  it('every game has the hashes that Node recorded', () =>
    expectSameVerdicts(async (url) => {
      const profile = await mkdtemp(join(tmpdir(), 'roomkeep-firefox-'));
      const lines = Object.entries(FIREFOX_PREFERENCES).map(
        (pair) => `user_pref(${pair.map((part) => JSON.stringify(part))});`,
      );
      await writeFile(join(profile, 'user.js'), lines.join('\n'));
      const options = { stdio: 'ignore', env: { ...process.env, HOME: profile } };
      const firefox = spawn(path, ['--headless', '--no-remote', '--profile', profile, url], options);
      const exited = once(firefox, 'exit');
      onTestFinished(async () => {
        firefox.kill();
        await exited;
        await rm(profile, { recursive: true, force: true, maxRetries: 5 });
      });
    }));
});

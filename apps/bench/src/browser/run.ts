// One trial in a real browser. It runs in a network namespace of its own, and prints its measurement as JSON.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { build } from 'esbuild';
import { read, type Measurement } from '../measure.js';
import { spawnChild, startServer, stop } from '../processes.js';
import { percentile } from '../report.js';
import { folderOf, fromRoot } from '../setting.js';
import type { PageReport } from './arrivals.js';
import { openLine, SERVER_ADDRESS } from './line.js';
import type { BrowserTrial } from './trials.js';

const PAGE_PORT = 8000;
const TICK_MS = 1000 / 60;
const LONG_GAP_MS = 100;
const STEP_TIMEOUT_MS = 60_000;

const trial: BrowserTrial = JSON.parse(process.argv[2]);
const program = trial.browser === 'chromium' ? 'chromium' : 'firefox-esr';

async function bundlePage(url: string): Promise<string> {
  const page = trial.contender === 'roomkeep' ? './apps/bench/src/browser/page.ts' : './apps/bench/colyseus/page.js';
  const parts = trial.game === 'raid' ? ['rules', 'bot'] : [];
  const contents = [
    `import { play } from '${page}';`,
    ...parts.map((part) => `import ${part} from ${JSON.stringify(`${folderOf(trial.game)}/${part}.ts`)};`),
    `play(${[JSON.stringify(url), JSON.stringify(trial), ...parts]});`,
  ].join('\n');
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: fromRoot('.') },
    bundle: true,
    write: false,
    format: 'esm',
    conditions: ['roomkeep-source'],
  });
  return outputFiles[0].text;
}

/** The page is a front end on an origin of its own. Each of its requests waits until the benchmark answers it. */
function servePage(script: string): (path: string) => Promise<{ body: string; response: ServerResponse }> {
  const waiting = new Map<string, (step: { body: string; response: ServerResponse }) => void>();
  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await text(request);
    if (request.url === '/failed') throw new Error(`The page failed: ${body}`);
    if (request.method === 'POST') return waiting.get(request.url!)!({ body, response });
    const isScript = request.url === '/page.js';
    response.setHeader('content-type', isScript ? 'text/javascript' : 'text/html');
    response.end(isScript ? script : '<script type="module" src="/page.js"></script>');
  }
  createServer((request, response) => void answer(request, response)).listen(PAGE_PORT);
  return (path) =>
    new Promise((resolve, reject) => {
      waiting.set(path, resolve);
      setTimeout(reject, STEP_TIMEOUT_MS, new Error(`The page never reached ${path}.`));
    });
}

/** With their default settings for WebRTC. Their namespace has no way out, so nothing else that they try leaves it. */
function browserCommand(profile: string): string[] {
  const url = `http://${SERVER_ADDRESS}:${PAGE_PORT}/`;
  if (trial.browser === 'chromium') {
    // The namespace's user is root, as which Chromium's sandbox does not start.
    const flags =
      '--headless --no-sandbox --disable-gpu --no-first-run --no-proxy-server --disable-background-networking';
    return [program, ...flags.split(' '), `--user-data-dir=${profile}`, '--remote-debugging-port=0', url];
  }
  writeFileSync(
    join(profile, 'user.js'),
    'user_pref("network.proxy.type", 0);\nuser_pref("network.dns.disabled", true);',
  );
  return ['env', `HOME=${profile}`, program, '--headless', '--no-remote', '--profile', profile, url];
}

/** Lateness is how much longer a snapshot took than the quickest one did. */
function timing({ arrivals }: PageReport) {
  const offsets = arrivals.map(([tick, atMs]) => atMs - tick * TICK_MS);
  const quickest = Math.min(...offsets);
  const longGaps = arrivals.filter(([, atMs], index) => index > 0 && atMs - arrivals[index - 1][1] > LONG_GAP_MS);
  return {
    gapsPerMinute: (60 * longGaps.length) / trial.seconds,
    snapshotLateMs: percentile(offsets, 0.99) - quickest,
    snapshotsPerSecond: arrivals.length / trial.seconds,
  };
}

if (spawnSync('which', [program]).status !== 0) {
  console.log(JSON.stringify({ figures: {}, flaws: [`it needs ${program}: sudo apt-get install ${program}`] }));
  process.exit();
}
const line = await openLine();
const server = await startServer({ ...trial, bind: SERVER_ADDRESS }, [trial.game]);
const reached = servePage(await bundlePage(server.url));
const profile = mkdtempSync(join(tmpdir(), 'roomkeep-bench-'));
const browser = spawnChild([...line.farSide, ...browserCommand(profile)], 'ignore');
try {
  const loaded = await reached('/loaded');
  await line.set(trial.line);
  loaded.response.end();
  const ready = await reached('/ready');
  await sleep(trial.warmUpSeconds * 1000);
  ready.response.end();
  const measuring = await reached('/measuring');
  await line.set(trial.line);
  const before = await read(server, trial.game);
  await sleep(trial.seconds * 1000);
  const after = await read(server, trial.game);
  const seen = await line.set(trial.line);
  measuring.response.end();
  const report: PageReport = JSON.parse((await reached('/report')).body);

  const rise = (name: string) => after(name) - before(name);
  const [onTime, missed] = [rise('room_inputs_on_time_total'), rise('room_inputs_missed_total')];
  const { frames, extrapolatedFrames = 0, astray = 0, changeoverMs } = report;
  const ticksPerSecond = rise('room_ticks_total') / rise('seconds');
  const figures = {
    ...timing(report),
    tickBytes: rise('room_sent_bytes_total') / rise('room_ticks_total'),
    inputPercent: (100 * onTime) / (onTime + missed),
    interpolatedPercent: frames ? 100 * (1 - extrapolatedFrames / frames) : undefined,
    changeoverMs,
    queueMs: seen.queueMs,
    kilobitsPerSecond: (8 * seen.downBytes) / 1000 / trial.seconds,
    largestPacketBytes: trial.transport === 'webrtc' ? seen.largestUdpBytes : undefined,
    astrayPercent: (100 * astray) / report.arrivals.length,
  };
  const flaws = ticksPerSecond >= 0.99 * 60 ? [] : [`it ran at ${ticksPerSecond.toFixed(1)} Hz`];
  console.log(JSON.stringify({ figures, flaws } satisfies Measurement));
} finally {
  await Promise.all([stop(browser), server.stop()]);
  rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
}
process.exit(0);

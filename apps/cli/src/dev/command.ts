import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino, type Logger } from 'pino';
import { packageFolder, realGameFolder, type BuiltGame } from '#server/builds';
import { assemble, type Extension } from '#server/app/server';
import { readSettings } from '../flags.js';
import { closeOnSignal, explained } from '../serve.js';
import { devRoutes } from './routes.js';
import { DevServer } from './server.js';
import { TypeChecker } from './type-checker.js';

/** No saved match is of any use afterwards, so a hung one must not hold up Ctrl-C. */
const DRAIN_SECONDS = 1;

export async function dev(path: string, flags: Record<string, unknown>): Promise<void> {
  const folder = await realGameFolder(path);
  // Nothing outlives the command, so it can run beside `serve`.
  const dataDir = mkdtempSync(join(tmpdir(), 'roomkeep-dev-'));
  process.on('exit', () => rmSync(dataDir, { recursive: true, force: true, maxRetries: 3 }));

  const types = TypeChecker.open(folder, dataDir);
  if (!types)
    console.log('Types are not checked: that needs a tsconfig.json, and `npm install --save-dev typescript`.');

  let devServer!: DevServer;
  const games = new Map<string, BuiltGame>();
  const extension: Extension = {
    games,
    webApp: join(packageFolder(), 'dist/apps/web-dev'),
    attach({ app, builds, host }) {
      devServer = new DevServer(path, folder, { host, builds, games, types });
      void app.register(devRoutes, { devServer });
    },
  };
  const log = authorsLog((error) => devServer.problems.report('match', error));
  // No variables: those set for `serve` would join this to a cluster, or open it to the network.
  const options = { bind: '127.0.0.1', ...readSettings([], flags, {}), dataDir, rateLimit: false, log };
  const starting = explained(assemble({ ...options, drainTimeout: DRAIN_SECONDS }, extension), flags);
  closeOnSignal(starting, ['SIGINT', 'SIGTERM', 'SIGHUP']);
  const { url, networkUrl } = await starting;

  await devServer.rebuild([folder]);
  console.log(`Play at ${[...new Set([url, networkUrl])].join(' or ')}. Save a file to rebuild; Ctrl-C stops.`);
}

/** A line with an `error` is about a match that crashed or could not start. Other warnings are printed plainly. */
function authorsLog(matchFailed: (error: string) => void): Logger {
  function write(line: string): void {
    const { msg, error, err } = JSON.parse(line) as { msg: string; error?: string; err?: { stack?: string } };
    if (error) matchFailed(error);
    else console.error([msg, err?.stack].filter(Boolean).join('\n'));
  }
  return pino({ level: 'warn' }, { write });
}

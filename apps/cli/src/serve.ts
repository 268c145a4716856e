import { BuildError } from '#server/builds';
import { SettingError, startServer, type Server } from '#server/app';
import { flagOf, readSettings, unknownVariables, variable, variableOf } from './flags.js';
import { Failure } from './terminal.js';

/** npm passes on the Ctrl-C that the terminal has already sent, so one press can arrive twice. */
const SAME_PRESS_MS = 500;
const PARENT_POLL_MS = 100;
/** Windows has no SIGTERM. It sends these for Ctrl-Break, and when the console is closed. */
const WINDOWS_SIGNALS: NodeJS.Signals[] = process.platform === 'win32' ? ['SIGBREAK', 'SIGHUP'] : [];

export async function serve(games: string[], flags: Record<string, unknown>): Promise<void> {
  const starting = explained(startServer(readSettings(games, flags, process.env)), flags);
  closeOnSignal(starting, ['SIGINT', 'SIGTERM', ...WINDOWS_SIGNALS]);
  const { log } = await starting;
  const unknown = unknownVariables(process.env);
  if (unknown.length > 0) log.warn(`Ignored, since Roomkeep has no such setting: ${unknown.join(', ')}`);
}

/** Explains a failure to start in terms of the command's flags. */
export async function explained(starting: Promise<Server>, flags: Record<string, unknown>): Promise<Server> {
  try {
    return await starting;
  } catch (error) {
    const asGiven = (name: string) => (!flags[name] && variable(name) ? variableOf(name) : flagOf(name));
    if (error instanceof SettingError) throw new Failure(error.explain(asGiven));
    // A plain Error is the system's or the directory's, such as a folder in use. A fault in the code keeps its stack.
    const isPlain = error instanceof Error && ['Error', 'DirectoryError'].includes(error.name);
    throw isPlain || error instanceof BuildError ? new Failure(error.message) : error;
  }
}

/** The server is closed first, since an exit while one of its threads is starting can abort the process. */
export function closeOnSignal(starting: Promise<Server>, signals: NodeJS.Signals[]): void {
  let firstAtMs: number | undefined;

  async function close(signal: NodeJS.Signals): Promise<void> {
    if (firstAtMs !== undefined) {
      if (signal === 'SIGINT' && performance.now() - firstAtMs > SAME_PRESS_MS) process.exit(130);
      return;
    }
    firstAtMs = performance.now();
    // A failure to start is reported by whoever waits for the start.
    const server = await starting.catch(() => undefined);
    if (!server) return;
    server.log.info(signal === 'SIGINT' ? 'Draining. Press Ctrl-C again to stop at once' : 'Draining');
    const { unsavedRooms } = await server.close();
    if (unsavedRooms > 0) server.log.error({ unsavedRooms }, 'Stopped, with rooms that could not be saved');
    else server.log.info('Stopped');
    process.exit(unsavedRooms > 0 ? 1 : 0);
  }

  for (const signal of signals) process.on(signal, () => void close(signal));
  whenNpmIsStopped(() => void close('SIGTERM'));
}

/** npm passes a signal to the shell that runs its script. Debian's shell then dies without passing it on. */
function whenNpmIsStopped(stop: () => void): void {
  const isInForeground = /\broomkeep\b(?:[^&]|&\d)*$/.test(process.env.npm_lifecycle_script ?? '');
  const shell = process.ppid;
  if (isInForeground) setInterval(() => process.ppid !== shell && stop(), PARENT_POLL_MS).unref();
}

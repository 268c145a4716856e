import { pino, type Level, type Logger } from 'pino';

/** Nothing logs these on purpose. A library's error may carry them: the Redis client's has the command that failed. */
const SECRETS = ['token', 'ticket', 'secret', 'password', 'creatorKey', 'authorization'];
const REDACTED = [...SECRETS, ...SECRETS.map((key) => `*.${key}`), 'code', 'err.command', 'err.input'];

const ignore = (): void => {};

/** Lines for people on a terminal, and JSON for anything else. */
export async function createLog(level: Level | 'silent'): Promise<Logger> {
  const options = { level, redact: REDACTED };
  // A full disk or a closed terminal loses lines. With pino's own destination, it would freeze or end the process.
  const destination = process.stdout.off('error', ignore).on('error', ignore);
  if (!destination.isTTY) return pino(options, destination);
  const { default: pretty } = await import('pino-pretty');
  return pino(options, pretty({ ignore: 'pid,hostname', singleLine: true, destination }));
}

import { pino, type Level, type Logger } from 'pino';

/** Nothing logs these on purpose. A library's error may carry them: the Redis client's has the command that failed. */
const SECRETS = ['token', 'ticket', 'secret', 'password', 'creatorKey', 'authorization'];
const REDACTED = [...SECRETS, ...SECRETS.map((key) => `*.${key}`), 'code', 'err.command', 'err.input'];

/** Lines for people on a terminal, and JSON for anything else. */
export async function createLog(level: Level | 'silent'): Promise<Logger> {
  const options = { level, redact: REDACTED };
  if (!process.stdout.isTTY) return pino(options);
  const { default: pretty } = await import('pino-pretty');
  return pino(options, pretty({ ignore: 'pid,hostname', singleLine: true, sync: true }));
}

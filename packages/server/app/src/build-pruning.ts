import type { Logger } from 'pino';
import type { BuildStore } from '#server/builds';
import { BUILD_GRACE_DAYS, BUILD_PRUNE_INTERVAL_MS } from './limits.js';

/** A build is kept for as long as a replay may need it. Returns the function that stops the pruning. */
export async function pruneBuilds(builds: BuildStore, keepDays: number, log: Logger): Promise<() => void> {
  const prune = () =>
    builds
      .prune((keepDays + BUILD_GRACE_DAYS) * 86_400_000)
      .catch((err: unknown) => log.warn({ err }, 'Old builds could not be removed'));
  await prune();
  const timer = setInterval(() => void prune(), BUILD_PRUNE_INTERVAL_MS);
  return () => clearInterval(timer);
}

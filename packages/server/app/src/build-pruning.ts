import type { Logger } from 'pino';
import type { BuildStore } from '#server/builds';
import type { Directory } from '#server/cluster';
import { BUILD_GRACE_DAYS, BUILD_PRUNE_INTERVAL_MS, BUILD_PRUNE_PAGE_ROOMS } from './limits.js';

/** A build is kept for as long as a room or its replay may need it. Returns the function that stops the pruning. */
export async function pruneBuilds(
  builds: BuildStore,
  directory: Directory,
  keepDays: number,
  log: Logger,
): Promise<() => void> {
  const prune = () =>
    builds
      .prune((keepDays + BUILD_GRACE_DAYS) * 86_400_000, () => buildsOfRooms(directory))
      .catch((err: unknown) => log.warn({ err }, 'Old builds could not be removed'));
  await prune();
  const timer = setInterval(() => void prune(), BUILD_PRUNE_INTERVAL_MS);
  return () => clearInterval(timer);
}

/** A world may sleep for months after its build was last served. */
async function buildsOfRooms(directory: Directory): Promise<Set<string>> {
  const builds = new Set<string>();
  for (const list of ['live', 'ended'] as const) {
    let cursor: string | undefined;
    do {
      const page = await directory.listRooms(list, { limit: BUILD_PRUNE_PAGE_ROOMS, cursor });
      for (const { build, formerBuilds = [] } of page.rooms)
        for (const each of [build, ...formerBuilds]) builds.add(each);
      cursor = page.next ?? undefined;
    } while (cursor);
  }
  return builds;
}

// The builds that a server has: which it may run, and how long it keeps them.
import type { Logger } from 'pino';
import { BuildError, bundledGameFolders, checkGame, isDigest, type BuildStore, type BuiltGame } from '#server/builds';
import { repeat, systemClock, type Directory } from '#server/cluster';
import { BUILD_GRACE_DAYS, BUILD_PRUNE_INTERVAL_MS } from './limits.js';

/**
 * Refuses a game with hidden state, which would spoil restores and replays with nobody noticing. Resolves to
 * the builds that failed in another way.
 */
export async function checkGames(games: Iterable<BuiltGame>, builds: BuildStore, log: Logger): Promise<Set<string>> {
  const failed = new Set<string>();
  // These are checked by the project's own tests.
  const bundled = new Set((await bundledGameFolders()).values());
  const checks = [...games]
    .filter(({ folder }) => !bundled.has(folder))
    .map(async (game) => {
      game.checkedTickMs = await builds.checkedTickMs(game.build);
      if (builds.hasPassedCheck(game.build)) return;
      const { problem, tickMs } = await checkGame(game, { short: true });
      if (problem?.kind === 'hidden-state') throw new BuildError(`${game.folder} failed its check. ${problem.message}`);
      game.checkedTickMs = tickMs;
      if (!problem) return builds.notePassedCheck(game.build, tickMs);
      failed.add(game.build);
      const consequence = 'so it takes over no match, and gets new rooms only while no host has a build that passed';
      log.warn({ game: game.id }, `The game failed its start-up check, ${consequence}. ${problem.message}`);
    });
  await Promise.all(checks);
  return failed;
}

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
  return repeat(systemClock, BUILD_PRUNE_INTERVAL_MS, prune);
}

/** A world may sleep for months after its build was last served. */
async function buildsOfRooms(directory: Directory): Promise<Set<string>> {
  const builds = new Set<string>();
  for (const list of ['live', 'ended'] as const) {
    for await (const { build, formerBuilds = [] } of directory.allRooms(list))
      for (const each of [build, ...formerBuilds]) builds.add(each);
  }
  // A later release may read these, or the operator correct them. Whatever looks like a build in one is kept.
  for await (const text of directory.store.unreadableRecords?.() ?? [])
    for (const word of text.split(/\W+/).filter(isDigest)) builds.add(word);
  return builds;
}

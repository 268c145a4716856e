import type { Logger } from 'pino';
import { BuildError, bundledGameFolders, checkGame, type BuildStore, type BuiltGame } from '#server/builds';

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
      const consequence = 'so it takes over no match from another build';
      log.warn({ game: game.id }, `The game failed its start-up check, ${consequence}. ${problem.message}`);
    });
  await Promise.all(checks);
  return failed;
}

import type { Logger } from 'pino';
import { BuildError, bundledGameFolders, checkGame, type BuildStore, type BuiltGame } from '#server/builds';

/** Refuses a game with hidden state, which would spoil restores and replays with nobody noticing. */
export async function checkGames(games: Iterable<BuiltGame>, builds: BuildStore, log: Logger): Promise<void> {
  // These are checked by the project's own tests.
  const bundled = new Set((await bundledGameFolders()).values());
  const checks = [...games]
    .filter(({ folder, build }) => !bundled.has(folder) && !builds.hasPassedCheck(build))
    .map(async (game) => {
      const { problem } = await checkGame(game, { short: true });
      if (problem?.kind === 'hidden-state') throw new BuildError(`${game.folder} failed its check. ${problem.message}`);
      // Any other problem ends only the match that meets it.
      if (problem) log.warn({ game: game.id }, `The game failed its start-up check. ${problem.message}`);
      else await builds.notePassedCheck(game.build);
    });
  await Promise.all(checks);
}

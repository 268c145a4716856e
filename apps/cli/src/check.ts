import { buildGame, checkGame, type CheckReport } from '#server/builds';
import { Failure, ProgressLine, table } from './terminal.js';

export async function check(
  folder: string,
  flags: { seed: string; from?: string; short?: boolean; json?: boolean },
): Promise<void> {
  if (!/^\d{1,9}$/.test(flags.seed.trim()))
    throw new Failure(`--seed must be a whole number of up to 9 digits, not "${flags.seed}"`);
  const game = await buildGame(folder);
  const from = flags.from === undefined ? undefined : await buildGame(flags.from);
  const progress = new ProgressLine();
  const onProgress = (step: string) => progress.show(`Checking ${game.id}, ${step}`);
  const report = await checkGame(game, { seed: Number(flags.seed), short: flags.short, from, onProgress });
  progress.clear();
  console.log(flags.json ? JSON.stringify(report, null, 2) : describe(game.id, report));
  if (report.problem) process.exitCode = 1;
}

function describe(
  id: string,
  { matches, ticks, restores, clamped, failedSpawns, migration, problem }: CheckReport,
): string {
  const parts = [];
  const rows = Object.entries(clamped).map(([field, { count, firstTick, firstValue }]) => [
    field,
    count,
    firstTick,
    Number(firstValue.toPrecision(6)),
  ]);
  if (rows.length > 0) {
    parts.push('These fields went out of range and were clamped. Widen any where that was not meant.');
    parts.push(table(['FIELD', 'TIMES', 'FIRST TICK', 'FIRST VALUE'], rows));
  }
  if (failedSpawns) {
    const { count, firstTick } = failedSpawns;
    parts.push(
      `The world was full for ${count} spawns, first on tick ${firstTick}. Raise maxEntities, or despawn sooner.`,
    );
  }
  if (migration && !problem) {
    const left = Object.keys(migration.leftToMigrate).join(', ');
    parts.push(`${migration.moves} copies of a match moved from the old rules and played on.`);
    if (left) parts.push(`See that \`migrate\` keeps what it should of ${left}.`);
  }
  parts.push(
    problem
      ? `${id} failed. ${problem.message}`
      : `${id} passed: ${ticks} ticks in ${matches} matches, and ${restores} restored copies that all agreed.`,
  );
  return parts.join('\n\n');
}

import { MigrationError, possibleLosses } from '#core/sim';
import { authorsPart } from '../stack.js';
import type { BuiltGame } from '../types.js';
import { type Effort, FULL, MAX_RANDOM_PLAYERS, MIN_MATCH_TICKS, SHORT } from './limits.js';
import { ProcessDied, runInFreshProcess } from './process.js';
import { randomOptions } from './random-play.js';
import type { Job, CheckRun, CheckSave, Tally } from './run.js';
import { firstDifference } from './stages.js';

export interface CheckOptions {
  /** Part of one match, with default options. */
  readonly short?: boolean;
  readonly seed?: number;
  /** Also tries whether the matches of these earlier rules can move to the game. */
  readonly from?: BuiltGame;
  /** Called before each run, with words such as "match 1 of 4". */
  onProgress?(step: string): void;
}

export interface CheckProblem {
  readonly kind: 'hidden-state' | 'throw' | 'hang' | 'died' | 'migration';
  readonly tick?: number;
  readonly system?: string;
  readonly field?: string;
  /** All of it, for the game's author. */
  readonly message: string;
}

export interface CheckReport {
  matches: number;
  ticks: number;
  restores: number;
  /** The median in the first match, which has the default options. */
  tickMs?: number;
  /** The first, at which the check stopped. */
  problem?: CheckProblem;
  /** By field. Clamping is often meant, so it is no problem. */
  readonly clamped: Record<string, Tally & { readonly firstValue: number }>;
  /** With `from`: how many of its matches were moved, and the fields whose values only `migrate` can keep. */
  migration?: { moves: number; readonly leftToMigrate: Record<string, string> };
  /** Spawns that found the world full. */
  failedSpawns?: Tally;
}

const ADVICE =
  'The rules keep state outside the schema, such as in a module variable or a closure: move it into a field.';

const adviceFor = ({ game }: BuiltGame): string =>
  game.rules.attachment
    ? `${ADVICE} Or the attachment's \`load\` does not give back all that \`save\` was given.`
    : ADVICE;

/** Plays a game with random input, and compares it with copies that are restored at random ticks. */
export async function checkGame(game: BuiltGame, options: CheckOptions = {}): Promise<CheckReport> {
  const { short, seed = 1, from, onProgress } = options;
  const effort = short ? SHORT : FULL;
  const report: CheckReport = { matches: 0, ticks: 0, restores: 0, clamped: {} };
  while (report.matches < effort.matches && !report.problem) {
    const job = jobOf(game, effort, seed, report.matches);
    report.matches++;
    const progress = (step: string) => onProgress?.(`match ${report.matches} of ${effort.matches}: ${step}`);
    const problem = await checkMatch(game, job, report, progress).catch(deathAsProblem);
    report.problem = problem && { ...problem, message: `${describeMatch(job)}: ${problem.message}` };
  }
  if (from && !report.problem) {
    onProgress?.(`moving matches from ${from.id}`);
    report.problem = await checkMoves(game, from, jobOf(from, effort, seed, 0), report).catch(deathAsProblem);
  }
  return report;
}

function deathAsProblem(error: unknown): CheckProblem {
  if (error instanceof ProcessDied) return { kind: 'died', message: error.message };
  throw error;
}

/** Compares the schemas, and then moves a match of the old rules to the new ones, at random ticks, and plays on. */
async function checkMoves(
  game: BuiltGame,
  old: BuiltGame,
  job: Job,
  report: CheckReport,
): Promise<CheckProblem | undefined> {
  const problem = (message: string, field?: string): CheckProblem => ({ kind: 'migration', field, message });
  if (old.layout.lockstep && old.build !== game.build) {
    return problem('A match in lockstep cannot move to another build: let the old ones finish on their hosts.');
  }
  let losses;
  try {
    losses = old.layout.stateHash === game.layout.stateHash ? [] : [...possibleLosses(old.layout, game.layout)];
  } catch (error) {
    if (error instanceof MigrationError)
      return problem(`Some matches could not move. One would be told: ${error.message}`);
    throw error;
  }
  const migration = (report.migration = { moves: 0, leftToMigrate: Object.fromEntries(losses) });
  if (losses.length > 0 && !game.game.rules.migrate) {
    const lines = losses.map(([field, reason]) => `  ${field}: if ${reason}`);
    const advice = 'Give the rules a `migrate` that says what becomes of these values.';
    return problem(
      ['A match would stay with its old rules over any of these:', ...lines, advice].join('\n'),
      losses[0][0],
    );
  }
  const { saves } = await runInFreshProcess(job);
  for (const save of saves) {
    const moved = { ...job, rules: { build: game.build, code: game.code }, options: {}, saves: 0 };
    const players = Math.min(job.players, game.layout.maxPlayers);
    const fault = faultOf(game, await runInFreshProcess({ ...moved, players, from: { ...save, schema: old.schema } }));
    if (fault)
      return { ...fault, kind: 'migration', message: `In a match that moved on tick ${save.tick}: ${fault.message}` };
    migration.moves++;
  }
}

function jobOf({ build, code, layout }: BuiltGame, effort: Effort, checksSeed: number, match: number): Job {
  const seed = checksSeed * effort.matches + match;
  const isPlain = match === 0;
  const isDeserted = !isPlain && match === effort.matches - 1;
  return {
    rules: { build, code },
    seed,
    players: Math.max(layout.minPlayers, Math.min(layout.maxPlayers, isPlain ? 2 : MAX_RANDOM_PLAYERS)),
    options: isPlain ? {} : randomOptions(layout, seed),
    lastTick: isDeserted ? 2 * MIN_MATCH_TICKS : Math.max(MIN_MATCH_TICKS, effort.matchSeconds * layout.tickRate),
    leavingFromTick: isDeserted ? MIN_MATCH_TICKS : Infinity,
    playMs: effort.playMs,
    saves: effort.restoresPerMatch,
  };
}

function describeMatch({ players, leavingFromTick, lastTick, options }: Job): string {
  const leaving = leavingFromTick < lastTick ? ` who leave from tick ${leavingFromTick}` : '';
  const chosen = Object.keys(options).length > 0 ? JSON.stringify(options) : 'default options';
  return `In a match of ${players}${leaving}, with ${chosen}`;
}

async function checkMatch(
  game: BuiltGame,
  job: Job,
  report: CheckReport,
  progress: (step: string) => void,
): Promise<CheckProblem | undefined> {
  progress('playing');
  const original = await runInFreshProcess(job);
  report.ticks += original.hashes.length;
  report.tickMs ??= original.tickMs.toSorted((a, b) => a - b)[original.tickMs.length >> 1];
  for (const [field, tally] of original.clamped)
    (report.clamped[field] ??= { ...tally, count: 0 }).count += tally.count;
  if (original.failedSpawns)
    (report.failedSpawns ??= { ...original.failedSpawns, count: 0 }).count += original.failedSpawns.count;

  const rerun: Job = { ...job, saves: 0, lastTick: original.hashes.length };
  for (const from of original.saves.toSorted((a, b) => a.tick - b.tick)) {
    progress(`restoring at tick ${from.tick} of ${rerun.lastTick}`);
    const restored = await runInFreshProcess({ ...rerun, from });
    report.restores++;
    const index = restored.hashes.findIndex((hash, at) => hash !== original.hashes[from.tick + at]);
    if (index >= 0) return diagnose(game, { ...rerun, lastTick: from.tick + index + 1 }, from);
    if (restored.fault) {
      const { kind, tick, system, error } = restored.fault;
      const what = `${kind === 'hang' ? `hangs on tick ${tick}:` : 'throws in'} ${authorsPart(error, game.folder, game.mapStack)}`;
      return {
        kind: 'hidden-state',
        tick,
        system,
        message: `only a copy restored at tick ${from.tick} ${what}\n${adviceFor(game)}`,
      };
    }
  }
  return faultOf(game, original);
}

function faultOf(game: BuiltGame, { fault }: CheckRun): CheckProblem | undefined {
  if (!fault) return undefined;
  const { error, ...where } = fault;
  const text = authorsPart(error, game.folder, game.mapStack);
  return { ...where, message: fault.kind === 'throw' && fault.system ? `a fault in ${text}` : text };
}

/** Runs both again, to the tick on which they differ, and this time looks after each system. */
async function diagnose(game: BuiltGame, job: Job, from: CheckSave): Promise<CheckProblem> {
  const tick = job.lastTick;
  // They came this far once, and must not be stopped sooner now.
  const staged = { ...job, staged: true, playMs: job.playMs * 10 };
  const [original, restored] = await Promise.all([runInFreshProcess(staged), runInFreshProcess({ ...staged, from })]);
  const difference = firstDifference(game.layout, original.stages, restored.stages);
  const start = `a copy restored at tick ${from.tick} differs on tick ${tick}`;
  if (!difference) return { kind: 'hidden-state', tick, message: `${start}, but not every time.\n${adviceFor(game)}` };
  const { system, field } = difference;
  const detail = `after ${system}: ${field} is ${difference.restored}, not ${difference.original}`;
  const advice = system === 'interest' ? '`interest` must change nothing.' : adviceFor(game);
  return { kind: 'hidden-state', tick, system, field, message: `${start}, ${detail}.\n${advice}` };
}

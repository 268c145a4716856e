// One run of a match with random players, from its start or from a save.
import { loadRules } from '../load.js';
import type { RulesBundle } from '../types.js';
import { CONNECTED, MigrationError, prepareGame, RulesFault, SaveError, seededRandom, Simulation } from '#core/sim';
import type { OptionValues, Schema } from '#core/sim';
import { MIN_PLAYED_TICKS, STARVED_PLAY_MS } from './limits.js';
import { RandomPlay } from './random-play.js';
import { captureStage, digestEvents, type SystemSnapshot } from './stages.js';

export interface CheckSave {
  readonly tick: number;
  readonly bytes: Uint8Array;
  /** The schema of the rules that made the save, if they are not the job's. */
  readonly schema?: Schema;
}

export interface Job {
  readonly rules: RulesBundle;
  readonly seed: number;
  readonly players: number;
  readonly options: OptionValues;
  readonly lastTick: number;
  /** From this tick on a player leaves on each, and nobody joins. */
  readonly leavingFromTick: number;
  readonly playMs: number;
  readonly from?: CheckSave;
  /** How many saves to take, at random ticks. */
  readonly saves?: number;
  /** Whether to capture the stages of `lastTick`. */
  readonly staged?: boolean;
}

export interface Tally {
  count: number;
  readonly firstTick: number;
}

export interface CheckRun {
  /** Of the world, the events and the reports of each tick that it completed. */
  readonly hashes: number[];
  /** How long each of those ticks took. */
  readonly tickMs: number[];
  readonly saves: CheckSave[];
  readonly stages: SystemSnapshot[];
  readonly clamped: Map<string, Tally & { readonly firstValue: number }>;
  failedSpawns?: Tally;
  /** Why it stopped early. The stack is that of the rules' own error. */
  fault?: { readonly kind: 'throw' | 'hang'; readonly tick: number; readonly system?: string; readonly error: Error };
}

/** What a run says as it goes, so that this much is known of one that hangs. The first is empty: play has begun. */
export interface RunProgress {
  readonly hash?: number;
  readonly saves?: CheckSave[];
}
type Tell = (progress: RunProgress) => void;

export async function runJob(job: Job, tell: Tell): Promise<CheckRun> {
  const run: CheckRun = { hashes: [], tickMs: [], saves: [], stages: [], clamped: new Map() };
  const { game } = loadRules(job.rules);
  const simulation = new Simulation(game, job);
  simulation.tracesNaN = true;
  try {
    await prepareGame(game);
    tell({});
    play(job, simulation, run, tell);
  } catch (error) {
    const { tick } = simulation.state;
    if (error instanceof RulesFault || error instanceof MigrationError || error instanceof SaveError) {
      const stack = error.cause instanceof Error ? error.cause.stack : '';
      run.fault = {
        kind: 'throw',
        tick,
        system: error instanceof RulesFault ? error.system : undefined,
        error: Object.assign(new Error(error.message), { stack }),
      };
    } else throw error;
  }
  return run;
}

function play(job: Job, simulation: Simulation, run: CheckRun, tell: Tell): void {
  const { state } = simulation;
  if (job.from) simulation.restore(job.from.bytes, job.from.schema);
  const players = new RandomPlay(simulation, job.seed, job.players, job.leavingFromTick);
  const random = seededRandom(job.seed);
  const hasTime = timeForPlay(job.playMs);
  simulation.probe = {
    afterSystem(system) {
      if (job.staged && state.tick === job.lastTick) run.stages.push(captureStage(system, state, simulation.events));
    },
    clamped(field, firstValue) {
      const tally = run.clamped.get(field);
      if (tally) tally.count++;
      else run.clamped.set(field, { count: 1, firstTick: state.tick, firstValue });
    },
    spawnFailed: () => void (run.failedSpawns ??= { count: 0, firstTick: state.tick }).count++,
  };
  while (state.tick < job.lastTick && !simulation.finished && hasTime(run.hashes.length)) {
    if (job.saves && state.tick > 0 && sampleSave(simulation, run.saves, job, random)) tell({ saves: run.saves });
    // Replays never ask for interest, so restored runs do not: whatever it changes then shows as a difference.
    if (!job.from) askInterest(simulation);
    if (job.staged && state.tick + 1 === job.lastTick)
      run.stages.push(captureStage(simulation.interest ? 'interest' : 'the restore', state, []));
    const frame = players.nextFrame();
    const startedMs = performance.now();
    simulation.step(frame);
    run.tickMs.push(performance.now() - startedMs);
    const hash = simulation.hash() ^ digestEvents(simulation.events) ^ digestEvents(simulation.reports);
    run.hashes.push(hash);
    tell({ hash });
  }
}

/** By the clock alone, one stall would end the match before its first save, and the check would prove nothing. */
function timeForPlay(playMs: number): (ticksPlayed: number) => boolean {
  const dueMs = performance.now() + playMs;
  const usageAtStart = process.cpuUsage();
  return (ticksPlayed) => {
    const overMs = performance.now() - dueMs;
    if (overMs < 0 || overMs >= STARVED_PLAY_MS) return overMs < 0;
    return ticksPlayed < MIN_PLAYED_TICKS || process.cpuUsage(usageAtStart).user < playMs * 1000;
  };
}

function askInterest({ state, interest }: Simulation): void {
  if (interest) state.presence.forEach((presence, player) => presence === CONNECTED && interest(player, () => {}));
}

/** A reservoir sample, since the match may end at any tick. Its last third is left for the restored runs to differ in. */
function sampleSave(simulation: Simulation, saves: CheckSave[], job: Job, random: () => number): boolean {
  const { tick } = simulation.state;
  const wanted = job.saves ?? 0;
  const place = tick <= wanted ? tick - 1 : Math.floor(random() * tick);
  const isTaken = place < wanted && tick * 3 <= job.lastTick * 2;
  if (isTaken) saves[place] = { tick, bytes: simulation.save() };
  return isTaken;
}

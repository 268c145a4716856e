import { CONNECTED, type MatchResult, RulesFault, type Schema, type Simulation } from '#core/sim';
import { type GameOfBuild, Playback } from './playback.js';
import { readReplay, type Replay, type ReplayInfo } from './replay.js';

export interface Verdict {
  /** The match ran again just as it was recorded, with no tick missing. */
  readonly ok: boolean;
  /** One sentence that says what was found. */
  readonly message: string;
  readonly info: ReplayInfo;
  readonly matchingHashes: number;
  /** The first tick known to differ. Hashes are periodic, so the cause may lie a little earlier. */
  readonly differsAt?: number;
  /** What the rules threw: as recorded if `ok`, and otherwise not. */
  readonly fault?: RulesFault;
  /** If the rules finished the match. */
  readonly result?: MatchResult;
}

/** Runs a replay again and compares its hashes. Throws a `RecordError` if it cannot be run at all. */
export function verifyReplay(bytes: Uint8Array, gameOfBuild: GameOfBuild): Verdict {
  const replay = readReplay(bytes);
  const playback = new Playback(replay, gameOfBuild);
  try {
    return runAgain(replay, playback);
  } finally {
    playback.simulation.dispose();
  }
}

function runAgain(replay: Replay, playback: Playback<Schema>): Verdict {
  const { info } = replay;
  const hashes = new Map(replay.hashes.map(({ tick, hash }) => [tick, hash]));
  const crash = info.end?.reason === 'crashed' && info.end.threw && !info.gap ? info.end : undefined;
  let matchingHashes = 0;
  let agreedTick = 0;
  const verdict = (ok: boolean, message: string, more?: Partial<Verdict>): Verdict => ({
    ok,
    message,
    info,
    matchingHashes,
    ...more,
  });

  try {
    while (playback.tick < info.lastTick) {
      playback.step();
      const { tick } = playback;
      if (!hashes.has(tick)) continue;
      if (hashes.get(tick) !== playback.simulation.hash()) {
        const last = agreedTick ? `the last that matches is of tick ${agreedTick}` : 'it is the first in the replay';
        return verdict(false, `The hash of tick ${tick} differs; ${last}.`, { differsAt: tick });
      }
      matchingHashes++;
      agreedTick = tick;
    }
    if (crash) runBetweenTicks(playback.simulation);
  } catch (fault) {
    if (!(fault instanceof RulesFault)) throw fault;
    if (fault.tick === crash?.tick) return verdict(true, `The crash happens again: ${fault.message}`, { fault });
    return verdict(false, `The rules throw where the match did not: ${fault.message}`, {
      fault,
      differsAt: fault.tick,
    });
  }

  if (info.gap)
    return verdict(false, `The replay has a gap: ticks ${info.gap.firstTick} to ${info.gap.lastTick} are missing.`);
  const { simulation } = playback;
  if (crash)
    return verdict(false, `The match crashed on tick ${crash.tick}, and now it does not.`, { differsAt: crash.tick });
  if (info.end?.reason === 'finished' && !simulation.finished) {
    return verdict(false, `The match finished on tick ${info.lastTick}, and now it does not.`, {
      differsAt: info.lastTick,
    });
  }
  const unfinished = info.end ? '' : " The recording stops before the match's end.";
  return verdict(true, `All ${matchingHashes} hashes of ${info.lastTick - info.startTick} ticks match.${unfinished}`, {
    result: simulation.finished ? simulation.result() : undefined,
  });
}

/** `interest` and the attachment's `save` run after a tick, and may be what threw. */
function runBetweenTicks(simulation: Simulation): void {
  const { state, interest } = simulation;
  simulation.save();
  state.presence.forEach((presence, player) => presence === CONNECTED && interest?.(player, () => {}));
}

// Judges what clients of `drift` decoded against the server's own world, which the match's replay gives back.
import { ReplayPlayer } from '#core/record';
import type { State } from '#core/session';
import type { Game } from '#core/sim';
import type { TrialVerdict } from './workload.js';

/** A value from further back than this counts as one that the server never had. */
const MAX_STALE_TICKS = 240;

/** By entity: its values as one number, and the tick of its birth. */
interface Truth {
  readonly values: Float64Array;
  readonly born: Int32Array;
}

/** A state, small enough to keep hundreds of. */
export interface Sample {
  readonly tick: number;
  readonly values: ReadonlyMap<number, number>;
}

const pack = (x: number, y: number, kind: number, health: number): number =>
  ((x * 2 ** 14 + y) * 8 + kind) * 256 + health;

export function sampleOf({ tick, entities }: State): Sample {
  const values = entities.map(
    ({ id, components: { Position, Look } }) => [id, pack(Position.x, Position.y, Look.kind, Look.health)] as const,
  );
  return { tick, values: new Map(values) };
}

/** `watched` is every snapshot of one client since it connected, or none. */
export function judge(
  game: Game,
  replay: Uint8Array,
  samples: readonly Sample[],
  watched: readonly Sample[],
): TrialVerdict {
  const all = [...samples, ...watched];
  const truths = truthsOf(game, replay, Math.min(...all.map(({ tick }) => tick)) - MAX_STALE_TICKS);
  const isWrong = ({ tick, values }: Sample): boolean =>
    [...values].some(([entity, value]) => ageOf(truths, tick, entity, value) === undefined);
  const wrongStates = all.filter(isWrong).length + samples.filter(({ values }) => values.size === 0).length;
  if (watched.length === 0) return { wrongStates };

  const ages = watched.map((sample) => stalenessOf(truths, sample));
  const joinedTick = watched[0].tick;
  const firstFull = watched.findIndex(({ tick }, index) => ages[index].every((age) => age <= tick - joinedTick));
  const settled = Float64Array.from(ages.slice(firstFull).flat()).sort();
  return {
    wrongStates,
    staleTicks: settled[Math.floor(settled.length * 0.99)],
    firstViewTicks: firstFull < 0 ? Infinity : watched[firstFull].tick - joinedTick + 1,
  };
}

function truthsOf(game: Game, replay: Uint8Array, fromTick: number): Map<number, Truth> {
  const player = new ReplayPlayer(replay, () => game);
  const truths = new Map<number, Truth>();
  player.seek(fromTick);
  while (player.step()) {
    const { alive, bornTick, highWater, codes } = player.simulation.state;
    const [x, y, kind, health] = codes;
    const valueOf = (_: unknown, entity: number): number =>
      alive[entity] ? pack(x[entity], y[entity], kind[entity], health[entity]) : NaN;
    truths.set(player.tick, {
      values: Float64Array.from({ length: highWater + 1 }, valueOf),
      born: bornTick.slice(0, highWater + 1),
    });
  }
  return truths;
}

/** How many ticks ago the server had this value. */
function ageOf(truths: ReadonlyMap<number, Truth>, tick: number, entity: number, value: number): number | undefined {
  for (let age = 0; age <= MAX_STALE_TICKS; age++) if (truths.get(tick - age)?.values[entity] === value) return age;
  return undefined;
}

/** For each live rock: the age of what the client has of it, or, if it has nothing of it, its whole life. */
function stalenessOf(truths: ReadonlyMap<number, Truth>, { tick, values }: Sample): number[] {
  const truth = truths.get(tick)!;
  return [...truth.values.keys()]
    .filter((entity) => !Number.isNaN(truth.values[entity]))
    .map((entity) =>
      Math.min(ageOf(truths, tick, entity, values.get(entity) ?? NaN) ?? Infinity, tick - truth.born[entity] + 1),
    );
}

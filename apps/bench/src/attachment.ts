// The pause that saving a physics engine costs its match, in a world of boxes that are all awake.
import { decodeCheckpoint, encodeCheckpoint, resumeSimulation } from '#core/record';
import { Frame, prepareGame, Simulation } from '#core/sim';
import { buildGame } from '#server/builds';
import type { Measurement } from './measure.js';
import { median } from './report.js';
import { fromRoot } from './setting.js';

const TICKS = 30;

/** Each tower is eight boxes. */
export async function measureAttachment(towers: number): Promise<Measurement> {
  const { game, build, schema } = await buildGame(fromRoot('test/games/stack'));
  await prepareGame(game);
  const simulation = new Simulation(game, { seed: 1, options: { towers } });
  const frame = new Frame(simulation.layout);
  const [stepsMs, savesMs, loadsMs]: number[][] = [[], [], []];
  const timed = <T>(timesMs: number[], work: () => T): T => {
    const startMs = performance.now();
    const outcome = work();
    timesMs.push(performance.now() - startMs);
    return outcome;
  };
  let bytes: Uint8Array = new Uint8Array();
  for (let tick = 1; tick <= TICKS; tick++) {
    timed(stepsMs, () => simulation.step(frame));
    bytes = timed(savesMs, () =>
      encodeCheckpoint({ build, schema, tick, world: simulation.save(), room: new Uint8Array() }),
    );
    timed(loadsMs, () => resumeSimulation(game, decodeCheckpoint(bytes))).dispose();
  }
  simulation.dispose();
  const figures = {
    stepMs: median(stepsMs),
    saveMs: median(savesMs),
    loadMs: median(loadsMs),
    savedKb: bytes.length / 1000,
  };
  return { figures, flaws: [] };
}

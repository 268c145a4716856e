import { readFileSync } from 'node:fs';
import { decodeCheckpoint, Recorder, replayHeader, ReplayPlayer, resumeSimulation } from '#core/record';
import { compileSchema, digestBytes, RulesFault, Simulation } from '#core/sim';

export const concat = (parts) => new Uint8Array(Buffer.concat(parts));

export function headerOf(game) {
  const { stateHash, tickRate } = compileSchema(game.schema);
  return {
    game: 'test',
    build: 'one',
    layoutHash: stateHash,
    tickRate,
    seed: 5,
    options: {},
    roomName: 'Größe',
    startedAt: 9,
  };
}

export const fileOf = (game, chunks) => concat([replayHeader(headerOf(game)), ...chunks]);

/** Runs frames as a room does, with a hash every 10 ticks and a chunk every 50. */
export function record(game, frames, { save, build = 'one', end = 'closed' } = {}) {
  const simulation = new Simulation(game, { seed: 5 });
  if (save) simulation.restore(save);
  const recorder = new Recorder(simulation.layout);
  const [chunks, hashes, saves] = [[], [], []];
  recorder.noteBuild(build);
  try {
    for (const frame of frames) {
      const tick = simulation.state.tick + 1;
      for (const { change, player } of frame.seatChanges)
        if (change === 'join') recorder.noteName(player, `${build}@${tick}`);
      recorder.record(frame, tick);
      simulation.step(frame);
      hashes[tick] = simulation.hash();
      if (tick % 10 === 0) recorder.noteHash(tick, hashes[tick]);
      if (tick % 50 !== 0) continue;
      chunks.push(recorder.takeChunk());
      saves[tick] = simulation.save();
    }
    if (end) recorder.noteEnd({ reason: end, tick: simulation.state.tick });
  } catch (fault) {
    if (!(fault instanceof RulesFault)) throw fault;
    recorder.noteEnd({ reason: 'crashed', tick: fault.tick, threw: true });
  }
  chunks.push(recorder.takeChunk());
  return { chunks, hashes, saves, file: fileOf(game, chunks) };
}

/** A block with one byte changed, and its checksum made right again. */
export function altered(block, at, byte) {
  const copy = block.with(at, byte);
  new DataView(copy.buffer).setUint32(4, digestBytes(copy.subarray(8)), true);
  return copy;
}

export function problemOf(action) {
  try {
    action();
    return 'none';
  } catch (error) {
    if (error.name !== 'RecordError') throw error;
    return error.problem;
  }
}

/** The checkpoint and the replay in one of the frozen folders. */
export const readFrozen = (folder) =>
  ['checkpoint', 'replay'].map((kind) => readFileSync(new URL(`${folder}/match.${kind}`, import.meta.url)));

/** The checkpoint's world, and the replay's on the same tick. */
export function restoredAndReplayed(game, checkpoint, replay) {
  const restored = resumeSimulation(game, decodeCheckpoint(checkpoint));
  const { tick } = restored.state;
  const player = new ReplayPlayer(replay, () => game);
  player.seek(tick);
  return { tick, restored, replayed: player.simulation };
}

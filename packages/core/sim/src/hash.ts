import { mix } from './digest.js';
import type { WorldState } from './state.js';

function mixAll(digest: number, words: Int32Array): number {
  for (let index = 0; index < words.length; index++) digest = mix(digest, words[index]);
  return digest;
}

/** The rewind history is left out: it only repeats earlier ticks, which had their own hashes. */
export function hashState(state: WorldState): number {
  const { alive, mask, owner, generation, teleports, presence, highWater } = state;
  let digest = mix(state.tick, Number(state.finished) | (Number(state.joinable) << 1));
  digest = mixAll(mixAll(digest, state.random), state.optionCodes);
  digest = mixAll(mixAll(digest, state.commandCount), state.cells);
  for (let player = 1; player < presence.length; player++) digest = mix(digest, presence[player]);
  for (let entity = 1; entity <= highWater; entity++) {
    if (!alive[entity]) continue;
    digest = mix(mix(mix(digest, entity), mask[entity]), owner[entity] | (generation[entity] << 16));
    // The rest serves prediction and rewinding. Lockstep has neither, so its clients are not sent it.
    if (state.layout.lockstep) continue;
    digest = mix(digest, teleports[entity] | (state.spawnOrder[entity] << 16));
    digest = mix(mix(digest, state.bornTick[entity]), state.jumpTick[entity]);
  }
  for (const codes of state.codes) {
    for (let entity = 1; entity <= highWater; entity++) digest = mix(digest, codes[entity]);
  }
  return digest >>> 0;
}

import { mix } from './digest.js';
import { SFC32_WORDS } from './random.js';
import type { WorldState } from './state.js';

function mixAll(digest: number, words: Int32Array, count = words.length): number {
  for (let index = 0; index < count; index++) digest = mix(digest, words[index]);
  return digest;
}

/**
 * The rewind history is left out: it only repeats earlier ticks, which had their own hashes. Replays store these hashes,
 * so what is added to a world must change nothing here while it is zero.
 */
export function hashState(state: WorldState): number {
  const { alive, mask, owner, generation, teleports, presence, roles, leftTick, random, highWater } = state;
  let digest = mix(state.tick, Number(state.finished) | (Number(state.joinable) << 1));
  digest = mixAll(mixAll(digest, random, state.edition === 1 ? SFC32_WORDS : random.length), state.optionCodes);
  digest = mixAll(mixAll(digest, state.commandCount), state.cells);
  for (let player = 1; player < presence.length; player++) {
    digest = mix(digest, presence[player] | (roles[player] << 8));
    if (leftTick[player] !== 0) digest = mix(digest, leftTick[player]);
  }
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

// The "small fast counting" generator, sfc32: its counter guarantees a period of at least 2^32 from any state.

export const RANDOM_WORDS = 4;
const TWO_TO_32 = 0x1_0000_0000;
/** Enough for seeds that differ in one bit to have nothing in common. */
const WARM_UP_DRAWS = 15;

export function seedRandom(state: Int32Array, seed: number): void {
  state.set([0, seed | 0, Math.floor(seed / TWO_TO_32) | 0, 1]);
  for (let draw = 0; draw < WARM_UP_DRAWS; draw++) nextRandom(state);
}

/** In [0, 1). */
export function nextRandom(state: Int32Array): number {
  const b = state[1];
  const c = state[2];
  const drawn = (state[0] + b + state[3]++) | 0;
  state[0] = b ^ (b >>> 9);
  state[1] = c + (c << 3);
  state[2] = ((c << 21) | (c >>> 11)) + drawn;
  return (drawn >>> 0) / TWO_TO_32;
}

/** Numbers in [0, 1) that depend on the whole number `seed` alone. */
export function seededRandom(seed: number): () => number {
  const state = new Int32Array(RANDOM_WORDS);
  seedRandom(state, seed);
  return () => nextRandom(state);
}

// A match draws from ChaCha20's key stream, so that the draws which a player sees say nothing of the others.
import { chacha20 } from '@noble/ciphers/chacha.js';
import { bytesToHex, hexToBytes } from '@noble/ciphers/utils.js';
import type { WorldState } from './state.js';

/** 64 hex digits from `newSeed`. A whole number can be guessed, and is for tests. */
export type Seed = string | number;

const KEY_WORDS = 8;
/** The places in `WorldState.random`, after the key: the page of the stream, and how many of its words are used. */
const PAGE = KEY_WORDS;
const USED = KEY_WORDS + 1;
export const RANDOM_WORDS = KEY_WORDS + 2;
/** The library allocates on each call, so it is asked for this many draws at once. */
const PAGE_WORDS = 1024;

export const SFC32_WORDS = 4;
const TWO_TO_32 = 0x1_0000_0000;
/** Enough for seeds that differ in one bit to have nothing in common. */
const WARM_UP_DRAWS = 15;

export function newSeed(randomBytes: (count: number) => Uint8Array): string {
  return bytesToHex(randomBytes(KEY_WORDS * 4));
}

export const isSeed = (value: unknown): value is Seed =>
  typeof value === 'number' || (typeof value === 'string' && /^[\da-f]{64}$/i.test(value));

/** Draws for one world. All of its state is in the world; what it holds itself is a cache. */
export class MatchRandom {
  private page: Uint32Array<ArrayBuffer> | undefined;
  private isPageCurrent = false;

  constructor(private readonly state: WorldState) {}

  seed(seed: Seed): void {
    const { random, edition } = this.state;
    if (!isSeed(seed)) throw new TypeError('a seed is a whole number or 64 hex digits');
    if (typeof seed === 'string') random.set(new Int32Array(hexToBytes(seed).buffer));
    else if (edition === 1) seedSfc32(random, seed);
    else random.set([seed, Math.floor(seed / TWO_TO_32)]);
  }

  /** The world has been replaced. */
  reload(): void {
    this.isPageCurrent = false;
  }

  /** In [0, 1). */
  next(): number {
    const { random, edition } = this.state;
    if (edition === 1) return nextSfc32(random);
    if (random[USED] >>> 0 >= PAGE_WORDS) {
      random[PAGE]++;
      random[USED] = 0;
      this.isPageCurrent = false;
    }
    if (!this.isPageCurrent) this.fillPage();
    return this.page![random[USED]++] / TWO_TO_32;
  }

  private fillPage(): void {
    const { random } = this.state;
    const key = new Uint8Array(random.buffer, random.byteOffset, KEY_WORDS * 4);
    const nonce = new Uint8Array(Int32Array.of(random[PAGE], 0, 0).buffer);
    const bytes = new Uint8Array((this.page ??= new Uint32Array(PAGE_WORDS)).buffer).fill(0);
    chacha20(key, nonce, bytes, bytes);
    this.isPageCurrent = true;
  }
}

/** Numbers in [0, 1) that depend on the whole number `seed` alone, for tests and bots. They keep no secret. */
export function seededRandom(seed: number): () => number {
  const state = new Int32Array(SFC32_WORDS);
  seedSfc32(state, seed);
  return () => nextSfc32(state);
}

function seedSfc32(state: Int32Array, seed: number): void {
  state.set([0, seed | 0, Math.floor(seed / TWO_TO_32) | 0, 1]);
  for (let draw = 0; draw < WARM_UP_DRAWS; draw++) nextSfc32(state);
}

/** The "small fast counting" generator: its counter guarantees a period of at least 2^32 from any state. */
function nextSfc32(state: Int32Array): number {
  const b = state[1];
  const c = state[2];
  const drawn = (state[0] + b + state[3]++) | 0;
  state[0] = b ^ (b >>> 9);
  state[1] = c + (c << 3);
  state[2] = ((c << 21) | (c >>> 11)) + drawn;
  return (drawn >>> 0) / TWO_TO_32;
}

// A room sends state only to an address that has echoed a challenge. Each answer is no longer than what prompted it,
// so a forged source address gains nothing.
import { BitWriter } from './bits.js';
import type { BitReader } from './bits.js';
import { KEPT_RUNS } from './runs.js';
import type { Run } from './runs.js';
import { PacketType } from './sealer.js';
import type { Sealer } from './sealer.js';

/** As long as the longest challenge. */
const HELLO_WORDS = 1 + 2 * KEPT_RUNS;

export interface Challenge {
  readonly token: number;
  /** The match's last runs, oldest first; none on a connection that is open already. */
  readonly runs: readonly Run[];
}

export interface ChallengeResponse {
  readonly token: number;
  readonly layoutHash: number;
  /** The tag of the connection whose world the client still has and can go on from; 0 for none. */
  readonly previousTag: number;
}

/** Names a connection among all that a match has had, on any host. It is never 0. */
export const connectionTag = (runs: readonly Run[], connectionId: number): number =>
  (runs[runs.length - 1][0] ^ connectionId) >>> 0 || 1;

function sealWords(sealer: Sealer, type: PacketType, words: readonly number[]): Uint8Array {
  const writer = new BitWriter();
  for (const word of words) writer.write(word, 32);
  return sealer.seal(type, writer.bytes());
}

export const sealHello = (sealer: Sealer): Uint8Array =>
  sealWords(sealer, PacketType.hello, new Array<number>(HELLO_WORDS).fill(0));

/** Throws a MalformedError for one that is too short. */
export const readHello = (payload: BitReader): void => void payload.readBytes(4 * HELLO_WORDS);

export const sealChallenge = (sealer: Sealer, { token, runs }: Challenge): Uint8Array =>
  sealWords(sealer, PacketType.challenge, [token, ...runs.flat()]);

export function readChallenge(payload: BitReader): Challenge {
  const token = payload.read(32);
  const length = Math.min(KEPT_RUNS, payload.bitsLeft >> 6);
  return { token, runs: Array.from({ length }, (): Run => [payload.read(32), payload.read(32)]) };
}

export const sealResponse = (sealer: Sealer, { token, layoutHash, previousTag }: ChallengeResponse): Uint8Array =>
  sealWords(sealer, PacketType.response, [token, layoutHash, previousTag]);

export const readResponse = (payload: BitReader): ChallengeResponse => ({
  token: payload.read(32),
  layoutHash: payload.read(32),
  previousTag: payload.read(32),
});

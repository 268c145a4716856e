// A room sends state only to an address that has echoed a challenge. Each answer is no longer than what prompted it,
// so a forged source address gains nothing.
import { BitWriter } from './bits.js';
import { PacketType } from './sealer.js';
import type { Sealer } from './sealer.js';

function sealWords(sealer: Sealer, type: PacketType, ...words: number[]): Uint8Array {
  const writer = new BitWriter();
  for (const word of words) writer.write(word, 32);
  return sealer.seal(type, writer.bytes());
}

export const sealHello = (sealer: Sealer): Uint8Array => sealWords(sealer, PacketType.hello, 0);

export const sealChallenge = (sealer: Sealer, token: number): Uint8Array =>
  sealWords(sealer, PacketType.challenge, token);

export const sealResponse = (sealer: Sealer, token: number, layoutHash: number): Uint8Array =>
  sealWords(sealer, PacketType.response, token, layoutHash);

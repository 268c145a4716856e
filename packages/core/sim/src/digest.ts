// A 32-bit digest that notices accidents. It is no defence against someone who wants a collision.

/** For a given digest so far, each word gives a different result, so no single changed word goes unnoticed. */
export function mix(digest: number, word: number): number {
  const product = Math.imul(digest ^ word, 0x9e3779b1);
  return ((product ^ (product >>> 15)) + 0x7f4a7c15) | 0;
}

export function digestBytes(bytes: Uint8Array): number {
  let digest = mix(0, bytes.length);
  let at = 0;
  for (; at + 4 <= bytes.length; at += 4) {
    digest = mix(digest, bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24));
  }
  for (; at < bytes.length; at++) digest = mix(digest, bytes[at]);
  return digest >>> 0;
}

import { createHash, timingSafeEqual } from 'node:crypto';

/** `randomBytes` of node:crypto, or a simulation's seeded one. */
export type RandomBytes = (count: number) => Uint8Array;

const SECRET_BYTES = 24;

/** Fit for a header, a URL and a WebSocket subprotocol. */
export const newSecret = (randomBytes: RandomBytes): string =>
  Buffer.from(randomBytes(SECRET_BYTES)).toString('base64url');

const digest = (text: string) => createHash('sha256').update(text).digest();

/** For random secrets, which need neither salt nor a slow hash. How long a comparison of hashes takes tells nothing. */
export const hashSecret = (secret: string): string => digest(secret).toString('base64url');

export const sameSecret = (a: string, b: string): boolean => timingSafeEqual(digest(a), digest(b));

import { createHash, randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import type { RoomRecord, SeatRecord } from '#server/cluster';

const SECRET_BYTES = 24;
const SALT_BYTES = 16;
const PASSWORD_KEY_BYTES = 32;
/** About 10 ms. A room's password guards it for minutes, and a whole party may be checked at once. */
const SCRYPT_COST = 4096;

/** Fit for a header, a URL and a WebSocket subprotocol. */
export const newSecret = (): string => randomBytes(SECRET_BYTES).toString('base64url');

const digest = (text: string) => createHash('sha256').update(text).digest();

/** For random secrets, which need neither salt nor a slow hash. */
export const hashSecret = (secret: string): string => digest(secret).toString('base64url');

export const sameSecret = (a: string, b: string): boolean => timingSafeEqual(digest(a), digest(b));

export function hashPassword(password: string, salt = randomBytes(SALT_BYTES).toString('base64url')): Promise<string> {
  return new Promise((resolve, reject) => {
    // Keyboards differ in how they compose the same accented letter.
    scrypt(password.normalize(), salt, PASSWORD_KEY_BYTES, { N: SCRYPT_COST }, (error, key) =>
      error ? reject(error) : resolve(`${salt}.${key.toString('base64url')}`),
    );
  });
}

export async function isPassword(password: string, passwordHash: string): Promise<boolean> {
  return sameSecret(await hashPassword(password, passwordHash.split('.')[0]), passwordHash);
}

function holderOf<T extends { tokenHash: string }>(holders: readonly T[], token: string): T | undefined {
  const hash = digest(token);
  return holders.find(({ tokenHash }) => timingSafeEqual(Buffer.from(tokenHash, 'base64url'), hash));
}

export const seatOf = (record: RoomRecord, token: string): SeatRecord | undefined => holderOf(record.seats, token);

export const wasKicked = (record: RoomRecord, token: string): boolean => !!holderOf(record.kicked, token);

export const isCreatorKey = (record: RoomRecord, key: string): boolean =>
  sameSecret(hashSecret(key), record.creatorKeyHash);

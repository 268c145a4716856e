import { randomBytes, scrypt } from 'node:crypto';
import { ApiError } from '#core/api';
import { sameSecret } from '#server/cluster';

const SALT_BYTES = 16;
const KEY_BYTES = 32;
/** About 10 ms. A room's password guards it for minutes, and a whole party may be checked at once. */
const SCRYPT_COST = 4096;

export function hashPassword(password: string, salt = randomBytes(SALT_BYTES).toString('base64url')): Promise<string> {
  return new Promise((resolve, reject) => {
    scrypt(password, salt, KEY_BYTES, { N: SCRYPT_COST }, (error, key) =>
      error ? reject(error) : resolve(`${salt}.${key.toString('base64url')}`),
    );
  });
}

export async function requirePassword(passwordHash: string | undefined, password: string | undefined): Promise<void> {
  if (!passwordHash) return;
  if (!password) throw new ApiError('password_required', 'This room needs a password.');
  const hash = await hashPassword(password, passwordHash.split('.')[0]);
  if (!sameSecret(hash, passwordHash)) throw new ApiError('wrong_password', 'That password is wrong.');
}

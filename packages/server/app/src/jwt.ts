import {
  createRemoteJWKSet,
  errors,
  jwtVerify,
  type JWTVerifyGetKey,
  type JWTVerifyOptions,
  type JWTVerifyResult,
} from 'jose';
import { ApiError } from '#core/api';
import type { AuthRequest, Player } from '#server/lobby';
import { JWT_CLOCK_TOLERANCE_SECONDS, MAX_SUBJECT_LENGTH } from './limits.js';
import type { Settings } from './options.js';

const refuse = (why: string) => new ApiError('unauthorized', `Your sign-in was not accepted: ${why}.`);

export function jwtAuthenticator(settings: Settings): (request: AuthRequest) => Promise<Player> {
  const { jwtSecret, jwksUrl, jwtIssuer: issuer, jwtAudience: audience } = settings;
  const getKey = jwksUrl ? remoteKeys(jwksUrl) : () => Buffer.from(jwtSecret!);
  const algorithms = jwksUrl ? undefined : ['HS256', 'HS384', 'HS512'];
  const checks = { issuer, audience, algorithms, clockTolerance: JWT_CLOCK_TOLERANCE_SECONDS };

  return async ({ token }) => {
    if (!token) throw new ApiError('unauthorized', 'Sign in to play here.');
    const { payload } = await verify(token, getKey, checks).catch((error: unknown) => {
      throw error instanceof errors.JOSEError ? refuse(error.message) : error;
    });
    const { sub } = payload;
    if (typeof sub === 'string' && sub && sub.length <= MAX_SUBJECT_LENGTH) return { identity: sub };
    throw refuse(`"sub" must be a string of 1 to ${MAX_SUBJECT_LENGTH} characters`);
  };
}

/** While keys are being rotated, a token that names none matches several, and jose leaves it to us to try each. */
async function verify(token: string, getKey: JWTVerifyGetKey, checks: JWTVerifyOptions): Promise<JWTVerifyResult> {
  try {
    return await jwtVerify(token, getKey, checks);
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
    for await (const key of error) {
      try {
        return await jwtVerify(token, key, checks);
      } catch (failure) {
        if (!(failure instanceof errors.JWSSignatureVerificationFailed)) throw failure;
      }
    }
    throw new errors.JWSSignatureVerificationFailed();
  }
}

/** Tells a token that matches no key from keys that could not be fetched, which is not the player's fault. */
function remoteKeys(url: string): JWTVerifyGetKey {
  const keys = createRemoteJWKSet(new URL(url));
  const tokensFaults = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
  return (header, token) =>
    keys(header, token).catch((cause: unknown) => {
      if (tokensFaults.some((fault) => cause instanceof fault)) throw cause;
      throw new ApiError('unavailable', 'The keys that check a sign-in could not be fetched. Try again.', { cause });
    });
}

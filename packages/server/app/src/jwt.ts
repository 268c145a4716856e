import {
  errors,
  jwtVerify,
  type JWTPayload,
  type JWTVerifyGetKey,
  type JWTVerifyOptions,
  type JWTVerifyResult,
} from 'jose';
import type { Logger } from 'pino';
import { ApiError, MAX_IDENTITY_LENGTH } from '#core/api';
import type { AuthRequest, SignedInPlayer } from '#server/lobby';
import { RemoteKeys } from './jwks.js';
import { JWT_CLOCK_TOLERANCE_SECONDS } from './limits.js';
import type { Settings } from './options.js';

const refuse = (why: string) => new ApiError('unauthorized', `Your sign-in was not accepted: ${why}.`);

/** Clerk's session tokens and Cognito's access tokens have no `aud`, and name their application in another claim. */
const audiencesOf = ({ aud, client_id: client, azp }: JWTPayload): unknown[] => [aud ?? client ?? azp].flat();

export async function jwtAuthenticator(
  settings: Settings,
  log: Logger,
): Promise<(request: AuthRequest) => Promise<SignedInPlayer>> {
  const { jwtSecret, jwksUrl, jwtIssuer: issuer, jwtAudience = '' } = settings;
  const remote = jwksUrl ? new RemoteKeys(jwksUrl, log) : undefined;
  await remote?.start();
  const getKey = remote?.getKey ?? (() => Buffer.from(jwtSecret!));
  const algorithms = jwksUrl ? undefined : ['HS256', 'HS384', 'HS512'];
  const checks = { issuer, algorithms, requiredClaims: ['exp'], clockTolerance: JWT_CLOCK_TOLERANCE_SECONDS };
  const accepted = new Set<unknown>(jwtAudience.split(/\s*,\s*/).filter(Boolean));

  return async ({ token }) => {
    if (!token) throw new ApiError('unauthorized', 'Sign in to play here.');
    const { payload } = await verify(token, getKey, checks).catch((error: Error) => {
      // For a key that it cannot use, such as one that is too short, jose throws errors that are not its own.
      throw error instanceof ApiError ? error : refuse(error.message);
    });
    if (!audiencesOf(payload).some((audience) => accepted.has(audience))) {
      throw refuse('its "aud", "client_id" or "azp" names another application');
    }
    const { sub } = payload;
    if (typeof sub === 'string' && sub && sub.length <= MAX_IDENTITY_LENGTH) return { identity: sub };
    throw refuse(`"sub" must be a string of 1 to ${MAX_IDENTITY_LENGTH} characters`);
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

import { createLocalJWKSet, errors, type JSONWebKeySet, type JWTVerifyGetKey } from 'jose';
import type { Logger } from 'pino';
import { ApiError } from '#core/api';
import { JWKS_COOLDOWN_MS, JWKS_MAX_AGE_MS, JWKS_TIMEOUT_MS } from './limits.js';
import { SettingError } from './options.js';

/** The URL answers, but not with keys, so waiting will not help. */
class WrongUrlError extends Error {}

/** An issuer's public keys. Unlike jose's own remote set, it goes on with the last ones while the issuer is down. */
export class RemoteKeys {
  private keys: JWTVerifyGetKey | undefined;
  private fetchedMs = -Infinity;
  private attemptedMs = -Infinity;
  /** Of the latest attempt. */
  private failure: Error | undefined;
  private fetching: Promise<void> | undefined;

  constructor(
    private readonly url: string,
    private readonly log: Logger,
  ) {}

  /** Rejects if the URL is wrong. An issuer that is down is only logged, since running matches do not need it. */
  async start(): Promise<void> {
    await this.refresh();
    const { failure } = this;
    if (failure instanceof WrongUrlError) throw new SettingError((name) => `${name('jwksUrl')} ${failure.message}`);
  }

  readonly getKey: JWTVerifyGetKey = async (header, token) => {
    if (Date.now() - this.fetchedMs > JWKS_MAX_AGE_MS) await this.refresh();
    try {
      if (this.keys) return await this.keys(header, token);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
      // The issuer may have a new key.
      await this.refresh();
      if (!this.failure) return this.keys!(header, token);
    }
    throw new ApiError('unavailable', 'The keys that check a sign-in could not be fetched. Try again.');
  };

  private async refresh(): Promise<void> {
    if (this.keys && Date.now() - this.attemptedMs < JWKS_COOLDOWN_MS) return;
    await (this.fetching ??= this.attempt().finally(() => (this.fetching = undefined)));
  }

  private async attempt(): Promise<void> {
    try {
      this.keys = await fetchKeys(this.url);
      this.fetchedMs = Date.now();
      this.failure = undefined;
    } catch (error) {
      const effect = this.keys ? 'The last keys still serve' : 'Nobody can sign in until it answers';
      if (!this.failure) this.log.warn(`The JWKS URL ${(error as Error).message}. ${effect}`);
      this.failure = error as Error;
    }
    this.attemptedMs = Date.now();
  }
}

async function fetchKeys(url: string): Promise<JWTVerifyGetKey> {
  const unreachable = (error: Error): never => {
    const { message, code } = (error.cause ?? error) as NodeJS.ErrnoException;
    throw new Error(`could not be reached: ${message || code}`);
  };
  // Whoever could redirect the request could sign anyone in.
  const request = { redirect: 'manual', signal: AbortSignal.timeout(JWKS_TIMEOUT_MS) } as const;
  const response = await fetch(url, request).catch(unreachable);
  const body = await response.text().catch(unreachable);
  const { status, ok, headers } = response;
  const location = headers.get('location');
  if (!ok && location) throw new WrongUrlError(`redirects to ${new URL(location, url).href}: give the final address`);
  if (!ok) throw new (status === 404 ? WrongUrlError : Error)(`answers with status ${status}`);
  try {
    return createLocalJWKSet(JSON.parse(body) as JSONWebKeySet);
  } catch {
    throw new WrongUrlError('does not answer with a JSON Web Key Set, which begins {"keys":');
  }
}

import { randomBytes } from 'node:crypto';
import { ADMIN_TOKEN_KEY } from '#core/api';
import { newSecret, repeat, sameSecret, systemClock, type Directory } from '#server/cluster';
import { ADMIN_TOKEN_RENEWAL_MS } from './limits.js';

/** The token that was given, or else the one that the lobbies agree on through the directory. */
export async function keepAdminToken(
  directory: Directory,
  given: string | undefined,
): Promise<{ matches(token: string): boolean; stop(): void }> {
  let value = given ?? newSecret(randomBytes);
  const matches = (token: string) => sameSecret(token, value);
  if (given) return { matches, stop() {} };

  async function agree(): Promise<void> {
    // While the directory is away, the token stays as it was.
    value = (await directory.store.compareAndSet(ADMIN_TOKEN_KEY, undefined, value).catch(() => undefined)) ?? value;
  }
  await agree();
  return { matches, stop: repeat(systemClock, ADMIN_TOKEN_RENEWAL_MS, agree) };
}

import { randomBytes } from 'node:crypto';
import { ADMIN_TOKEN_KEY } from '#core/api';
import type { Directory } from '#server/cluster';
import { sameSecret } from '#server/cluster';
import { ADMIN_TOKEN_RENEWAL_MS } from './limits.js';

/** The token that was given, or else the one that the lobbies agree on through the directory. */
export class AdminToken {
  private value: string;
  private renewal: NodeJS.Timeout | undefined;

  constructor(
    private readonly directory: Directory,
    private readonly given: string | undefined,
  ) {
    this.value = given ?? randomBytes(24).toString('base64url');
  }

  async start(): Promise<void> {
    if (this.given) return;
    this.renewal = setInterval(() => void this.agree(), ADMIN_TOKEN_RENEWAL_MS);
    await this.agree();
  }

  stop(): void {
    clearInterval(this.renewal);
  }

  matches(token: string): boolean {
    return sameSecret(token, this.value);
  }

  /** While the directory is away, the token stays as it was. */
  private async agree(): Promise<void> {
    const stored = await this.directory.compareAndSet(ADMIN_TOKEN_KEY, undefined, this.value).catch(() => undefined);
    this.value = stored ?? this.value;
  }
}

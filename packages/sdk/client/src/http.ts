import type { ErrorBody, ErrorCode } from '#core/api';
import { jsonLike, REFUSAL } from './answers.js';
import type { Environment } from './platform.js';

/** Longer than the server's own deadline for a create, so that its answer comes first. */
const REQUEST_TIMEOUT_MS = 30_000;
/** A replay may be some megabytes, on a slow link. */
const DOWNLOAD_TIMEOUT_MS = 300_000;

export interface LobbyOptions {
  /** The player's bearer token, where the server authenticates players. A function is asked before each use. */
  auth?: string | (() => string | Promise<string>);
  /**
   * A guest's lasting id: at least 16 random characters, kept secret. Kicks, ratings and queues go by it. A browser
   * keeps one by itself. Elsewhere, each join without one is a new guest.
   */
  guest?: string;
}

/** The server's refusal, or `unreachable` (with status 0) when no answer came, or none that is a lobby's. */
export class LobbyError extends Error {
  override readonly name = 'LobbyError';

  constructor(
    readonly code: ErrorCode | 'unreachable' | 'outdated_client',
    readonly status: number,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

type Query = Record<string, string | number | boolean | undefined>;

export interface Call {
  query?: Query;
  body?: object;
  bearer?: string;
  signal?: AbortSignal;
  /** The timeout applies even if there is a signal. */
  timeoutMs?: number;
  /** The request outlives the page. */
  keepalive?: boolean;
}

export class Http {
  private readonly base: string;

  constructor(
    readonly environment: Environment,
    url: string,
    private readonly options: LobbyOptions,
  ) {
    const typed = url.trim();
    const { origin, pathname } = new URL(typed.includes('://') ? typed.replace(/^ws/i, 'http') : `http://${typed}`);
    this.base = origin + pathname.replace(/\/*$/, '/');
  }

  url(path: string, query: Query = {}): string {
    const url = new URL(path, this.base);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    return url.href;
  }

  get<T>(path: string, call: Call, sample: object = {}): Promise<T> {
    return this.send('GET', path, call, jsonLike<T>(sample));
  }

  post<T>(path: string, call: Call, sample?: object): Promise<T> {
    return this.send('POST', path, call, jsonLike<T>(sample));
  }

  async postAsPlayer<T>(path: string, body: object, sample: object, signal?: AbortSignal): Promise<T> {
    return this.post(path, { body, bearer: await this.signIn(), signal }, sample);
  }

  async signIn(): Promise<string | undefined> {
    const { auth } = this.options;
    return typeof auth === 'function' ? auth() : auth;
  }

  bytes(path: string, call: Call): Promise<Uint8Array> {
    return this.send(
      'GET',
      path,
      { ...call, timeoutMs: DOWNLOAD_TIMEOUT_MS },
      async (response) => new Uint8Array(await response.arrayBuffer()),
    );
  }

  async send<T>(method: string, path: string, call: Call, read: (response: Response) => Promise<T>): Promise<T> {
    const { query, body, bearer, keepalive, signal, timeoutMs = REQUEST_TIMEOUT_MS } = call;
    // `fetch` would throw, which would look as if the server had not answered.
    if (bearer && /[^ -~]/.test(bearer)) throw new LobbyError('unauthorized', 401, 'That is not a valid token.');
    const headers = {
      ...(body && { 'content-type': 'application/json' }),
      ...(bearer && { authorization: `Bearer ${bearer}` }),
    };
    const request = new AbortController();
    const abort = (): void => request.abort();
    const cancelTimer = timeoutMs < Infinity ? this.environment.after(timeoutMs, abort) : undefined;
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    try {
      const response = await this.environment.fetch(this.url(path, query), {
        method,
        headers,
        body: JSON.stringify(body),
        signal: request.signal,
        keepalive,
      });
      if (!response.ok) throw await refusalIn(response);
      return await read(response);
    } catch (cause) {
      if (cause instanceof LobbyError) throw cause;
      throw new LobbyError('unreachable', 0, `The server at ${this.base} did not answer as it should.`, { cause });
    } finally {
      cancelTimer?.();
      signal?.removeEventListener('abort', abort);
    }
  }
}

async function refusalIn(response: Response): Promise<LobbyError> {
  // A proxy in front of the server answers in a format of its own.
  const body = await jsonLike<ErrorBody>(REFUSAL)(response).catch(() => undefined);
  const { code = 'unavailable', message = `The server answered with status ${response.status}.` } = body?.error ?? {};
  return new LobbyError(code, response.status, message);
}

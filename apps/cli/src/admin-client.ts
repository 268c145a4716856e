import { ADMIN_TOKEN_KEY, localUrl, type ErrorBody } from '#core/api';
import { peekKey } from '#server/cluster';
import { variable, withHome } from './flags.js';
import { Failure } from './terminal.js';

export interface AdminFlags {
  url?: string;
  adminToken?: string;
  dataDir?: string;
  redis?: string;
  json?: boolean;
}

const TIMEOUT_MS = 30_000;

/** A flag, or else the variable that `serve` reads: in a server's container the commands then need no flags. */
const setting = (flags: AdminFlags, name: Exclude<keyof AdminFlags, 'json'>) => flags[name]?.trim() || variable(name);

/** Where the server's directory is. */
export const locationOf = (flags: AdminFlags): { dataDir: string; redisUrl?: string } => ({
  dataDir: withHome(setting(flags, 'dataDir') ?? '.roomkeep'),
  redisUrl: setting(flags, 'redis'),
});

export async function findAdminToken(flags: AdminFlags): Promise<string> {
  const given = setting(flags, 'adminToken');
  if (given) return given;
  const { dataDir, redisUrl } = locationOf(flags);
  const stored = await peekKey({ dataDir, redisUrl }, ADMIN_TOKEN_KEY).catch((error: Error) => {
    throw new Failure(error.message);
  });
  if (stored) return stored;
  throw new Failure(
    `no admin token in ${redisUrl ? 'Redis' : dataDir}: set ROOMKEEP_ADMIN_TOKEN, or give the server's --data-dir or --redis`,
  );
}

export class AdminClient {
  private constructor(
    private readonly base: string,
    private readonly token: string,
  ) {}

  static async open(flags: AdminFlags): Promise<AdminClient> {
    const typed = setting(flags, 'url') ?? localUrl(variable('bind'), variable('port') ?? 8080);
    const base = (typed.includes('://') ? typed : `http://${typed}`).replace(/\/+$/, '');
    if (!URL.canParse(base)) throw new Failure(`"${typed}" is not a URL`);
    return new AdminClient(base, await findAdminToken(flags));
  }

  async call<T>(method: 'GET' | 'POST', path: string, body?: object): Promise<T> {
    const response = await fetch(`${this.base}/api/admin/${path}`, {
      method,
      headers: { authorization: `Bearer ${this.token}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(() => {
      throw new Failure(`no server answers at ${this.base}: give its --url`);
    });
    if (response.status === 204) return undefined as T;
    const answer: (T & Partial<ErrorBody>) | undefined = await response.json().catch(() => undefined);
    if (response.ok && answer) return answer;
    throw new Failure(answer?.error?.message ?? `${this.base} is not a Roomkeep lobby (status ${response.status})`);
  }
}

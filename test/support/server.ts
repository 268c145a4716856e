// Servers for tests: each on a free port, with its own UDP range and data folder.
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { type IncomingMessage, request as httpRequest } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { flagOf } from '../../apps/cli/src/flags.js';
import { bundleRules } from '../../packages/server/builds/src/bundle.js';
import { digest } from '../../packages/server/builds/src/digest.js';
import { realGameFolder } from '../../packages/server/builds/src/folders.js';
import { BuildStore } from '#server/builds';
import type { ServerOptions } from '#server/app';
import { BUNDLED_COMMAND, ROOMY_START } from './build.js';
import { freeTcpPort, someUdpPorts } from './ports.js';
import { scaled } from './scale.js';

export const fromRoot = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const ADMIN_TOKEN = 'admin-token-of-the-tests';

interface Call {
  body?: unknown;
  token?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Ways to talk to the server at a URL. */
export function clientOf(url: string) {
  async function request(method: string, path: string, { body, token, headers, signal }: Call = {}) {
    const sent = typeof body === 'string' ? body : JSON.stringify(body);
    // The tests make requests by the ten thousand, and `fetch` takes three times the CPU.
    const asking = httpRequest(url + path, {
      method,
      headers: {
        'content-type': 'application/json',
        'accept-encoding': 'gzip',
        ...(sent && { 'content-length': Buffer.byteLength(sent) }),
        ...(token && { authorization: `Bearer ${token}` }),
        ...headers,
      },
      signal,
    });
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      asking.on('response', resolve).on('error', reject).end(sent),
    );
    const bytes = await buffer(response);
    const text = String(response.headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes);
    const json = response.headers['content-type']?.includes('json') ? JSON.parse(text) : undefined;
    return {
      status: response.statusCode!,
      headers: new Headers(response.headers as Record<string, string>),
      text,
      body: json,
      code: json?.error?.code,
    };
  }

  /** All series, or those of one name. */
  async function metrics(name = '\\w+') {
    const { text } = await request('GET', '/metrics');
    return [...text.matchAll(new RegExp(`^(${name})(?:\\{(.*)\\})? (\\S+)$`, 'gm'))].map(
      ([, name, labels = '', value]) => ({
        name,
        labels: Object.fromEntries([...labels.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)].map((pair) => pair.slice(1))),
        value: Number(value),
      }),
    );
  }

  return {
    url,
    /** `code` is the error's, if the answer is a refusal. */
    get: (path: string, call?: Call) => request('GET', path, call),
    post: (path: string, body?: unknown, call?: Call) => request('POST', path, { ...call, body }),
    request,
    metrics,
    /** The sum of the series with this name and these labels: 0 if there is none. */
    async metric(name: string, labels: Record<string, string> = {}) {
      const matches = (series) => Object.entries(labels).every(([label, value]) => series.labels[label] === value);
      const found = (await metrics(name)).filter(matches);
      return found.reduce((sum, { value }) => sum + value, 0);
    },
  };
}

/** The start-up check takes two processes for each game, so a server runs it only where a test asks for it. */
type Checking = { checkGames?: boolean };

async function noteAsChecked(folders: string[], dataDir: string) {
  const store = new BuildStore(join(dataDir, 'builds'));
  for (const folder of folders) {
    const build = digest((await bundleRules(await realGameFolder(folder))).code);
    await mkdir(join(dataDir, 'builds', build), { recursive: true });
    await store.notePassedCheck(build);
  }
}

async function withDefaults({ checkGames, ...given }: ServerOptions & Checking) {
  const dataDir = given.dataDir ?? (await mkdtemp(join(tmpdir(), 'roomkeep-')));
  const options = {
    games: [fromRoot('examples/coins')],
    port: 0,
    bind: '127.0.0.1',
    udpPorts: someUdpPorts(),
    adminToken: ADMIN_TOKEN,
    ...given,
    dataDir,
  };
  if (!checkGames) await noteAsChecked(options.games, dataDir);
  const removeData = async () => given.dataDir ?? rm(dataDir, { recursive: true, force: true, maxRetries: 3 });
  return { options, port: options.port || (await freeTcpPort()), removeData };
}

/** In this process. It serves `coins` unless told otherwise; `games: []` is the bundled ones. */
export async function startTestServer(given: ServerOptions & Checking = {}) {
  const { startServer } = await import('#server/app');
  const { options, port, removeData } = await withDefaults({ logLevel: 'silent', drainTimeout: 1, ...given });
  const server = await startServer({ ...options, port }).catch(async (error) => {
    await removeData();
    throw error;
  });
  return {
    ...server,
    ...clientOf(server.url),
    options,
    /** Closes it, and removes the data folder unless that was given. */
    async stop() {
      await server.close();
      await removeData();
    },
  };
}
export type TestServer = Awaited<ReturnType<typeof startTestServer>>;

/** The long forms measure memory and time, so they run the command as it is installed. */
const COMMAND = scaled([`${ROOMY_START}=16`, fromRoot(BUNDLED_COMMAND)], [fromRoot('bin/roomkeep.js')]);

const children = new Set<ChildProcess>();
process.once('exit', () => children.forEach((child) => child.kill('SIGKILL')));

/** Starts the `roomkeep` command. */
export function spawnCommand(args: string[], env: Record<string, string> = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('ROOMKEEP_'));
  const child = spawn(process.execPath, [...COMMAND, ...args], {
    env: { ...Object.fromEntries(inherited), ...env },
  });
  children.add(child);
  const printed = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (printed.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (printed.stderr += text));
  const exited = once(child, 'close').then(([code]) => {
    children.delete(child);
    return { code: code as number | null, ...printed };
  });
  return { child, exited, output: () => printed.stdout + printed.stderr };
}

export const runCommand = (args: string[], env?: Record<string, string>) => spawnCommand(args, env).exited;

function asArguments({ games = [], udpPorts, rateLimit, webrtc, ...others }: ServerOptions) {
  const flags = Object.entries({ ...others, udpPorts: udpPorts && `${udpPorts.first}-${udpPorts.last}` })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${flagOf(name)}=${value}`);
  return [
    ...games,
    ...flags,
    ...(rateLimit === false ? ['--no-rate-limit'] : []),
    ...(webrtc === false ? ['--no-webrtc'] : []),
  ];
}

/**
 * `roomkeep serve` as a real process, with the same defaults. To restart one, `kill` it and spawn another with
 * `{ ...first.options, port: first.port }`; `stop` both at the end.
 */
export async function spawnServer(
  given: Omit<ServerOptions, 'hooks' | 'log'> & Checking = {},
  env?: Record<string, string>,
) {
  const { options, port, removeData } = await withDefaults(given);
  const { child, exited, output } = spawnCommand(['serve', ...asArguments({ ...options, port })], env);
  const ready = new Promise<{ url: string; host?: string }>((resolve, reject) => {
    createInterface(child.stdout).on('line', (line) => line.includes('Roomkeep is ready') && resolve(JSON.parse(line)));
    void exited.then(() => reject(new Error(`The server did not start:\n${output()}`)));
  });
  const { url, host } = await ready.catch(async (error) => {
    await removeData();
    throw error;
  });

  /** Resolves once it has exited. For SIGSTOP and SIGCONT, use `child.kill`. */
  function kill(signal: NodeJS.Signals = 'SIGKILL') {
    child.kill(signal);
    return exited;
  }

  return {
    ...clientOf(url),
    port,
    hostId: host,
    options,
    child,
    exited,
    output,
    kill,
    /** Kills it, and removes the data folder unless that was given. */
    async stop() {
      await kill();
      await removeData();
    },
  };
}
export type ServerProcess = Awaited<ReturnType<typeof spawnServer>>;

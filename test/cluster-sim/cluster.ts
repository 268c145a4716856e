// Lobbies and hosts, put together as `startServer` does it, but on the simulated clock and network.
import { IncomingMessage, ServerResponse } from 'node:http';
import { Writable } from 'node:stream';
import { Registry } from 'prom-client';
import { ApiError } from '#core/api';
import { callDeadlineMs, Directory, hashSecret, HostPool, METHODS } from '#server/cluster';
import { HostUnreachableError, NotOwnerError } from '#server/cluster';
import { Host } from '#server/host';
import { lobbyRoutes, Quotas, startLobby } from '#server/lobby';
import { createApp } from '../../packages/server/app/src/http.js';
import { RELAY_DEADLINE_MS } from '../../packages/server/cluster/src/limits.js';
import { ERRORS, SimulatedNetwork, SocketEnd } from './network.js';
import { SimulatedRedis, throughJson } from './redis.js';
import { SimulatedThreads } from './threads.js';
import { SimulatedProcess, Timeline } from './timeline.js';

const ADMIN_TOKEN = 'operator';
/** Shorter than the defaults, so that a run of a minute sees them pass. */
export const TIMEOUTS = { seatTimeoutMs: 8000, rejoinTimeoutMs: 20_000, emptyTimeoutMs: 5000, drainTimeoutMs: 10_000 };
const MAX_WALL_SKEW_MS = 200;
/** A load balancer goes on choosing a dead lobby for this long. */
const HEALTH_CHECK_MS = 1000;

export class SimulatedCluster {
  readonly timeline = new Timeline();
  readonly network;
  readonly redis;
  /** The processes of all that were ever started, the dead ones too. */
  readonly hosts = [];
  readonly lobbies = [];
  private readonly balanced = new Set();
  /** Every build that was ever deployed, as in the folder that nodes share. */
  readonly builds = new Map();
  private deploys = 0;
  /** Told of an error that a node did not expect, and has outlived. */
  onError = this.timeline.fail;

  /** `studio` is the back end: `hooks(process)` is what a lobby calls of it, and `hostOptions(process)` what a host does. */
  constructor(
    readonly chance,
    readonly games,
    private readonly studio,
  ) {
    this.network = new SimulatedNetwork(this.timeline, chance);
    this.redis = new SimulatedRedis(this.network);
    for (const game of games.values()) this.builds.set(game.build, game);
  }

  get liveHosts() {
    return this.hosts.filter(({ isDead, isStarted }) => isStarted && !isDead);
  }

  get liveLobbies() {
    return this.lobbies.filter(({ isDead, isStarted }) => isStarted && !isDead);
  }

  async startHost() {
    const process = this.newProcess(this.hosts, 'host');
    const base = await this.openBase(process);
    const manager = new SimulatedThreads(this.network, process);
    const studio = this.studio.hostOptions(process);
    const storedBuild = async (_, build) => this.builds.get(build);
    const host = new Host({ ...base, ...TIMEOUTS, ...studio, manager, storedBuild, publicHost: process.name });
    Object.assign(process, { host, manager });
    process.note(`is ${host.id}`);
    await host.start(process.name);
    process.isStarted = true;
  }

  async startLobby() {
    const process = this.newProcess(this.lobbies, 'lobby');
    const base = await this.openBase(process);
    const quotas = new Quotas(false, () => base.pool.capacity());
    quotas.stop();
    const builds = { rules: async (build) => this.builds.get(build) };
    const lobby = await startLobby({ ...base, builds, quotas, hooks: this.studio.hooks(process) });
    const app = await this.timeline.paused(async () => {
      const app = await createApp({ ...base, quotas, basePath: '', trustProxy: [] });
      const isAdminToken = (token) => token === ADMIN_TOKEN;
      await app.register(lobbyRoutes, { lobby, isAdminToken, rateLimit: false, basePath: '', webApp: '/' }).ready();
      return app;
    });
    Object.assign(process, { lobby, app, isStarted: true });
    this.balanced.add(process);
  }

  /** Nodes that start from now on have another build of each game: its `next` version, or the same rules again. */
  deploy() {
    this.deploys++;
    for (const [id, current] of this.games) {
      const game = { ...(current.next ?? current), id, build: `${id}${this.deploys}` };
      this.games.set(id, game);
      this.builds.set(game.build, game);
    }
  }

  /** Through the load balancer. */
  async fetch(client, url, { method = 'GET', headers, body, signal, timeoutMs }) {
    const process = this.pickLobby();
    const { pathname, search } = new URL(url);
    const request = { method, url: pathname + search, headers, body };
    const serve = (connection) => serveHttp(process.app, request, connection);
    const answer = await this.network.call(client, process, serve, { signal, timeoutMs });
    return { ...answer, request, process };
  }

  asOperator(client, method, path, body?, timeoutMs?) {
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
    return this.fetch(client, `http://lobby/api/admin/${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
      timeoutMs,
    });
  }

  /** What the lobby's relay route does. The client's end opens once a lobby has accepted it. */
  openRelay(client, url, token) {
    const process = this.pickLobby();
    const [near, far] = [new SocketEnd(), new SocketEnd()];
    const seat = { roomId: url.split('/').at(-2), tokenHash: hashSecret(token) };
    const accept = async (connection) => {
      const { locator } = process.lobby;
      const record = await locator.open(seat.roomId, { secret: token });
      if (connection.destroyed || near.readyState !== 0) return;
      SocketEnd.join(this.network, [near, client], [far, process]);
      await locator.callOwner(record, (host) => host.attachRelay(seat, far));
    };
    this.network.call(client, process, accept).then(
      () => near.readyState === near.OPEN && near.onopen?.(),
      () => near.close(),
    );
    return near;
  }

  private pickLobby() {
    for (const process of this.balanced) {
      if (!process.isDead) continue;
      process.foundDeadMs ??= this.timeline.nowMs;
      const isDropped = this.timeline.nowMs > process.foundDeadMs + HEALTH_CHECK_MS;
      if (isDropped && this.balanced.size > 1) this.balanced.delete(process);
    }
    return this.chance.pick([...this.balanced]);
  }

  private newProcess(kind, role) {
    const skewMs = this.chance.between(-MAX_WALL_SKEW_MS, MAX_WALL_SKEW_MS);
    const process = new SimulatedProcess(this.timeline, `${role}${kind.length + 1}`, skewMs);
    kind.push(process);
    return process;
  }

  /** A node waits for Redis before it starts. */
  private async openBase(process) {
    const base = {
      clock: process,
      randomBytes: (count) => this.chance.bytes(count),
      games: new Map(this.games),
      directory: new Directory(this.redis.connect(process), process),
      registry: new Registry(),
      log: this.logOf(process, {}),
    };
    const pool = new HostPool({ ...base, connect: (entry) => this.remoteHost(process, entry) });
    while (!(await pool.refresh())) await process.sleep(200);
    await pool.start();
    return { ...base, pool };
  }

  /** An error that is logged with its stack is one that nobody expected. */
  private logOf(process, bound) {
    const write = (fields, message) => {
      const { err, ...rest } = typeof fields === 'string' ? bound : { ...bound, ...fields };
      process.note(`${message ?? fields} ${JSON.stringify(rest)}`);
      return err;
    };
    return {
      debug() {},
      info: write,
      warn: write,
      error: (fields, message) => write(fields, message) && this.onError(fields.err),
      child: (fields) => this.logOf(process, { ...bound, ...fields }),
    };
  }

  /** As `remoteHost` and `internalRoutes` together. */
  private remoteHost(caller, { id, url }) {
    const process = this.hosts.find(({ name }) => name === url);
    const isRefusal = (error) => error instanceof ApiError || error instanceof NotOwnerError;
    const call = (deadlineMs, work) => {
      const serve = (connection) =>
        work(connection).catch((error) => {
          if (!isRefusal(error)) this.onError(error);
          throw error;
        });
      return this.network.call(caller, process, serve, { timeoutMs: deadlineMs }).catch((cause) => {
        throw isRefusal(cause)
          ? cause
          : new HostUnreachableError(`Host ${id} did not answer: ${cause.message}`, cause === ERRORS.refused);
      });
    };
    const method = (name) => (request) =>
      call(callDeadlineMs(name, request), async () => throughJson(await process.host[name](throughJson(request))));

    const attachRelay = async (seat, client) => {
      const [near, far] = [new SocketEnd(), new SocketEnd()];
      try {
        await call(RELAY_DEADLINE_MS, async () => {
          if (near.readyState !== 0) return;
          SocketEnd.join(this.network, [near, caller], [far, process]);
          await process.host.attachRelay(seat, far);
        });
      } catch (error) {
        near.close();
        throw error;
      }
      for (const [from, to] of [
        [near, client],
        [client, near],
      ]) {
        from.onmessage = ({ data }) => to.send(data);
        from.onclose = () => to.close();
        if (from.readyState !== from.OPEN) to.close();
      }
    };
    return { ...Object.fromEntries(METHODS.map((name) => [name, method(name)])), attachRelay };
  }
}

/** Fastify's own `inject` waits for the real event loop. As HTTP/1.0, the answer's body is simply what follows its head. */
export function serveHttp(app, { method, url, headers, body = '' }, connection) {
  const chunks = [];
  const socket = new Writable({
    write(chunk, _, done) {
      chunks.push(chunk);
      done();
    },
  });
  const request = Object.assign(new IncomingMessage(socket), {
    method,
    url,
    headers: { host: 'lobby', ...headers, 'content-length': `${Buffer.byteLength(body)}` },
    httpVersionMajor: 1,
    httpVersionMinor: 0,
    complete: true,
    socket: Object.assign(connection, { remoteAddress: '192.0.2.1' }),
  });
  if (body) request.push(body);
  request.push(null);
  const response = new ServerResponse(request);
  response.assignSocket(socket);
  connection.onClose = () => response.emit('close');
  return new Promise((resolve) => {
    response.once('finish', () => {
      const whole = Buffer.concat(chunks);
      resolve({ status: response.statusCode, body: whole.subarray(whole.indexOf('\r\n\r\n') + 4) });
    });
    app.routing(request, response);
  });
}

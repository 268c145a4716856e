import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import { isOneAddress } from '#core/api';
import { hasNativeCipher } from '#core/sodium';
import { BuildStore, packageFolder, type BuiltGame } from '#server/builds';
import { HostPool, openDirectory, remoteHost, systemClock as clock } from '#server/cluster';
import { Gateways } from '#server/gateway';
import { failoverShare, Host, internalRoutes } from '#server/host';
import { lobbyRoutes, Quotas, startLobby, type LobbyManager } from '#server/lobby';
import { GameInstanceManager, MACHINE_ID } from '#server/runtime';
import { keepAdminToken } from './admin-token.js';
import { checkGames, pruneBuilds } from './builds.js';
import { addDiscovery, serveMetrics } from './http-metrics.js';
import { createApp } from './http.js';
import { checkUdpBind, hasGateway, listen, startGateways, stopListening, type Addresses } from './listen.js';
import { createLog } from './log.js';
import { checkSettings, type Hooks, type ServerOptions, type Settings } from './options.js';
import { registryWithProcessMetrics } from './process-metrics.js';
import { RequestSources } from './proxies.js';
import { chatFilter, lobbyHooks, receivers, serverRooms, type ServerRooms } from './studio.js';

export interface Server extends Addresses {
  /** Undefined in the role `lobby`. */
  readonly hostId: string | undefined;
  /** What a studio's back end can do with the cluster's rooms. */
  readonly rooms: ServerRooms;
  /** What `/metrics` serves. A program may add its own series. */
  readonly registry: Registry;
  readonly log: Logger;
  /** Turns unready, moves or saves its rooms within the drain timeout, and frees everything. */
  close(): Promise<{ readonly unsavedRooms: number }>;
}

interface Given {
  readonly settings: Settings;
  readonly hooks: Hooks;
  readonly log: Logger;
  /** Registers a step of closing. The last registered runs first. */
  onClose(step: () => unknown): void;
}

/** What both roles are built on. */
type Base = Awaited<ReturnType<typeof openBase>>;

/** What another command puts in place of the server's games and pages, and adds to it. */
export interface Extension {
  readonly games: Map<string, BuiltGame>;
  readonly webApp: string;
  /** Called before the server listens. */
  attach(parts: Pick<Base, 'app' | 'builds'> & { host: Host }): void;
}

/** Resolves once the server takes players. If it rejects, nothing is left open. */
export const startServer = (options: ServerOptions = {}): Promise<Server> => assemble(options);

export async function assemble(options: ServerOptions, extension?: Extension): Promise<Server> {
  const { hooks = {}, log: givenLog, ...given } = options;
  const settings = checkSettings(given);
  const log = givenLog ?? (await createLog(settings.logLevel));
  const steps: (() => unknown)[] = [];
  let unsavedRooms = 0;
  let closing: ReturnType<Server['close']> | undefined;
  const close = () => (closing ??= runBackwards(steps, log).then(() => ({ unsavedRooms })));

  try {
    const base = await openBase({ settings, hooks, log, onClose: (step) => steps.push(step) }, extension?.games);
    const { app, registry } = base;
    const host = settings.role === 'lobby' ? undefined : await addHost(base);
    const lobby = settings.role === 'host' ? undefined : await addLobby(base, host?.id, extension?.webApp);
    if (host) extension?.attach({ ...base, host });

    let started = false;
    app.get('/healthz', () => ({ status: 'alive' }));
    app.get('/readyz', (_, reply) => {
      const ready = started && !closing && (host?.ready ?? true);
      return reply.code(ready ? 200 : 503).send({ status: ready ? 'ready' : 'unready' });
    });
    serveMetrics(app, registry);

    const addresses = await listen(app, settings);
    // Before any room opens, which might take the gateway's port.
    if (base.gateways) await startGateways(base.gateways, settings, addresses);
    if (host) {
      // Before HTTP closes: the hosts that take its rooms, and their players, still call it.
      base.onClose(async () => (unsavedRooms = await host.shutdown()));
      await host.start(addresses.networkUrl);
    }
    started = true;
    const { url, networkUrl } = addresses;
    if (settings.urlFile) await writeFile(settings.urlFile, `${url}\n`);
    const games = [...base.games.keys()];
    const where = [...new Set([url, networkUrl])].map((origin) => origin + settings.basePath).join(' and ');
    log.info({ url, networkUrl, role: settings.role, host: host?.id, games }, `Roomkeep is ready at ${where}`);
    return { ...addresses, hostId: host?.id, rooms: serverRooms(lobby), registry, log, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function openBase(given: Given, givenGames?: Map<string, BuiltGame>) {
  const { settings, log, onClose } = given;
  const { dataDir, redis: redisUrl, basePath, trustProxy } = settings;
  const registry = registryWithProcessMetrics();

  const directory = await openDirectory({ dataDir, redisUrl, log });
  onClose(() => directory.close());
  const builds = new BuildStore(join(dataDir, 'builds'));
  const games = givenGames ?? (await builds.addAll(settings.games));
  const failedBuilds = await checkGames(games.values(), builds, log);
  // Only hosts are told how long replays are kept. A lobby just marks its own builds as served.
  onClose(await pruneBuilds(builds, directory, settings.role === 'lobby' ? Infinity : settings.keepDays, log));

  const pool = new HostPool({ clock, connect: remoteHost, directory, log, registry });
  onClose(() => pool.stop());
  await pool.start();

  const quotas = new Quotas(settings.rateLimit, () => pool.capacity());
  onClose(() => quotas.stop());
  const gateways = hasGateway(settings)
    ? new Gateways({ limitAddresses: settings.rateLimit, registry, log })
    : undefined;
  onClose(() => gateways?.stop());
  const app = await createApp({ basePath, trustProxy, quotas, registry, log });
  onClose(() => stopListening(app));
  return {
    ...given,
    clock,
    randomBytes,
    registry,
    directory,
    pool,
    builds,
    games,
    failedBuilds,
    quotas,
    gateways,
    app,
  };
}

async function addHost(base: Base): Promise<Host> {
  const { settings, hooks, log, registry, pool, app, onClose } = base;
  const { udpPorts, udpBind: bind = settings.bind, maxRooms, matchesPerThread, publicHost, keepMegabytes } = settings;
  await checkUdpBind(settings);
  const hostsCores = () => pool.coresUsedOn(MACHINE_ID);
  let hostId: string | undefined = undefined;
  const hostCount = () => pool.openHosts().length;
  const manager = new GameInstanceManager({
    udpPorts,
    bind,
    maxRooms,
    matchesPerThread,
    hostsCores,
    hostCount,
    failoverShare: () => failoverShare(pool.openHosts(), hostId),
    registry,
    log,
  });
  onClose(() => manager.close());
  await manager.warm();
  if (!hasNativeCipher) {
    log.warn('libsodium did not load, so packets are encrypted more slowly. On Linux it needs glibc 2.33 or later');
  }
  const ports = udpPorts.last - udpPorts.first + 1;
  if (ports < maxRooms) log.warn(`Each room needs a UDP port, so this host can run ${ports} rooms, not ${maxRooms}`);

  const host = new Host({
    ...base,
    manager,
    storedBuild: (current, build) => base.builds.earlier(current, build),
    publicHost,
    udpAddress: isOneAddress(bind) ? bind : undefined,
    gateways: publicHost ? base.gateways : undefined,
    seatTimeoutMs: settings.seatTimeout * 1000,
    rejoinTimeoutMs: settings.rejoinTimeout * 1000,
    emptyTimeoutMs: settings.emptyTimeout * 1000,
    drainTimeoutMs: settings.drainTimeout * 1000,
    retention: {
      maxAgeMs: settings.keepDays * 86_400_000,
      ...(keepMegabytes !== undefined && { maxReplayBytes: keepMegabytes * 2 ** 20 }),
    },
    filterChat: chatFilter(hooks),
    ...receivers(settings, hooks),
  });
  hostId = host.id;
  if (settings.redis) await app.register(internalRoutes, { host });
  return host;
}

async function addLobby(base: Base, localHostId: string | undefined, webApp?: string): Promise<LobbyManager> {
  const { settings, log, gateways, app, onClose } = base;
  const { basePath, rateLimit } = settings;
  const lobby = await startLobby({ ...base, localHostId, hooks: await lobbyHooks(settings, base.hooks, log) });
  onClose(lobby.stop);
  const adminToken = await keepAdminToken(base.directory, settings.adminToken);
  onClose(adminToken.stop);

  const sources = new RequestSources();
  if (rateLimit) sources.warnOfSharedAddress(app, settings.trustProxy, log);
  addDiscovery(app, base.pool, sources);
  webApp ??= join(packageFolder(), 'dist/apps/web');
  await app.register(lobbyRoutes, { lobby, gateways, webApp, basePath, rateLimit, isAdminToken: adminToken.matches });
  return lobby;
}

async function runBackwards(steps: (() => unknown)[], log: Logger): Promise<void> {
  for (const step of steps.toReversed()) {
    try {
      await step();
    } catch (err) {
      log.error({ err }, 'A step of closing failed');
    }
  }
}

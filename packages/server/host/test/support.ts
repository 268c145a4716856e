import { randomBytes, randomUUID } from 'node:crypto';
import websocket from '@fastify/websocket';
import fastify from 'fastify';
import { pino } from 'pino';
import { Registry } from 'prom-client';
import type { TestContext } from 'vitest';
import { holderOf, OPERATOR } from '#core/seats';
import { buildGame } from '#server/builds';
import {
  HostPool,
  openDirectory,
  remoteHost,
  systemClock as clock,
  type Directory,
  type HostService,
  type RoomRecord,
  type RoomSettings,
} from '#server/cluster';
import { Host, internalRoutes, type HostOptions } from '#server/host';
import { GameInstanceManager } from '#server/runtime';
import { tempFolder } from '../../../../test/support/cluster.js';
import { someUdpPorts } from '../../../../test/support/ports.js';
import { fromRoot } from '../../../../test/support/server.js';

export const tally = await buildGame(fromRoot('test/games/tally'));

/** A real host with real threads, and `remote`: the same host as another node calls it. */
export async function startHost(
  test: TestContext,
  given: Partial<HostOptions> & { dataDir?: string; redisUrl?: string; maxRooms?: number } = {},
) {
  const { dataDir = tempFolder(test), redisUrl, maxRooms = 10 } = given;
  const logged: string[] = [];
  const log = pino({}, { write: (line) => logged.push(line) });
  const registry = new Registry();
  const directory = await openDirectory({ dataDir, redisUrl, log });
  const manager = new GameInstanceManager({
    udpPorts: someUdpPorts(100),
    bind: '127.0.0.1',
    maxRooms,
    registry,
    log,
  });
  const pool = new HostPool({ clock, connect: remoteHost, directory, log, registry });
  const timeouts = { seatTimeoutMs: 60_000, rejoinTimeoutMs: 60_000, emptyTimeoutMs: 60_000, drainTimeoutMs: 10_000 };
  const games = new Map([[tally.id, tally]]);
  const host = new Host({ clock, randomBytes, directory, manager, games, pool, log, registry, ...timeouts, ...given });
  const app = fastify({ forceCloseConnections: true });
  await app.register(websocket).register(internalRoutes, { host });
  await pool.start();
  await host.start(await app.listen({ host: '127.0.0.1', port: 0 }));

  let stopped: Promise<unknown> | undefined;
  const stop = () =>
    (stopped ??= host.shutdown().then(async (unsaved) => {
      pool.stop();
      await Promise.all([app.close(), manager.close(), directory.close()]);
      return unsaved;
    }));
  test.onTestFinished(async () => void (await stop()));

  async function metric(name: string, label?: string) {
    const { values } = await registry.getSingleMetric(`roomkeep_${name}`)!.get();
    return values.find(({ labels }) => Object.values(labels)[0] === label)?.value;
  }
  const lease = pool.hosts().find(({ id }) => id === host.id)!;
  return { host, remote: remoteHost(lease), lease, directory, manager, pool, dataDir, logged, metric, stop };
}

export function createRequest(settings: Partial<RoomSettings> = {}) {
  const defaults = {
    game: 'tally',
    name: 'Room',
    private: false,
    options: {},
    holdStart: false,
    allowSpectators: true,
  };
  return {
    id: randomUUID(),
    code: randomUUID(),
    epoch: 1,
    creatorKeyHash: 'key',
    settings: { ...defaults, ...settings },
  };
}

/** Its tokens stand for their own hashes. */
export async function openRoom(host: HostService, settings?: Partial<RoomSettings>) {
  const { id: roomId } = await host.create(createRequest(settings));
  async function join(joiner = {}) {
    const token = randomUUID();
    const party = [{ name: 'Ann', tokenHash: token, ...joiner }];
    const { room, tickets } = await host.command({ roomId, command: { type: 'join', party } });
    return { ...holderOf(room, token), room, token, ticket: tickets[0] };
  }
  return { roomId, join };
}

export const rejoin = (host: HostService, roomId: string, by: string) =>
  host.command({ roomId, command: { type: 'rejoin', by } });

export const close = async (host: HostService, { roomId }: { roomId: string }) =>
  (await host.command({ roomId, command: { type: 'close', by: OPERATOR } })).room;

export const readReplay = (directory: Directory, { id, end }: RoomRecord) =>
  directory.store.readReplay(id, 0, end.replayBytes);

/** The code of the refusal. */
export const refusal = (answer: Promise<unknown>) =>
  answer.then(
    () => 'accepted',
    (error) => error.code ?? error.name,
  );

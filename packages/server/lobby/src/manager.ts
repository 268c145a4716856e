import type { Logger } from 'pino';
import { Counter, Gauge, type Registry } from 'prom-client';
import type { BuildStore, BuiltGame } from '#server/builds';
import { LEASE_RENEWAL_MS, repeat, type Clock, type Directory, type HostPool, type RandomBytes } from '#server/cluster';
import { Catalog } from './catalog.js';
import { RoomCreationLock } from './creation-lock.js';
import { HookRunner, type LobbyHooks } from './hooks.js';
import { Listing } from './listing.js';
import { LiveList } from './live-list.js';
import { Locator } from './locator.js';
import { Matchmaker } from './matchmaker.js';
import { Entries } from './queues/entries.js';
import { QueuePasses } from './queues/passes.js';
import { Queues } from './queues/queues.js';
import type { Quotas } from './quotas.js';
import { RoomIndex } from './room-index.js';
import { Seating } from './seating.js';

interface LobbyManagerOptions {
  readonly clock: Clock;
  readonly randomBytes: RandomBytes;
  readonly directory: Directory;
  readonly pool: HostPool;
  readonly games: ReadonlyMap<string, BuiltGame>;
  readonly builds: BuildStore;
  readonly hooks: LobbyHooks;
  readonly quotas: Quotas;
  readonly registry: Registry;
  readonly log: Logger;
  /** The host in this process, if there is one. */
  readonly localHostId?: string;
}

/** The parts of one lobby, which find each other here. It owns no room, so any lobby can answer for any. */
export interface LobbyManager extends LobbyManagerOptions {
  readonly catalog: Catalog;
  readonly hookRunner: HookRunner;
  readonly index: RoomIndex;
  readonly locator: Locator;
  readonly listing: Listing;
  readonly liveList: LiveList;
  readonly seating: Seating;
  readonly creationLock: RoomCreationLock;
  readonly matchmaker: Matchmaker;
  readonly entries: Entries;
  readonly passes: QueuePasses;
  readonly queues: Queues;
  stop(): void;
}

export async function startLobby(options: LobbyManagerOptions): Promise<LobbyManager> {
  const { clock, directory, pool, log } = options;
  const registers = [options.registry];
  const droppedWatchers = new Counter({
    name: 'roomkeep_lobby_watchers_dropped_total',
    help: 'Clients that stopped reading the live list',
    registers,
  });
  const watchers: Gauge = new Gauge({
    name: 'roomkeep_lobby_watchers',
    help: 'Clients that follow the live list',
    registers,
    collect: () => watchers.set(liveList.watchers),
  });
  const index = new RoomIndex(directory, clock, log);
  await index.start();
  const listing = new Listing(index, pool, directory);
  const liveList = new LiveList(listing, () => droppedWatchers.inc());
  const stopPinging = repeat(clock, LEASE_RENEWAL_MS, () => pool.pingSilentHosts());

  const lobby = { ...options } as LobbyManager;
  Object.assign(lobby, {
    catalog: new Catalog(options.games, options.builds, pool),
    hookRunner: new HookRunner(options.hooks, clock),
    index,
    locator: new Locator(directory, pool, index),
    listing,
    liveList,
    seating: new Seating(lobby),
    creationLock: new RoomCreationLock(lobby),
    matchmaker: new Matchmaker(lobby),
    entries: new Entries(directory),
    passes: new QueuePasses(lobby),
    queues: new Queues(lobby),
    stop() {
      stopPinging();
      index.stop();
      lobby.passes.stop();
      liveList.stop();
    },
  } satisfies Omit<LobbyManager, keyof LobbyManagerOptions>);

  pool.onChange(() => liveList.changed());
  pool.onChange(() => pool.pingSilentHosts());
  index.onChange = (record) => {
    liveList.changed();
    if (record) lobby.queues.noteRoom(record);
  };
  return lobby;
}

import { Counter, Gauge } from 'prom-client';
import { LEASE_RENEWAL_MS, repeat } from '#server/cluster';
import { Arrivals } from './arrivals.js';
import { Catalog } from './catalog.js';
import type { LobbyContext, LobbyManagerOptions } from './context.js';
import { HookRunner } from './hooks.js';
import { KeyedRooms } from './keyed-rooms.js';
import { Listing } from './listing.js';
import { LiveList } from './live-list.js';
import { Locator } from './locator.js';
import { Matchmaker } from './matchmaker.js';
import { Operator } from './operator.js';
import { Entries } from './queues/entries.js';
import { QueuePasses } from './queues/passes.js';
import { Queues } from './queues/queues.js';
import { Replays } from './replays.js';
import { RoomIndex } from './room-index.js';
import { Seating } from './seating.js';
import { StudioRooms } from './studio-rooms.js';

/** What players and operators can do, apart from how HTTP says it. It owns no room, so any lobby can answer for any. */
export interface LobbyManager extends LobbyContext {
  readonly listing: Listing;
  readonly liveList: LiveList;
  readonly seating: Seating;
  readonly matchmaker: Matchmaker;
  readonly queues: Queues;
  readonly studioRooms: StudioRooms;
  readonly replays: Replays;
  readonly operator: Operator;
  stop(): void;
}

export async function startLobby(options: LobbyManagerOptions): Promise<LobbyManager> {
  const { clock, directory, pool, log } = options;
  const index = new RoomIndex(directory, clock, log);
  const parts = {
    ...options,
    index,
    catalog: new Catalog(options.games, options.builds, pool),
    locator: new Locator(directory, pool, index),
    hookRunner: new HookRunner(options.hooks, clock),
  };
  const context: LobbyContext = { ...parts, arrivals: new Arrivals(parts) };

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
  await index.start();
  const listing = new Listing(index, pool, directory);
  const liveList = new LiveList(listing, () => droppedWatchers.inc());
  pool.onChange(() => liveList.changed());
  pool.onChange(() => pool.pingSilentHosts());
  const stopPinging = repeat(clock, LEASE_RENEWAL_MS, () => pool.pingSilentHosts());

  const seating = new Seating(context);
  const keyedRooms = new KeyedRooms(context, seating);
  const matchmaker = new Matchmaker(context, listing, seating, keyedRooms);
  const entries = new Entries(directory);
  const passes = new QueuePasses(context, entries, seating, matchmaker);
  const queues = new Queues(context, entries, passes, seating);
  index.onChange = (record) => {
    liveList.changed();
    if (record) queues.noteRoom(record);
  };
  return {
    ...context,
    listing,
    liveList,
    seating,
    matchmaker,
    queues,
    studioRooms: new StudioRooms(context, seating, keyedRooms),
    replays: new Replays(context),
    operator: new Operator(context, listing),
    stop() {
      stopPinging();
      index.stop();
      passes.stop();
      liveList.stop();
    },
  };
}

import { CostTable } from './costs.js';
import { CROWDED_THREAD_LOAD, MAX_SHARED_THREAD_LOAD, MAX_SHARED_TICK_MS, WATCHDOG_ROUND_MS } from './limits.js';
import { LoadMeter } from './load.js';
import { ThreadedMatch } from './match.js';
import { Metrics } from './metrics.js';
import { Ports } from './ports.js';
import type { Thread } from './thread.js';
import { ThreadPool } from './thread-pool.js';
import { type HostLoad, type ManagerOptions, type MatchIdentity, NoCapacityError } from './types.js';

const matchesIn = ({ matches }: Thread): ThreadedMatch[] => [...matches.values()].filter(({ over }) => !over);

/** Gives each match a thread and a UDP port, watches it, and takes both back. */
export class GameInstanceManager {
  private readonly maxRooms: number;
  private readonly ports: Ports;
  private readonly pool: ThreadPool;
  private readonly metrics: Metrics;
  private readonly meter: LoadMeter;
  private readonly costs = new CostTable();
  private readonly matches = new Set<ThreadedMatch>();
  private readonly watchdog = setInterval(() => this.watch(), WATCHDOG_ROUND_MS).unref();
  private watchedMs = performance.now();
  private lastSlot = 0;
  private closing: Promise<void> | undefined;

  constructor(options: ManagerOptions) {
    this.maxRooms = options.maxRooms;
    this.meter = new LoadMeter(options.hostsCores);
    this.ports = new Ports(options);
    this.pool = new ThreadPool(options.matchesPerThread ?? 1, options.log, options.failoverShare);
    this.metrics = new Metrics(options.registry, this.matches, this.pool.threads, this.ports, options.hostCount);
  }

  /** Resolves once the spare threads are ready, and no other is starting. */
  warm(): Promise<void> {
    return this.pool.warm();
  }

  /**
   * Does all that can be done before a match's state is known, so that the pause of one that moves here is short.
   * The match has its rules loaded and its port bound, and counts as a room until it is killed.
   * Rejects with `NoCapacityError` or `MatchStartError`.
   */
  async reserve(identity: MatchIdentity): Promise<ThreadedMatch> {
    if (this.closing) throw new NoCapacityError('rooms');
    const { id, game, newRoom } = identity;
    const cost = this.costs.expected(game, newRoom?.options);
    // A host with no room takes any: no other host would have more to give.
    const { shortage } = this.load(this.matches.size > 0 ? cost : 0);
    // A match that has players already is better run late than lost.
    if (shortage && (newRoom || shortage !== 'cpu')) throw new NoCapacityError(shortage);

    if ((1000 * cost) / game.layout.tickRate > MAX_SHARED_TICK_MS) this.pool.isolate(id);
    if (!newRoom) this.pool.noteRestore();
    const fits = (thread: Thread): boolean => this.costOf(thread) + cost < MAX_SHARED_THREAD_LOAD;
    const match = new ThreadedMatch(identity, ++this.lastSlot, this.pool.threadFor(id, game.build, fits));
    this.costs.track(match);
    this.matches.add(match);
    void match.closed.then(() => {
      this.matches.delete(match);
      this.metrics.retire(match);
      this.ports.release(match.udpPort);
    });
    this.pool.tidy();

    await match.load().catch(match.killAndThrow);
    await this.bind(match).catch(match.killAndThrow);
    return match;
  }

  /** As it would be with one more room, if `addedCores` is that room's cost. */
  load(addedCores = 0): HostLoad {
    const rooms = [...this.matches].filter(({ over }) => !over).length;
    const { maxRooms, ports, pool, costs } = this;
    return this.meter.read(rooms, maxRooms, ports.count, pool.starting.length, costs.total + addedCores);
  }

  /** Kills every match and stops every thread. */
  close(): Promise<void> {
    for (const match of this.matches) match.kill();
    return (this.closing ??= this.pool.close().finally(() => clearInterval(this.watchdog)));
  }

  /** A match keeps its port for a moment after its end, to say goodbye. That is worth waiting for. */
  private async bind(match: ThreadedMatch): Promise<void> {
    for (;;) {
      const leaving = [...this.matches].filter(({ over, udpPort }) => over && udpPort !== 0);
      const port = await this.ports.take((address, port) => match.bind(address, port));
      if (port !== undefined) {
        match.udpPort = port;
        return;
      }
      if (leaving.length === 0) throw new NoCapacityError('ports');
      await Promise.race([match, ...leaving].map(({ closed }) => closed));
      match.throwIfOver();
    }
  }

  private watch(): void {
    const nowMs = performance.now();
    const elapsedMs = nowMs - this.watchedMs;
    this.watchedMs = nowMs;
    const startedThreads = this.pool.takeStartedThreads();
    this.meter.sample(elapsedMs, this.pool.watch(), startedThreads);
    this.costs.sample();
    if (this.pool.isAuto) for (const thread of this.pool.threads) this.relieve(thread);
  }

  /** Moves matches out of a shared thread: all if it leaks, and otherwise those that have turned out expensive. */
  private relieve(thread: Thread): void {
    const matches = matchesIn(thread);
    if (thread.leaks) thread.reusable = false;
    let leaving = matches.filter((match) => thread.leaks || this.costs.latestTickMs(match) > MAX_SHARED_TICK_MS);
    if (leaving.length === 0 && this.costOf(thread) > CROWDED_THREAD_LOAD) {
      leaving = matches.toSorted((a, b) => this.costs.of(b) - this.costs.of(a)).slice(0, 1);
    }
    for (const match of leaving) {
      this.pool.isolate(match.id);
      if (matches.length > 1) match.outgrewThread();
    }
  }

  private costOf(thread: Thread): number {
    return matchesIn(thread).reduce((sum, match) => sum + this.costs.of(match), 0);
  }
}

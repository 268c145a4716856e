import { WATCHDOG_ROUND_MS } from './limits.js';
import { LoadMeter } from './load.js';
import { Match } from './match.js';
import { Metrics } from './metrics.js';
import { Ports } from './ports.js';
import { ThreadPool } from './thread-pool.js';
import type { HostLoad, ManagerOptions, MatchIdentity, MatchListener, MatchSetup } from './types.js';
import { NoCapacityError, type Reservation, type RunningMatch } from './types.js';

/** Gives each match a thread and a UDP port, watches it, and takes both back. */
export class GameInstanceManager {
  readonly #maxRooms: number;
  readonly #ports: Ports;
  readonly #pool: ThreadPool;
  readonly #metrics: Metrics;
  readonly #meter: LoadMeter;
  readonly #matches = new Set<Match>();
  readonly #watchdog = setInterval(() => this.#watch(), WATCHDOG_ROUND_MS).unref();
  #watchedMs = performance.now();
  #lastSlot = 0;
  #closing: Promise<void> | undefined;

  constructor(options: ManagerOptions) {
    this.#maxRooms = options.maxRooms;
    this.#meter = new LoadMeter(options.hostsCores);
    this.#ports = new Ports(options);
    this.#pool = new ThreadPool(options.matchesPerThread ?? 1, options.log);
    this.#metrics = new Metrics(options.registry, this.#matches, this.#pool.threads, this.#ports);
  }

  /** Resolves once a thread is ready for the first match. */
  warm(): Promise<void> {
    return this.#pool.warm();
  }

  /** Resolves once the match accepts players. Rejects with `NoCapacityError`, `MatchStartError` or the signal's reason. */
  async start(spec: MatchIdentity & MatchSetup, listener: MatchListener, signal?: AbortSignal): Promise<RunningMatch> {
    const reservation = await this.#reserve(spec, spec.restore === undefined, signal);
    return reservation.start(spec, listener, signal);
  }

  /** Does all that can be done before a match that is moving here has stopped, so that its pause is short. */
  reserve(identity: MatchIdentity, signal?: AbortSignal): Promise<Reservation> {
    return this.#reserve(identity, false, signal);
  }

  load(): HostLoad {
    const rooms = [...this.#matches].filter(({ over }) => !over).length;
    return this.#meter.read(rooms, this.#maxRooms, this.#ports.count, this.#pool.starting);
  }

  /** Kills every match and stops every thread. */
  close(): Promise<void> {
    for (const match of this.#matches) match.kill();
    return (this.#closing ??= this.#pool.close().finally(() => clearInterval(this.#watchdog)));
  }

  async #reserve(identity: MatchIdentity, isNew: boolean, signal: AbortSignal | undefined): Promise<Reservation> {
    signal?.throwIfAborted();
    if (this.#closing) throw new NoCapacityError('rooms');
    const { shortage } = this.load();
    // A match that has players already is better run late than lost.
    if (shortage && (isNew || shortage !== 'cpu')) throw new NoCapacityError(shortage);

    const match = new Match(identity, ++this.#lastSlot, this.#pool.threadFor(identity.game.build));
    this.#matches.add(match);
    void match.closed.then(() => {
      this.#matches.delete(match);
      this.#metrics.retire(match);
      this.#ports.release(match.udpPort);
    });
    this.#pool.tidy();

    await orKill(match, signal, async () => {
      await match.load();
      await this.#bind(match);
    });
    return {
      udpPort: match.udpPort,
      cancel: () => match.kill(),
      async start(setup, listener, signal) {
        await orKill(match, signal, () => match.start(setup, listener));
        return match;
      },
    };
  }

  /** A match keeps its port for a moment after its end, to say goodbye. That is worth waiting for. */
  async #bind(match: Match): Promise<void> {
    for (;;) {
      const leaving = [...this.#matches].filter(({ over, udpPort }) => over && udpPort !== 0);
      const port = await this.#ports.take((address, port) => match.bind(address, port));
      if (port !== undefined) {
        match.udpPort = port;
        return;
      }
      if (leaving.length === 0) throw new NoCapacityError('ports');
      await Promise.race([match, ...leaving].map(({ closed }) => closed));
      match.throwIfOver();
    }
  }

  #watch(): void {
    const nowMs = performance.now();
    const elapsedMs = nowMs - this.#watchedMs;
    this.#watchedMs = nowMs;
    const startedThreads = this.#pool.takeStartedThreads();
    this.#meter.sample(elapsedMs, this.#pool.watch(elapsedMs), startedThreads);
  }
}

/** Kills the match if the step fails or is aborted. */
async function orKill(match: Match, signal: AbortSignal | undefined, step: () => Promise<void>): Promise<void> {
  const abort = (): void => match.kill(signal?.reason);
  signal?.addEventListener('abort', abort);
  try {
    signal?.throwIfAborted();
    await step();
  } catch (error) {
    match.kill(error);
    throw error;
  } finally {
    signal?.removeEventListener('abort', abort);
  }
}

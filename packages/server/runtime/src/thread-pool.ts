import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { Piscina } from 'piscina';
import { packageFolder } from '#server/builds';
import * as limits from './limits.js';
import { returnFreeMemory, tuneProcess } from './process-tuning.js';
import { RelayPump } from './relay.js';
import { Thread, type ThreadContext } from './thread.js';

/** Decides which thread a match goes to, and which threads are started, kept warm and stopped. */
export class ThreadPool {
  readonly threads = new Set<Thread>();
  readonly isAuto: boolean;
  private readonly matchesPerThread: number;
  /** With `auto`: the rooms, by id, that share no thread. */
  private readonly isolated = new LRUCache<string, true>({ max: limits.MAX_ISOLATED_ROOMS });
  private readonly context: ThreadContext;
  private lastSerial = 0;
  private round = 0;
  /** The rounds in which the latest spare threads were taken. */
  private takenInRounds: number[] = [];
  /** Soon after threads have started or ended, which leaves much memory free. */
  private returnMemoryInRound = 0;
  private restoredInRounds: number[] = [];
  /** The failover's share, in threads, in each of the last `SPARE_ROUNDS`. */
  private readonly recentShares = new Array<number>(limits.SPARE_ROUNDS).fill(0);
  private startedThreads = false;
  private closing = false;
  private readonly waiting: (() => void)[] = [];

  constructor(
    sharing: number | 'auto',
    log: Logger,
    private readonly failoverShare = () => 0,
  ) {
    const { matches, sizedFor } = sharing === 'auto' ? limits.AUTO_SHARING : { matches: sharing, sizedFor: sharing };
    this.isAuto = sharing === 'auto';
    this.matchesPerThread = matches;
    tuneProcess();
    const piscina = new Piscina({
      filename: join(packageFolder(), 'dist', 'launch.cjs'),
      // Each thread is one endless task, so this class alone decides how many there are.
      minThreads: 0,
      maxThreads: Number.MAX_SAFE_INTEGER,
      atomics: 'disabled',
      recordTiming: false,
      // The process's own flags, such as a loader's, would be paid for again in every thread.
      execArgv: [],
      resourceLimits: {
        maxOldGenerationSizeMb: limits.HEAP_MB.base + limits.HEAP_MB.perMatch * sizedFor,
        maxYoungGenerationSizeMb: Math.min(limits.YOUNG_HEAP_MB.perMatch * sizedFor, limits.YOUNG_HEAP_MB.most),
      },
    });
    piscina.on('error', (error: unknown) => this.loseTask(error));
    this.context = {
      piscina,
      pump: new RelayPump(),
      sizedFor,
      isAuto: this.isAuto,
      isolate: (roomId) => this.isolate(roomId),
      changed: () => {
        if (this.returnMemoryInRound <= this.round) this.returnMemoryInRound = this.round + limits.SPARE_ROUNDS;
        this.tidy();
      },
      failed: ({ error }) => log.error({ error }, 'A thread failed, and no running match was to blame'),
    };
  }

  /** Threads that have yet to start. */
  get starting(): Thread[] {
    return this.inState('queued', 'booting');
  }

  /** Whether any thread was starting since the last call. */
  takeStartedThreads(): boolean {
    const started = this.startedThreads;
    this.startedThreads = this.starting.length > 0;
    return started;
  }

  noteRestore(): void {
    this.restoredInRounds.push(this.round);
  }

  /** With `auto`, the room's next thread is its own, and no match joins it in the present one. */
  isolate(roomId: string): void {
    if (this.isAuto) this.isolated.set(roomId, true);
  }

  /**
   * A thread that has run this build is best: its code is compiled already. The fullest is filled first.
   * `fits` says whether a thread's matches leave the time for this one.
   */
  threadFor(roomId: string, build: string, fits: (thread: Thread) => boolean): Thread {
    const canShare = (thread: Thread): boolean =>
      thread.build === build &&
      thread.matches.size < this.matchesPerThread &&
      ![{ id: roomId }, ...thread.matches.values()].some(({ id }) => this.isolated.has(id)) &&
      fits(thread);
    const open = this.where(
      (thread) => thread.alive && thread.reusable && (thread.matches.size === 0 || canShare(thread)),
    );
    const [used] = open.filter((thread) => thread.build === build).sort((a, b) => b.matches.size - a.matches.size);
    if (used) return used;
    this.takenInRounds = [this.round, ...this.takenInRounds].slice(
      0,
      limits.MAX_SPARE_THREADS * limits.TAKEN_PER_SPARE,
    );
    return open.find((thread) => thread.build === undefined) ?? this.add();
  }

  /** Resolves once no thread is still starting. */
  async warm(): Promise<void> {
    this.restock();
    this.tidy();
    await this.until(() => this.starting.length === 0);
  }

  /** One round of the watchdog. Returns how long all threads together were awake since the last. */
  watch(): number {
    this.round++;
    this.recentShares[this.round % limits.SPARE_ROUNDS] = Math.ceil(this.failoverShare() / this.matchesPerThread);
    let busyMs = 0;
    for (const thread of this.threads) busyMs += thread.watch();
    // Starting spares would take the cores from matches that still wait for a thread, as many do after a failover.
    this.restoredInRounds = this.restoredInRounds.filter((round) => this.round - round < limits.RESTORE_BURST.rounds);
    const isQuiet = this.restoredInRounds.length < limits.RESTORE_BURST.restores;
    // Those on standby wait out even one restore, and every thread that a drain has readied for a move still to come.
    const readied = this.where(({ matches }) => [...matches.values()].some(({ over, live }) => !over && !live));
    const addStandby = this.restoredInRounds.length + readied.length === 0;
    if (isQuiet && this.starting.every(({ build }) => build === undefined)) this.restock(addStandby);
    this.tidy();
    if (this.round === this.returnMemoryInRound || this.round % limits.RETURN_MEMORY_ROUNDS === 0) returnFreeMemory();
    return busyMs;
  }

  /** Stops the threads that are of no more use, and starts those whose turn has come. */
  tidy(): void {
    for (const thread of this.threads) {
      if (thread.state === 'exited') this.threads.delete(thread);
      else if (this.closing || isUseless(thread)) this.retire(thread);
    }
    // Starting a thread takes a core for a tenth of a second, and the running matches need theirs.
    const vacancies = availableParallelism() - this.inState('booting').length;
    for (const thread of this.inState('queued').slice(0, vacancies)) thread.boot();
    this.startedThreads ||= this.starting.length > 0;
    for (const wake of this.waiting.splice(0)) wake();
  }

  async close(): Promise<void> {
    this.closing = true;
    this.tidy();
    await this.until(() => this.threads.size === 0);
    await this.context.piscina.destroy();
  }

  /** Keeps more fresh threads the more were taken lately, and always one. Those on standby are added one at a time. */
  private restock(addStandby = false): void {
    const taken = this.takenInRounds.filter((round) => this.round - round < limits.SPARE_ROUNDS).length;
    const wanted = this.closing ? 0 : Math.max(Math.ceil(taken / limits.TAKEN_PER_SPARE), 1);
    const fresh = this.where(({ alive, build }) => alive && build === undefined);
    // A host's rooms leave the share as its lease lapses, which is just before they come here.
    const standby = this.closing ? 0 : Math.min(Math.max(...this.recentShares), limits.MAX_STANDBY_THREADS);
    for (const thread of fresh.slice(Math.max(wanted, standby))) this.retire(thread);
    for (let count = fresh.length; count < wanted; count++) this.add();
    if (addStandby && fresh.length < standby && this.starting.length === 0) this.add();
  }

  /**
   * Ending a worker while it loads a native library aborts the whole process, and piscina does not say which worker a
   * booting thread will get. So such a thread waits for a later look, unless every worker that was to come has died.
   */
  private retire(thread: Thread): void {
    if (thread.state !== 'booting' || !this.isLoading()) thread.stop();
  }

  /**
   * A worker died before it had a task. With a task too many, piscina would start workers in an endless loop, so one is
   * withdrawn: the newest, which no worker can have yet.
   */
  private loseTask(error: unknown): void {
    const newest = this.where(({ state }) => state === 'booting').at(-1);
    newest?.crash(error);
    newest?.stop();
  }

  /** Whether any worker has yet to say which thread it is. */
  private isLoading(): boolean {
    const known = new Set(Array.from(this.threads, ({ worker }) => worker));
    return this.context.piscina.threads.some((worker) => !known.has(worker));
  }

  private add(): Thread {
    const thread = new Thread(++this.lastSerial, this.context);
    this.threads.add(thread);
    return thread;
  }

  private inState(...wanted: Thread['state'][]): Thread[] {
    return this.where(({ alive, state }) => alive && wanted.includes(state));
  }

  private where(test: (thread: Thread) => boolean): Thread[] {
    return [...this.threads].filter(test);
  }

  private async until(done: () => boolean): Promise<void> {
    while (!done()) await new Promise<void>((wake) => this.waiting.push(wake));
  }
}

function isUseless({ failed, build, state, matches, reusable, idleRounds }: Thread): boolean {
  if (failed) return true;
  if (build === undefined) return false;
  if (state === 'queued') return [...matches.values()].every(({ over }) => over);
  return matches.size === 0 && (!reusable || idleRounds >= limits.SPARE_ROUNDS);
}

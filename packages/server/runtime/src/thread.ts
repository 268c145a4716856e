import { MessageChannel, receiveMessageOnPort, type Worker } from 'node:worker_threads';
import type { Piscina } from 'piscina';
import { copyInStack, whereRulesRun } from '#server/builds';
import { headStart, offerCodeCache } from './head-start.js';
import * as limits from './limits.js';
import type { ThreadedMatch } from './match.js';
import { describeThrown, stagger, type ThreadMessage, type ThreadTask, type WorkerMessage } from './protocol.js';
import { Relay, type RelayPump } from './relay.js';
import { Signals } from './signals.js';
import { NoCapacityError } from './types.js';

export interface ThreadFailure {
  readonly reason: 'crashed' | 'hung';
  readonly error: string;
}

export interface ThreadContext {
  readonly piscina: Piscina;
  readonly pump: RelayPump;
  /** How many matches its rings and its limits are for. */
  readonly sizedFor: number;
  /** Matches share threads for as long as they are cheap. */
  readonly isAuto: boolean;
  /** Keeps the room out of shared threads. */
  isolate(roomId: string): void;
  /** The thread has become ready, lost a match, failed or exited. */
  changed(): void;
  /** It died with no match to blame. */
  failed(failure: ThreadFailure): void;
}

/** The main thread's handle on one worker. Commands may be posted before it has started: they wait in its port. */
export class Thread {
  state: 'queued' | 'booting' | 'ready' | 'stopping' | 'exited' = 'queued';
  /** The one build that it runs, once it has been given a match. */
  build: string | undefined;
  /** Known once it is ready. */
  worker: Worker | undefined;
  /** Whether another match may be put in it. */
  reusable = true;
  /** It has died or hung. The pool stops it as soon as that is safe. */
  failed = false;
  idleRounds = 0;
  readonly matches = new Map<number, ThreadedMatch>();
  readonly relay: Relay;
  private readonly signals = new Signals();
  private readonly channel = new MessageChannel();
  private abort: AbortController | undefined;
  private matchesRun = 0;
  private heartbeat = 0;
  private silentRounds = 0;
  /** The system and the lines that it was last seen stuck in. */
  private stuckIn = '';

  constructor(
    private readonly serial: number,
    private readonly context: ThreadContext,
  ) {
    this.relay = new Relay(context.sizedFor, this.signals, context.pump, () => this.post(null));
    this.channel.port1.on('message', (report: ThreadMessage) => this.onMessage(report));
  }

  get alive(): boolean {
    return !this.failed && this.state !== 'stopping' && this.state !== 'exited';
  }

  get leaks(): boolean {
    return this.signals.memoryShare > limits.LEAKING_MEMORY_SHARE;
  }

  boot(): void {
    const { sizedFor, isAuto } = this.context;
    const task: ThreadTask = {
      port: this.channel.port2,
      signals: this.signals.buffer,
      inbound: this.relay.inbound.buffer,
      outbound: this.relay.outbound.buffer,
      phase: stagger(this.serial),
      maxBufferBytes: (limits.BUFFERS_MB.base + limits.BUFFERS_MB.perMatch * sizedFor) * 2 ** 20,
      countsCpuTime: isAuto,
      ...headStart(),
    };
    this.state = 'booting';
    this.run(task).catch((thrown: unknown) => this.crash(thrown));
  }

  /** If the system refuses a thread, piscina throws at once, and an abort would then reject a promise that nobody has. */
  private async run(task: ThreadTask): Promise<void> {
    const abort = new AbortController();
    const running = this.context.piscina.run(task, { transferList: [task.port], signal: abort.signal });
    this.abort = abort;
    await running;
  }

  crash(thrown: unknown): void {
    this.fail({ reason: 'crashed', error: describeThrown(thrown) });
  }

  add(match: ThreadedMatch, build: string): void {
    this.matches.set(match.slot, match);
    this.build = build;
    this.idleRounds = 0;
    if (++this.matchesRun >= limits.MAX_MATCHES_IN_A_THREADS_LIFE) this.reusable = false;
  }

  post(message: WorkerMessage): void {
    this.channel.port1.postMessage(message);
    this.signals.notePosted();
  }

  /** One round of the watchdog. Returns how long the thread was awake since the last. */
  watch(): number {
    if (this.state !== 'booting' && this.state !== 'ready') return 0;
    const { heartbeat } = this.signals;
    this.silentRounds = heartbeat === this.heartbeat ? this.silentRounds + 1 : 0;
    this.heartbeat = heartbeat;
    const timeoutRounds = heartbeat === 0 ? limits.BOOT_ROUNDS : limits.HANG_ROUNDS;
    if (this.silentRounds === 0) this.stuckIn = '';
    if (this.worker && this.silentRounds === limits.HANG_TRACE_ROUNDS) {
      void whereRulesRun(this.worker.threadId).then((where) => (this.stuckIn = where));
    }
    if (this.silentRounds >= timeoutRounds) {
      const seconds = (timeoutRounds * limits.WATCHDOG_ROUND_MS) / 1000;
      this.fail({ reason: 'hung', error: `The match's thread did not answer for ${seconds} s${this.stuckIn}` });
    }

    if (this.matches.size === 0) this.idleRounds++;
    return this.signals.takeBusyMs();
  }

  /** Ends the thread, whatever it is doing. Its matches are released once it has exited, and its ports with it. */
  stop(): void {
    if (this.state === 'stopping' || this.state === 'exited') return;
    this.state = 'stopping';
    this.abort?.abort();
    this.channel.port1.close();
    const exited = (): void => {
      this.state = 'exited';
      for (const match of this.matches.values()) match.release();
      this.matches.clear();
      this.context.changed();
    };
    // A worker that has already exited has an id of -1, and no event left to wait for.
    if (this.worker && this.worker.threadId !== -1) this.worker.once('exit', exited);
    else queueMicrotask(exited);
  }

  private onMessage(report: ThreadMessage): void {
    if (report?.type === 'ready') return this.becomeReady(report.threadId, report.codeCache);
    if (!this.alive) return;
    if (report === null) return this.relay.flush();
    const match = this.matches.get(report.slot);
    if (report.type === 'ended' && report.end.reason === 'crashed') this.reusable = false;
    if (report.type !== 'closed') return match?.onMessage(report);
    this.reusable &&= report.tidy;
    this.matches.delete(report.slot);
    match?.release();
    this.context.changed();
  }

  private becomeReady(threadId: number, codeCache: Uint8Array | undefined): void {
    if (codeCache) offerCodeCache(codeCache);
    if (this.state !== 'booting') return;
    this.state = 'ready';
    this.worker = this.context.piscina.threads.find((worker) => worker.threadId === threadId);
    this.context.changed();
  }

  private fail(failure: ThreadFailure): void {
    if (!this.alive) return;
    this.reusable = false;
    // Saves and ends that the thread sent before it failed still count.
    for (let next; (next = receiveMessageOnPort(this.channel.port1));) this.onMessage(next.message as ThreadMessage);

    const matches = [...this.matches.values()];
    // The match that finds the heap full need not be the one that filled it. Apart, only that one will fail again.
    const splits = this.context.isAuto && matches.length > 1 && /out of memory/i.test(failure.error);
    if (splits) for (const { id } of matches) this.context.isolate(id);
    const suspect = splits ? 0 : this.signals.runningSlot || copyInStack(failure.error);
    const guilty = suspect === 0 && matches.length === 1 ? matches[0] : this.matches.get(suspect);
    const started = this.state !== 'booting';
    if (!started || !guilty || guilty.over) this.context.failed(failure);
    this.failed = true;
    this.context.changed();
    for (const match of matches) {
      if (started) match.evict(match === guilty ? failure : undefined);
      else match.kill(new NoCapacityError('threads'));
    }
  }
}

import type { WebSocket } from 'ws';
import type { BuiltGame } from '#server/builds';
import type { Admission, ChatRequest, DropReason, Save, SentCommand } from '#core/room';
import type { Lineup } from '#core/seats';
import { SharedCounters } from './shared-counters.js';
import { MAX_BLOCKING_SLEEP_MS } from './limits.js';
import type { MatchMessage, WorkerCommand } from './protocol.js';
import { canOpenBareSocket, closeBareSocket, openBareSocket } from './bare-socket.js';
import { SocketLevels } from './signals.js';
import type { ThreadFailure, MatchHandle, Thread } from './thread.js';
import { TransportTable } from './transports.js';
import type {
  MatchIdentity,
  MatchListener,
  MatchOutcome,
  MatchSetup,
  MatchStats,
  MatchTransports,
  RunningMatch,
} from './types.js';
import { MatchStartError } from './types.js';

const GOING_AWAY = 1001;

interface Request {
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/** The main thread's handle on one match, from its reservation until its port is free. */
export class ThreadedMatch implements RunningMatch, MatchHandle {
  readonly id: string;
  readonly game: BuiltGame;
  readonly slot: number;
  readonly sharedCounters = new SharedCounters();
  private readonly transportTable = new TransportTable();
  readonly closed: Promise<void>;
  udpPort = 0;
  private stage: 'reserved' | 'running' | 'suspended' | 'over' = 'reserved';
  private whyOver: unknown;
  private listener: MatchListener | undefined;
  private resolveClosed!: () => void;
  private lastRequest = 0;
  private lastLine = Promise.resolve();
  private hasOutgrownThread = false;
  private descriptor: number | undefined;
  private readonly thread: Thread;
  private readonly requests = new Map<number, Request>();
  private readonly sockets = new Map<number, WebSocket>();
  private readonly droppedFrames = new Map<DropReason, number>();

  constructor({ id, game }: MatchIdentity, slot: number, thread: Thread) {
    this.id = id;
    this.game = game;
    this.slot = slot;
    this.thread = thread;
    this.closed = new Promise((resolve) => (this.resolveClosed = resolve));
    thread.add(this, game.build);
  }

  get over(): boolean {
    return this.stage === 'over';
  }

  get live(): boolean {
    return this.stage === 'running' || this.stage === 'suspended';
  }

  throwIfOver(): void {
    if (this.over) throw this.whyOver;
  }

  async load(): Promise<void> {
    const { build, code, bot } = this.game;
    await this.ask({ type: 'load', rules: { build, code }, bot, sharedCounters: this.sharedCounters.buffer });
  }

  /** Resolves to the code of the system's error, if there was one. */
  async bind(address: string, port: number): Promise<string | undefined> {
    // Only a socket of Node's can wake a thread that sleeps in the event loop. Lockstep sends too often ever to do that.
    const { sendRate, lockstep } = this.game.layout;
    const sleepsInEventLoop = !lockstep && 1000 / sendRate > MAX_BLOCKING_SLEEP_MS;
    if (sleepsInEventLoop || !canOpenBareSocket(address)) return this.ask({ type: 'bind', address, port });
    this.throwIfOver();
    const opened = openBareSocket(address, port);
    if (typeof opened === 'string') return opened;
    this.descriptor = opened;
    this.tell({ type: 'useSocket', descriptor: opened });
    return undefined;
  }

  async start(setup: MatchSetup, listener: MatchListener): Promise<void> {
    const { sendRate, tickRate } = this.game.layout;
    await this.ask({ type: 'start', setup, sendMs: 1000 / sendRate, tickMs: 1000 / tickRate }, () => {
      this.stage = 'running';
      this.listener = listener;
    });
  }

  admit(admission: Admission): void {
    this.tell({ type: 'admit', admission });
  }

  follow(lineup: Lineup): void {
    this.tell({ type: 'follow', lineup });
  }

  send(command: SentCommand): Promise<boolean> {
    return this.ask({ type: 'send', command });
  }

  markDelivered(report: number): void {
    this.tell({ type: 'markDelivered', report });
  }

  async suspend(): Promise<Save> {
    if (this.stage === 'suspended') throw new Error('The match is already suspended');
    return this.ask({ type: 'suspend' }, () => {
      this.stage = 'suspended';
      this.listener = undefined;
    });
  }

  redirect(): void {
    if (this.stage !== 'suspended') return;
    this.tell({ type: 'redirect' });
    this.finish(new Error('The match has moved'));
  }

  /** Whatever still waits for the match is rejected with `reason`. */
  kill(reason: unknown = new Error('The match was stopped')): void {
    this.thread.post({ slot: this.slot, command: { type: 'kill' } });
    this.finish(reason);
  }

  attach(socket: WebSocket): void {
    if (this.over || socket.readyState !== socket.OPEN) {
      socket.on('error', () => socket.terminate()).close(GOING_AWAY);
      return;
    }
    const levels = new SocketLevels();
    const socketId = this.thread.relay.attach(socket, levels, this.game.layout.sendRate, (reason) => {
      this.droppedFrames.set(reason, (this.droppedFrames.get(reason) ?? 0) + 1);
    });
    this.sockets.set(socketId, socket);
    this.tell({ type: 'attach', socketId, levels: levels.buffer });
    socket.once('close', () => {
      if (!this.sockets.delete(socketId)) return;
      this.thread.relay.detach(socketId);
      this.thread.post({ slot: this.slot, command: { type: 'detach', socketId } });
    });
  }

  stats(): MatchStats {
    const stats = { ...this.sharedCounters.read(), relaySockets: this.sockets.size };
    for (const [reason, count] of this.droppedFrames) stats.dropped[reason] += count;
    return stats;
  }

  transports(): MatchTransports {
    return { byToken: this.transportTable.byToken(), fallbacks: this.transportTable.fallbacks };
  }

  onMessage(report: MatchMessage): void {
    switch (report.type) {
      case 'answer':
        this.requests.get(report.request)?.resolve(report.value);
        this.requests.delete(report.request);
        return;
      case 'peer':
        return this.transportTable.note(report);
      case 'command':
        return this.listener?.command(report.command);
      case 'chat':
        return this.screen(report.line);
      case 'warning':
        return this.listener?.warn?.(this.game.mapStack(report.message));
      case 'save':
        return this.listener?.save(report.save);
      case 'increment':
        return this.listener?.increment(report.increment);
      case 'ended':
        return this.conclude(report.end, report.save);
    }
  }

  /** Tells its listener once. */
  outgrewThread(): void {
    if (this.hasOutgrownThread || !this.listener) return;
    this.hasOutgrownThread = true;
    this.listener.outgrewThread?.();
  }

  evict(failure: ThreadFailure | undefined): void {
    if (failure) return this.conclude({ ...failure, tick: this.stats().tick }, undefined);
    this.finish(new Error('Another match took down the thread that this one shared'))?.interrupted();
  }

  release(): void {
    this.finish(new Error('The match has closed'));
    this.thread.relay.flush();
    for (const [socketId, socket] of this.sockets) {
      this.thread.relay.detach(socketId);
      socket.close(GOING_AWAY);
    }
    this.sockets.clear();
    if (this.descriptor !== undefined) closeBareSocket(this.descriptor);
    this.descriptor = undefined;
    this.resolveClosed();
  }

  /** Lines are screened side by side, and sent in the order in which they were said. */
  private screen(line: ChatRequest): void {
    const screened = this.listener?.screenChat?.(line);
    this.lastLine = this.lastLine.then(async () =>
      this.tell({ type: 'say', line: { ...line, text: (await screened) ?? '' } }),
    );
  }

  private conclude(end: MatchOutcome, lastSave: Save | undefined): void {
    const outcome = 'error' in end ? { ...end, error: this.game.mapStack(end.error) } : end;
    const why =
      this.stage === 'reserved' && 'error' in outcome
        ? new MatchStartError(`${this.game.id} could not start: ${outcome.error}`)
        : new Error(`The match has ended: ${outcome.reason}`);
    const stored = Promise.resolve(this.finish(why)?.ended(outcome, lastSave) ?? true);
    void stored.then((isStored) => isStored && this.thread.post({ slot: this.slot, command: { type: 'endStored' } }));
  }

  /** Returns the listener on the first call only, so that it is told once. */
  private finish(why: unknown): MatchListener | undefined {
    if (this.over) return undefined;
    const listener = this.listener;
    this.stage = 'over';
    this.whyOver = why;
    this.listener = undefined;
    for (const request of this.requests.values()) request.reject(why);
    this.requests.clear();
    return listener;
  }

  private tell(command: WorkerCommand): void {
    if (!this.over) this.thread.post({ slot: this.slot, command });
  }

  /** `answered` runs before the thread's next message is handled. */
  private ask<Answer>(command: WorkerCommand, answered?: () => void): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.throwIfOver();
      const request = ++this.lastRequest;
      const settle = (answer: unknown): void => {
        answered?.();
        resolve(answer as Answer);
      };
      this.requests.set(request, { resolve: settle, reject });
      this.thread.post({ slot: this.slot, command, request });
    });
  }
}

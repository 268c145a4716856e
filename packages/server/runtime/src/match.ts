import type { WebSocket } from 'ws';
import type { Transport } from '#core/api';
import type { BuiltGame } from '#server/builds';
import type { ChatRequest, Save } from '#core/room';
import { canOpenBareSocket, closeBareSocket, openBareSocket } from './bare-socket.js';
import { MAX_BLOCKING_SLEEP_MS } from './limits.js';
import type { MatchMessage, PeerChange, WorkerCommand } from './protocol.js';
import { type MatchStats, SharedCounters } from './shared-counters.js';
import { SocketLevels } from './signals.js';
import type { Thread, ThreadFailure } from './thread.js';
import {
  type MatchIdentity,
  type MatchListener,
  type MatchOutcome,
  type MatchSetup,
  MatchStartError,
} from './types.js';

const GOING_AWAY = 1001;

interface Request {
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/**
 * The main thread's handle on one match, from its reservation until its port is free. Every method is harmless once the
 * match is over, except that those with an answer reject.
 */
export class ThreadedMatch {
  /** The room's id. */
  readonly id: string;
  readonly game: BuiltGame;
  /** Those of a restored match are known only at its start. */
  options: MatchSetup['options'] | undefined;
  udpPort = 0;
  readonly sharedCounters = new SharedCounters();
  private resolveClosed!: () => void;
  /** Resolves once the port is free again. */
  readonly closed = new Promise<void>((resolve) => (this.resolveClosed = resolve));
  private stage: 'reserved' | 'running' | 'suspended' | 'over' = 'reserved';
  private whyOver: unknown;
  private listener: MatchListener | undefined;
  private lastRequest = 0;
  private lastLine = Promise.resolve();
  private hasOutgrownThread = false;
  private descriptor: number | undefined;
  private readonly requests = new Map<number, Request>();
  private readonly sockets = new Map<number, WebSocket>();
  private readonly connections = new Map<number, { tokenHash: string; transport: Transport }>();

  constructor(
    { id, game, newRoom }: MatchIdentity,
    readonly slot: number,
    private readonly thread: Thread,
  ) {
    this.id = id;
    this.game = game;
    this.options = newRoom?.options;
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

  /** Resolves once the match accepts players. Rejects with `MatchStartError`. */
  async start(setup: MatchSetup, listener: MatchListener): Promise<void> {
    const { sendRate, tickRate } = this.game.layout;
    this.options = setup.options;
    await this.ask({ type: 'start', setup, sendMs: 1000 / sendRate, tickMs: 1000 / tickRate }, () => {
      this.stage = 'running';
      this.listener = listener;
    }).catch(this.killAndThrow);
  }

  tell(command: WorkerCommand): void {
    if (!this.over) this.thread.post({ slot: this.slot, command });
  }

  /** `answered` runs before the thread's next message is handled. */
  ask<Answer>(command: WorkerCommand, answered?: () => void): Promise<Answer> {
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

  /** Stops for good between two ticks; follow it with `redirect` or `kill`. Rejects if the match ends first. */
  async suspend(): Promise<Save> {
    if (this.stage === 'suspended') throw new Error('The match is already suspended');
    return this.ask({ type: 'suspend' }, () => {
      this.stage = 'suspended';
      this.listener = undefined;
    });
  }

  /** Tells the clients of a suspended match to rejoin now, then closes. */
  redirect(): void {
    if (this.stage !== 'suspended') return;
    this.tell({ type: 'redirect' });
    this.finish(new Error('The match has moved'));
  }

  /** Closes without telling clients or the listener. Whatever still waits for the match is rejected with `reason`. */
  kill(reason: unknown = new Error('The match was stopped')): void {
    this.thread.post({ slot: this.slot, command: { type: 'kill' } });
    this.finish(reason);
  }

  readonly killAndThrow = (error: unknown): never => {
    this.kill(error);
    throw error;
  };

  /** Relays the socket's binary frames as datagrams. The socket is closed when the match is. */
  attach(socket: WebSocket): void {
    if (this.over || socket.readyState !== socket.OPEN) {
      socket.on('error', () => socket.terminate()).close(GOING_AWAY);
      return;
    }
    const levels = new SocketLevels();
    const socketId = this.thread.relay.attach(socket, levels, this.game.layout.sendRate, this.sharedCounters);
    this.sockets.set(socketId, socket);
    this.tell({ type: 'attach', socketId, levels: levels.buffer });
    socket.once('close', () => {
      if (!this.sockets.delete(socketId)) return;
      this.thread.relay.detach(socketId);
      this.thread.post({ slot: this.slot, command: { type: 'detach', socketId } });
    });
  }

  /** Reads shared memory, so it answers for a hung match too. */
  stats(): MatchStats & { readonly relaySockets: number } {
    return { ...this.sharedCounters.read(), relaySockets: this.sockets.size };
  }

  /** Of those who are connected, by their token's hash. Of two connections with one token, the newer counts. */
  transports(): Map<string, Transport> {
    return new Map(Array.from(this.connections.values(), ({ tokenHash, transport }) => [tokenHash, transport]));
  }

  onMessage(report: MatchMessage): void {
    switch (report.type) {
      case 'answer':
        this.requests.get(report.request)?.resolve(report.value);
        this.requests.delete(report.request);
        return;
      case 'peer':
        return this.notePeer(report);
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

  /** The thread is lost. Without a failure, this match was not the cause. */
  evict(failure: ThreadFailure | undefined): void {
    if (failure) return this.conclude({ ...failure, tick: this.stats().tick }, undefined);
    this.finish(new Error('Another match took down the thread that this one shared'))?.interrupted();
  }

  /** Its thread has done with the port. */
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

  /**
   * A room sees a gateway as one more UDP address. But only a data channel takes a connection from the relay to such an
   * address: a native client starts on UDP, and never returns to it.
   */
  private notePeer({ connectionId, tokenHash, way }: PeerChange): void {
    if (!way) return void this.connections.delete(connectionId);
    const before = this.connections.get(connectionId)?.transport;
    if (way === 'relay' && before && before !== 'ws') this.sharedCounters.countFallback();
    const transport = way === 'relay' ? 'ws' : before && before !== 'udp' ? 'webrtc' : 'udp';
    this.connections.set(connectionId, { tokenHash, transport });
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
}

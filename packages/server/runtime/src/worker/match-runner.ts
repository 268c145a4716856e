import { loadRoomBot, loadRules } from '#server/builds';
import { GameInstance, SaveSchedule, type MatchEnd, type Network, type Peer } from '#core/room';
import type { Bot } from '#core/session';
import { type Game, prepareGame, type RulesFault } from '#core/sim';
import { cipher } from '#core/sodium';
import { MAX_PREPARE_MS } from '../limits.js';
import { SharedCounters } from '../shared-counters.js';
import { describeThrown, type MatchMessage, stagger, type WorkerCommand } from '../protocol.js';
import type { Signals } from '../signals.js';
import type { MatchSetup } from '../types.js';
import { BatchedPort } from './batched-port.js';
import { DgramPort } from './dgram-port.js';
import { RELAY_ADDRESS, type RelayEnd } from './relay-end.js';
import type { PortListener, UdpPort } from './udp-port.js';

/** What a match needs of the thread that runs it. */
export interface WorkerContext {
  nowMs(): number;
  /** Without it, a match's cost is timed by `nowMs`. */
  readonly cpuMs: (() => number) | undefined;
  readonly phase: number;
  readonly signals: Signals;
  readonly relay: RelayEnd;
  readonly randomUint32: () => number;
  report(slot: number, report: MatchMessage): void;
  /** Called before datagrams that were read from the port are handled. */
  onDatagram(): void;
}

/** Joins one `GameInstance` to its port, the relay, the clock and the main thread. A throw in here ends it alone. */
export class MatchRunner implements Network, PortListener {
  udp: UdpPort | undefined;
  private sharedCounters!: SharedCounters;
  private game!: Game;
  private bot: Bot | undefined;
  private build = '';
  private tickMs = 0;
  /** Set while the game's `prepare` is under way. */
  private prepareByMs: number | undefined;
  private instance: GameInstance | undefined;
  /** `stopped`: it has ended or been suspended, and only says its goodbyes. */
  private stage: 'loading' | 'running' | 'stopped' | 'killed' = 'loading';
  private saves!: SaveSchedule;
  private unreportedEnd: MatchEnd | undefined;

  constructor(
    readonly slot: number,
    private readonly thread: WorkerContext,
  ) {}

  get finished(): boolean {
    return this.stage === 'killed' || this.instance?.done === true;
  }

  /** It then needs the event loop to turn. */
  get isPreparing(): boolean {
    return this.prepareByMs !== undefined;
  }

  get dueMs(): number {
    return this.finished ? -Infinity : (this.instance?.nextWakeMs ?? Infinity);
  }

  handle(command: WorkerCommand, request: number | undefined): void {
    if (this.stage === 'killed') return;
    this.thread.signals.enter(this.slot);
    try {
      if (command.type === 'suspend') this.suspend(request);
      else if (command.type === 'load') this.load(command, request);
      else this.answer(request, this.execute(command));
    } catch (error) {
      this.crash(error);
    }
    this.leave();
  }

  private load(command: Extract<WorkerCommand, { type: 'load' }>, request: number | undefined): void {
    this.sharedCounters = new SharedCounters(command.sharedCounters);
    this.build = command.rules.build;
    this.game = loadRules(command.rules, this.slot).game;
    this.bot = command.bot && loadRoomBot<Bot>(command.bot, this.slot);
    if (!this.game.rules.prepare) return this.answer(request, undefined);
    this.prepareByMs = this.thread.nowMs() + MAX_PREPARE_MS;
    prepareGame(this.game)
      .finally(() => (this.prepareByMs = undefined))
      .then(
        () => this.answer(request, undefined),
        ({ message, cause }: RulesFault) => this.crash(cause instanceof Error ? `${message}\n${cause.stack}` : message),
      );
  }

  /** Returns the command's answer, if it has one. */
  private execute(command: WorkerCommand): string | boolean | void {
    switch (command.type) {
      case 'bind':
        return this.bind(command.address, command.port);
      case 'useSocket':
        this.udp = new BatchedPort(command.descriptor, this);
        return;
      case 'start':
        return this.start(command.setup, command.sendMs, command.tickMs);
      case 'admit':
        return this.instance?.presence.admit(command.admission);
      case 'follow':
        return this.instance?.follow(command.lineup, this.thread.nowMs());
      case 'send':
        return this.instance?.match.backEnd.accept(command.command);
      case 'markDelivered':
        return this.instance?.match.backEnd.markDelivered(command.report);
      case 'say':
        return this.instance?.presence.say(command.line);
      case 'redirect':
        return this.instance?.redirect();
      case 'endStored':
        return this.instance?.endStored();
      case 'attach':
        return this.thread.relay.attach(command.socketId, command.levels, this);
      case 'detach':
        return this.thread.relay.detach(command.socketId);
      case 'kill':
        return this.kill();
    }
  }

  /** Returns the code of the system's error, if there was one. */
  private bind(address: string, port: number): string | undefined {
    const opened = DgramPort.open(address, port, this);
    if (typeof opened === 'string') return opened;
    this.udp = opened;
    return undefined;
  }

  private start(setup: MatchSetup, sendMs: number, tickMs: number): void {
    const nowMs = this.thread.nowMs();
    const sincePhaseMs = (nowMs + (1 - this.thread.phase) * sendMs) % sendMs;
    this.tickMs = tickMs;
    this.saves = new SaveSchedule(stagger(this.slot), setup.checkpointSpacing);
    this.instance = new GameInstance(
      {
        ...setup,
        game: this.game,
        bot: this.bot,
        build: this.build,
        cipher,
        randomUint32: this.thread.randomUint32,
        network: this,
        notify: (command) => this.thread.report(this.slot, { type: 'command', command }),
        screenChat: setup.screensChat ? (line) => this.thread.report(this.slot, { type: 'chat', line }) : undefined,
        warn: (what, cause) => {
          const message = cause === undefined ? what : `${what}: ${describeThrown(cause)}`;
          this.thread.report(this.slot, { type: 'warning', message });
        },
        ended: (end) => {
          this.unreportedEnd = end;
          this.stage = 'stopped';
        },
      },
      nowMs - sincePhaseMs,
    );
    this.sharedCounters.publish(this.instance.counters);
    this.stage = 'running';
  }

  /** A match that has ended gives no answer: the report of its end is the refusal. */
  private suspend(request: number | undefined): void {
    if (this.stage !== 'running') return;
    this.stage = 'stopped';
    this.answer(request, this.instance?.suspend());
  }

  onRead(): void {
    this.thread.onDatagram();
  }

  countUnsent(): void {
    this.sharedCounters.countUnsent();
  }

  receive(datagram: Uint8Array, from: Peer, nowMs: number): void {
    this.thread.signals.enter(this.slot);
    try {
      this.instance?.receive(datagram, from, nowMs);
    } catch (error) {
      this.crash(error);
    }
    this.leave();
  }

  peerClosed(peer: Peer): void {
    this.instance?.peerClosed(peer);
  }

  /** Runs the ticks and the save that are due. */
  advance(): void {
    const instance = this.instance;
    const nowMs = this.thread.nowMs();
    if (nowMs > (this.prepareByMs ?? Infinity)) this.crash(`prepare had not finished after ${MAX_PREPARE_MS} ms`);
    if (!instance) return;
    const lateMs = nowMs - instance.nextWakeMs;
    if (lateMs < 0 && this.saves.hasBegun) return;

    this.thread.signals.enter(this.slot);
    try {
      const ticksBefore = instance.counters.ticks;
      const cpuBeforeMs = this.thread.cpuMs?.() ?? 0;
      if (lateMs >= 0) instance.advance(nowMs);
      const { counters } = instance;
      const ticks = counters.ticks - ticksBefore;
      const busyMs = this.thread.nowMs() - nowMs;
      const workMs = this.thread.cpuMs ? this.thread.cpuMs() - cpuBeforeMs : busyMs;
      if (ticks > 0) this.sharedCounters.observe(ticks, busyMs, workMs, lateMs, this.tickMs);
      this.sharedCounters.publish(counters);
      if (this.stage === 'running') this.save(instance, nowMs, workMs);
    } catch (error) {
      this.crash(error);
    }
    this.leave();
  }

  private save(instance: GameInstance, nowMs: number, workMs: number): void {
    // A restored match may tick before its first checkpoint, and an increment would then lead on from nothing.
    const { hasBegun } = this.saves;
    const due = this.saves.take(nowMs, workMs);
    const increment = due && hasBegun && instance.match.increment();
    if (increment) this.thread.report(this.slot, { type: 'increment', increment });
    if (due === 'checkpoint') this.thread.report(this.slot, { type: 'save', save: instance.match.save() });
  }

  send(datagram: Uint8Array, to: Peer): void {
    if (to.address !== RELAY_ADDRESS) this.udp?.send(datagram, to);
    else if (!this.thread.relay.send(datagram, to)) this.sharedCounters.countUnsent();
  }

  peerChanged(connectionId: number, tokenHash: string, peer: Peer | undefined): void {
    const way = peer && (peer.address === RELAY_ADDRESS ? 'relay' : 'udp');
    this.thread.report(this.slot, { type: 'peer', connectionId, tokenHash, way });
  }

  backlogBytes(to: Peer): number {
    return to.address === RELAY_ADDRESS ? this.thread.relay.backlogBytes(to) : 0;
  }

  close(): void {
    this.kill();
    this.udp?.close();
    this.thread.relay.detachAll(this);
  }

  /** An end is reported from here, since the instance cannot be saved in the middle of the call that ended it. */
  private leave(): void {
    this.udp?.flush();
    const end = this.unreportedEnd;
    if (end) {
      this.unreportedEnd = undefined;
      try {
        this.thread.report(this.slot, { type: 'ended', end, save: this.instance?.match.save() });
      } catch (error) {
        this.crash(error);
      }
    }
    this.thread.signals.enter(0);
  }

  private crash(thrown: unknown): void {
    const error = describeThrown(thrown);
    const end = { reason: 'crashed', tick: this.instance?.counters.tick ?? 0, error } as const;
    this.thread.report(this.slot, { type: 'ended', end, save: undefined });
    this.kill();
  }

  private kill(): void {
    this.stage = 'killed';
    this.instance?.match.simulation.dispose();
    this.instance = this.unreportedEnd = undefined;
  }

  private answer(request: number | undefined, value: unknown): void {
    if (request !== undefined) this.thread.report(this.slot, { type: 'answer', request, value });
  }
}

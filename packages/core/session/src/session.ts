import { LockstepClient } from '#core/lockstep';
import { layoutOf, ValueError } from '#core/sim';
import type { Game, Layout, MatchResult, Player, Schema } from '#core/sim';
import { Meter, SnapshotClient } from '#core/snapshot';
import type { ClientSync, SyncContext, SyncListener } from '#core/snapshot';
import { forkTickOf, MAX_CHAT_LENGTH } from '#core/wire';
import type { Cipher, Credentials, Phase, RoomControl, RosterEntry, Run } from '#core/wire';
import { ClientRoster } from './roster.js';
import { Emitter } from './emitter.js';
import { ClientConnection } from './connection.js';
import { encodeInput, prepareCommand } from './requests.js';
import { Scenery } from './scenery.js';
import { copyState } from './state.js';
import type {
  CloseReason,
  GameCommand,
  Input,
  Mutable,
  Playing,
  Scene,
  SessionEvents,
  SessionStats,
  State,
  Status,
} from './types.js';
import { ConnectionStats } from './stats.js';

export interface SessionOptions<S extends Schema> {
  readonly schema: S;
  readonly game: Game<S> | undefined;
  /** 0 for a spectator. */
  readonly player: number;
  readonly cipher: Cipher;
}

/** One seat at a match, across all its connections. A subclass supplies the clock and the way to the room. */
export abstract class Session<S extends Schema = Schema> implements Playing<S> {
  readonly player: Player;
  readonly stats: SessionStats;
  status: Status = 'reconnecting';
  build = '';
  closeReason: CloseReason | undefined;
  result: MatchResult | undefined;
  protected readonly events = new Emitter<SessionEvents<Schema>>();
  protected line: ClientConnection | undefined;
  private readonly vitals = new ConnectionStats((congested) => this.events.emit('congestion', congested));
  private readonly layout: Layout;
  private readonly cipher: Cipher;
  private readonly attendance: ClientRoster;
  private readonly context: Mutable<SyncContext>;
  private readonly sync: ClientSync;
  private readonly inputCodes: Int32Array;
  private readonly scenery = new Scenery<S>();
  private runs: readonly Run[] | undefined;
  private welcomed = false;
  private newestTick = 0;
  /** How far this client had followed `runs` when it left them. */
  private tickAtOpen = 0;

  constructor({ schema, game, player, cipher }: SessionOptions<S>) {
    const layout = (this.layout = layoutOf(schema));
    this.player = player as Player;
    this.stats = this.vitals.stats;
    this.cipher = cipher;
    this.attendance = new ClientRoster(layout.maxPlayers, this.events);
    this.inputCodes = new Int32Array(layout.input.length);
    const { presence } = this.attendance;
    this.context = {
      layout,
      player,
      game,
      options: {},
      phase: 'waiting',
      presence,
      stats: this.vitals.stats,
      listener: this.syncListener(),
    };
    this.sync = layout.lockstep ? new LockstepClient(this.context) : new SnapshotClient(this.context);
  }

  protected abstract nowMs(): number;
  /** The bytes are valid only during the call. */
  protected abstract transmit(datagram: Uint8Array): void;
  /** Called after anything that may have changed `status` or brought `nextWakeMs` forward. */
  protected abstract changed(): void;

  get phase(): Phase {
    return this.context.phase;
  }

  on<E extends keyof SessionEvents<S>>(event: E, listener: (...args: SessionEvents<S>[E]) => void): () => void {
    return this.events.on(event, listener as () => void);
  }

  roster(): readonly RosterEntry[] {
    return this.attendance.entries;
  }

  state(): State {
    return copyState(this.sync.newest(), this.player, this.roster());
  }

  scene(): Scene<S> {
    const scene = this.scenery.show(this.sync.scene(this.nowMs()), this.context);
    this.flush();
    return scene;
  }

  setInput(input: Input<S>): void {
    encodeInput(this.layout, input, this.inputCodes);
    this.sync.setInput(this.inputCodes, this.nowMs());
    this.flush();
  }

  command(...[name, values]: GameCommand<S>): void {
    const [type, normalized] = prepareCommand(this.layout, name as string, values as Record<string, unknown>);
    if (this.player === 0) throw new ValueError('a spectator gives no commands');
    if (this.status !== 'closed') this.sync.command(type, normalized, this.nowMs());
    this.flush();
  }

  chat(text: string): void {
    if (text.length > MAX_CHAT_LENGTH) throw new ValueError(`a chat line has at most ${MAX_CHAT_LENGTH} characters`);
    if (this.status === 'connected') this.line?.tell({ type: 'chat', text });
    else this.events.emit('refused', 'That line was not sent: there is no connection.');
    this.flush();
  }

  meter(): ReadonlyMap<string, number> {
    return (this.context.meter ??= new Meter()).bits;
  }

  /** Predicts with another build of the rules. It must have the same schema. */
  useGame(game: Game<S>): void {
    if (layoutOf(game.schema).hash !== this.layout.hash) throw new ValueError('these rules have another schema');
    this.context.game = game;
  }

  protected get nextWakeMs(): number {
    if (!this.line) return Infinity;
    return this.line.channel ? this.sync.nextWakeMs : this.line.nextHelloMs;
  }

  /** Starts a connection, in place of any earlier one. */
  protected open(credentials: Credentials): void {
    const owner = { transmit: (datagram: Uint8Array) => this.send(datagram), openBody: this.sync.open.bind(this.sync) };
    this.line = new ClientConnection(credentials, this.cipher, this.layout, owner, this.nowMs());
    if (this.welcomed) this.tickAtOpen = this.newestTick;
    this.welcomed = false;
    this.setStatus('reconnecting');
  }

  protected receive(datagram: Uint8Array): void {
    const { line } = this;
    if (!line?.receive(datagram, this.nowMs())) return;
    this.vitals.heard(datagram, this.nowMs());
    this.sync.received?.();
    while (line.inbox.length > 0 && this.line === line) this.obey(line.inbox.shift()!, line);
    if (this.line && this.welcomed) this.setStatus('connected');
    if (line.channel) this.vitals.measure(line.channel);
    // Answering at once keeps a tab connected while its timers are slowed.
    this.advance();
  }

  protected advance(): void {
    const { line } = this;
    const nowMs = this.nowMs();
    if (!line?.channel) line?.greet(nowMs);
    else if (line.channel.overflowed) this.interrupt();
    else if (this.sync.advance(nowMs)) this.send(line.channel.write(nowMs));
    if (this.vitals.isSilent(nowMs)) this.setStatus('reconnecting');
    this.flush();
  }

  /** This connection is no more: only a new ticket leads back to the match. */
  protected interrupt(): void {
    this.line = undefined;
    this.setStatus('reconnecting');
  }

  /** Closes and keeps the seat. If this one packet is lost, the room finds out by the silence. */
  disconnect(): void {
    const { line } = this;
    line?.tell({ type: 'disconnect' });
    if (line?.channel) this.send(line.channel.write(this.nowMs()));
    this.close('disconnected');
    this.flush();
  }

  protected close(reason: CloseReason, result?: MatchResult): void {
    if (this.status === 'closed') return;
    this.line = undefined;
    this.closeReason = reason;
    this.result = result;
    this.setPhase('ended');
    this.setStatus('closed');
    this.events.emit('closed', reason);
  }

  /** Ends a piece of work: the subclass reacts to it, and then listeners hear of it. */
  protected flush(): void {
    this.changed();
    this.events.flush();
  }

  private obey(control: RoomControl, line: ClientConnection): void {
    switch (control.type) {
      case 'welcome':
        return this.acceptWelcome(control);
      case 'member':
        return this.attendance.put(control.member);
      case 'gone':
        return this.attendance.remove(control.id, control.reason);
      case 'countdown':
        return this.events.emit('countdown', control.leftMs);
      case 'phase':
        return this.setPhase(control.phase);
      case 'chat':
        return this.events.emit('chat', control.line);
      case 'refused':
        return this.events.emit('refused', control.message);
      case 'moved':
      case 'goodbye':
        // The room waits for this ack before it frees its port.
        this.send(line.channel!.write(this.nowMs()));
        return control.type === 'moved' ? this.interrupt() : this.close(control.reason, control.result);
    }
  }

  private acceptWelcome({ build, runs, phase, options, roster }: RoomControl & { type: 'welcome' }): void {
    if (!this.runs) this.context.options = options;
    else {
      const forkTick = forkTickOf(this.runs, runs);
      if (forkTick < this.tickAtOpen) this.events.emit('reset', (this.newestTick = forkTick));
      if (build !== this.build) this.events.emit('build', build);
    }
    this.runs = runs;
    this.build = build;
    this.welcomed = true;
    this.attendance.replace(roster);
    this.setPhase(phase);
  }

  private send(datagram: Uint8Array): void {
    this.vitals.stats.bytesOut += datagram.length;
    this.transmit(datagram);
  }

  private setStatus(status: Status): void {
    if (this.status === status || this.status === 'closed') return;
    this.status = status;
    this.events.emit('status', status);
  }

  private setPhase(phase: Phase): void {
    if (this.context.phase === phase) return;
    this.context.phase = phase;
    this.events.emit('phase', phase);
  }

  private syncListener(): SyncListener {
    const { events, layout } = this;
    return {
      snapshot: (tick) => events.emit('snapshot', (this.newestTick = tick)),
      spawn: (entity) => events.emit('spawn', entity),
      despawn: (entity, reason) => events.emit('despawn', entity, reason),
      event: (type, values) => events.emit('event', layout.events[type].name, values),
      drawn: (type, values) => events.emit('drawn', layout.events[type].name, values),
      fault: (error) => events.emit('fault', error),
    };
  }
}

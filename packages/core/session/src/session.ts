import { layoutOf, ValueError } from '#core/sim';
import type { Game, Layout, MatchResult, Player, Schema } from '#core/sim';
import { Meter } from '#core/snapshot';
import type { ClientSync, SyncContext, SyncListener } from '#core/snapshot';
import { forkTickOf, MAX_CHAT_LENGTH } from '#core/wire';
import type { Body, Channel, Cipher, Credentials, Phase, RoomControl, RosterEntry, Run } from '#core/wire';
import { ClientRoster } from './roster.js';
import { Emitter } from './emitter.js';
import { ClientConnection } from './connection.js';
import type { ConnectionOwner } from './connection.js';
import { encodeInput, prepareCommand } from './requests.js';
import { SceneCache } from './scene-cache.js';
import type { SyncClass } from './sync.js';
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
import { ConnectionStats, SILENCE_MS } from './stats.js';

export interface SessionOptions<S extends Schema> {
  readonly schema: S;
  readonly game: Game<S> | undefined;
  /** The build that `game` is of, if that is known. */
  readonly build?: string;
  /** 0 for a spectator. */
  readonly player: number;
  readonly cipher: Cipher;
  readonly Sync: SyncClass;
}

/** One seat at a match, across all its connections. A subclass supplies the clock and the transport. */
export abstract class Session<S extends Schema = Schema> implements Playing<S> {
  readonly player: Player;
  readonly stats: SessionStats;
  status: Status = 'reconnecting';
  build: string;
  closeReason: CloseReason | undefined;
  result: MatchResult | undefined;
  protected readonly events = new Emitter<SessionEvents<Schema>>();
  protected connection: ClientConnection | undefined;
  private readonly connectionStats = new ConnectionStats((congested) => this.events.emit('congestion', congested));
  private readonly layout: Layout;
  private readonly cipher: Cipher;
  private readonly members: ClientRoster;
  private readonly context: Mutable<SyncContext>;
  private readonly sync: ClientSync;
  private readonly inputCodes: Int32Array;
  private readonly sceneCache = new SceneCache<S>();
  /** Of the last connection that brought data. */
  private last: { readonly runs: readonly Run[]; readonly tag: number } | undefined;
  private hasOptions = false;
  private isCountingDown = false;
  private hadAllRows = false;
  private welcomed = false;
  private newestTick = 0;

  constructor({ schema, game, build = '', player, cipher, Sync }: SessionOptions<S>) {
    const layout = (this.layout = layoutOf(schema));
    this.player = player as Player;
    this.stats = this.connectionStats.stats;
    this.build = build;
    this.cipher = cipher;
    this.members = new ClientRoster(layout.maxPlayers, this.events);
    this.inputCodes = new Int32Array(layout.input.length);
    const { presence, roles, memberIds } = this.members;
    this.context = {
      layout,
      player,
      game,
      options: {},
      phase: 'waiting',
      presence,
      roles,
      memberIds,
      stats: this.connectionStats.stats,
      listener: this.syncListener(),
    };
    this.sync = new Sync(this.context);
  }

  protected abstract nowMs(): number;
  /** The bytes are valid only during the call. */
  protected abstract transmit(datagram: Uint8Array): void;
  /** Called after anything that may have changed `status` or brought `nextWakeMs` forward. */
  protected abstract changed(): void;

  get phase(): Phase {
    return this.context.phase;
  }

  get hasAllRows(): boolean {
    return this.sync.hasAllRows;
  }

  on<E extends keyof SessionEvents<S>>(event: E, listener: (...args: SessionEvents<S>[E]) => void): () => void {
    return this.events.on(event, listener as () => void);
  }

  roster(): readonly RosterEntry[] {
    return this.members.entries;
  }

  state(): State {
    return copyState(this.sync.newest(), this.player, this.roster());
  }

  scene(): Scene<S> {
    const scene = this.sceneCache.show(this.sync.scene(this.nowMs()), this.context);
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

  chat(text: string, { team }: { team?: boolean } = {}): void {
    if (text.length > MAX_CHAT_LENGTH) throw new ValueError(`a chat line has at most ${MAX_CHAT_LENGTH} characters`);
    if (this.status === 'connected') this.connection?.tell({ type: 'chat', text, team: team || undefined });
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

  /** For how long nothing has come from the room. */
  protected get silentMs(): number {
    return this.connectionStats.silentMs;
  }

  /** A long roster takes seconds over a thin link, and a new connection would begin it again. */
  protected get isWelcomeArriving(): boolean {
    return !this.welcomed && !!this.connection?.channel && this.silentMs <= SILENCE_MS;
  }

  protected get nextWakeMs(): number {
    if (!this.connection) return Infinity;
    return this.connection.channel ? this.sync.nextWakeMs : this.connection.nextHelloMs;
  }

  /** Starts a connection, in place of any earlier one. */
  protected open(credentials: Credentials): void {
    const owner: ConnectionOwner = {
      transmit: (datagram) => this.send(datagram),
      previousTag: (runs) => (this.sync.resumable && this.forkTickOf(runs) >= this.newestTick ? this.last!.tag : 0),
      openBody: (channel, runs, tag) => this.openBody(channel, runs, tag),
    };
    this.connection = new ClientConnection(credentials, this.cipher, this.layout, owner, this.nowMs());
    this.welcomed = false;
    this.setStatus('reconnecting');
  }

  protected receive(datagram: Uint8Array): void {
    const { connection } = this;
    if (!connection?.receive(datagram, this.nowMs())) return;
    this.connectionStats.noteReceived(datagram, this.nowMs());
    this.sync.received?.();
    while (connection.inbox.length > 0 && this.connection === connection)
      this.handle(connection.inbox.shift()!, connection);
    if (this.connection && this.welcomed) this.setStatus('connected');
    if (connection.channel) this.connectionStats.measure(connection.channel);
    // Answering at once keeps a tab connected while its timers are slowed.
    this.advance();
  }

  protected advance(): void {
    const { connection } = this;
    const nowMs = this.nowMs();
    if (!connection?.channel) connection?.greet(nowMs);
    else if (connection.channel.overflowed) this.interrupt();
    else if (this.sync.advance(nowMs)) this.send(connection.channel.write(nowMs));
    if (this.connectionStats.isSilent(nowMs)) this.setStatus('reconnecting');
    this.flush();
  }

  /** Drops this connection for good: only a new ticket leads back to the match. */
  protected interrupt(): void {
    this.connection = undefined;
    this.setStatus('reconnecting');
  }

  /** Closes and keeps the seat. If this one packet is lost, the room finds out by the silence. */
  disconnect(): void {
    const { connection } = this;
    connection?.tell({ type: 'disconnect' });
    if (connection?.channel) this.send(connection.channel.write(this.nowMs()));
    this.close('disconnected');
    this.flush();
  }

  protected close(reason: CloseReason, result?: MatchResult): void {
    if (this.status === 'closed') return;
    this.connection = undefined;
    this.sync.close?.();
    this.closeReason = reason;
    this.result = result;
    this.setPhase('ended');
    this.setStatus('closed');
    this.events.emit('closed', reason);
  }

  /** Ends a piece of work: the subclass reacts to it, and then listeners are called. */
  protected flush(): void {
    if (this.hadAllRows !== this.hasAllRows) this.events.emit('rows', (this.hadAllRows = this.hasAllRows));
    this.changed();
    this.events.flush();
  }

  private forkTickOf(runs: readonly Run[]): number {
    return this.last ? forkTickOf(this.last.runs, runs) : Infinity;
  }

  /** The runs come with the handshake, so `reset` is emitted before anything that the new run brings. */
  private openBody(channel: Channel, runs: readonly Run[], tag: number): Body {
    const forkTick = this.forkTickOf(runs);
    if (forkTick < Math.max(this.newestTick, this.sync.eventTick ?? 0)) this.events.emit('reset', forkTick);
    this.newestTick = Math.min(this.newestTick, forkTick);
    this.last = { runs, tag };
    return this.sync.open(channel, forkTick);
  }

  private handle(control: RoomControl, connection: ClientConnection): void {
    switch (control.type) {
      case 'welcome':
        return this.acceptWelcome(control);
      case 'member':
        return this.members.put(control.member, control.reason);
      case 'gone':
        return this.members.remove(control.id, control.reason);
      case 'countdown':
        return this.setCountdown(control.leftMs);
      case 'phase':
        return this.setPhase(control.phase);
      case 'chat':
        return this.events.emit('chat', control.line);
      case 'refused':
        return this.events.emit('refused', control.message);
      case 'moved':
      case 'goodbye':
        // The room waits for this ack before it frees its port.
        this.send(connection.channel!.write(this.nowMs()));
        return control.type === 'moved' ? this.interrupt() : this.close(control.reason, control.result);
    }
  }

  private setCountdown(leftMs: number | undefined): void {
    this.isCountingDown = leftMs !== undefined;
    this.events.emit('countdown', leftMs);
  }

  private acceptWelcome({ build, phase, options, roster }: RoomControl & { type: 'welcome' }): void {
    if (!this.hasOptions) this.context.options = options;
    if (this.build !== '' && build !== this.build) this.events.emit('build', build);
    // The countdown may have ended while there was no connection. If it has not, the room sends it again.
    if (this.isCountingDown) this.setCountdown(undefined);
    this.hasOptions = true;
    this.build = build;
    this.welcomed = true;
    this.members.replace(roster);
    this.setPhase(phase);
  }

  private send(datagram: Uint8Array): void {
    this.connectionStats.stats.bytesOut += datagram.length;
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
      gap: (tick) => events.emit('gap', tick),
      fault: (error) => events.emit('fault', error),
    };
  }
}

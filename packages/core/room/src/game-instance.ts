import { memberWith, type Lineup } from '#core/seats';
import { CONNECTED, RulesFault } from '#core/sim';
import { connectionTag, encodeControl } from '#core/wire';
import type { ChallengeResponse, Channel, ClientControl, Phase, RoomControl } from '#core/wire';
import { Chat } from './chat.js';
import type { ServerConnection } from './connection.js';
import { DROP_REASONS } from './contract.js';
import type { Admission, ChatRequest, GameInstanceConfig, MatchEnd, Peer, RoomCounters, Save } from './contract.js';
import { MAX_CATCH_UP_MS, RESUME_WAIT_MS } from './limits.js';
import { Match, syncMemberOf } from './match.js';
import { Roster } from './roster.js';
import { Schedule } from './schedule.js';
import { ConnectionTable } from './connection-table.js';

/**
 * One match and its connections. It has no socket and no clock: whoever runs it hands it datagrams and the time, and
 * calls `advance` again at `nextWakeMs`.
 */
export class GameInstance {
  readonly counters = newCounters();
  readonly match: Match;
  private readonly roster = new Roster();
  private readonly chat: Chat;
  private readonly connections: ConnectionTable;
  private readonly schedule: Schedule;
  private readonly resumeByMs: number;
  private phase: Phase;
  private countdownEndsMs: number | undefined;
  /** As last reported. */
  private joinable: boolean | undefined;
  private suspended = false;
  /** What every connection is told once the room is over, or has moved. */
  private farewell: Uint8Array | undefined;
  /** From its end until that is stored. If that takes too long, the clients ask the lobby. */
  private muted = false;
  private nowMs: number;

  constructor(
    private readonly config: GameInstanceConfig,
    nowMs: number,
  ) {
    const match = (this.match = new Match(config, this.roster, this.counters));
    const { packetsPerSecond } = match.sync;
    this.chat = new Chat(config, match.simulation, this.roster, this.counters);
    this.connections = new ConnectionTable(config, match.runs, packetsPerSecond, this.counters, {
      established: (connection, channel, response) => this.welcome(connection, channel, response),
      control: (connection, control) => this.onControl(connection, control),
      lost: (connection) => this.drop(connection),
    });
    this.schedule = new Schedule(match.simulation.layout.tickRate, packetsPerSecond, nowMs);
    this.nowMs = nowMs;
    this.counters.tick = match.tick;
    // The room's record may be ahead of the checkpoint, or behind it.
    this.phase = match.tick > 0 || config.lineup.start === 'made' ? 'resuming' : 'waiting';
    this.resumeByMs = nowMs + RESUME_WAIT_MS;
    // A restored match reports it on its first tick, since the room's record may be ahead of the checkpoint.
    this.joinable = config.checkpoint ? undefined : true;
    this.roster.follow(config.lineup);
    match.shareRoster();
  }

  get nextWakeMs(): number {
    return this.schedule.nextSendMs;
  }

  /** No goodbye is left to send, so the socket may close. */
  get done(): boolean {
    return this.farewell !== undefined && this.connections.idle;
  }

  admit(admission: Admission): void {
    if (memberWith(this.match.lineup, admission.tokenHash)) this.connections.admit(admission);
  }

  /** Takes the room's members as they now are. A connection or a ticket lasts only as long as its token. */
  follow(lineup: Lineup, nowMs: number): void {
    if (this.farewell) return;
    const { match, roster } = this;
    const tokenHashes = new Set(lineup.members.flatMap(({ tokens }) => tokens.map(({ hash }) => hash)));
    match.lineup = lineup;
    this.noteTime(nowMs);
    this.connections.revokeTickets((tokenHash) => !tokenHashes.has(tokenHash));

    const ousted = roster.all().filter(({ connection }) => connection && !tokenHashes.has(connection.tokenHash));
    for (const { member, connection } of ousted) {
      this.closeGracefully(connection!, { type: 'goodbye', reason: lineup.removed[member.id] ?? 'replaced' });
    }
    roster.follow(lineup);
    match.shareRoster();
    for (const participant of ousted) if (roster.get(participant.member.id)) roster.put(participant.member, undefined);
    this.countPlayers();

    for (const memberId of lineup.rowsWanted) {
      const row = match.rowOf(memberId);
      this.config.notify({ type: 'lastRow', memberId, row: row ?? {} });
    }
    if ((lineup.countdownMs === undefined) !== (this.countdownEndsMs === undefined)) {
      this.countdownEndsMs = lineup.countdownMs === undefined ? undefined : nowMs + lineup.countdownMs;
      roster.broadcast(this.countdown());
    }
    if (lineup.closing) this.close(lineup.closing);
  }

  /** Sends a line that has come back from `screenChat`. */
  say(request: ChatRequest): void {
    if (!this.farewell) this.chat.deliver(request);
  }

  receive(datagram: Uint8Array, from: Peer, nowMs: number): void {
    this.noteTime(nowMs);
    this.connections.receive(datagram, from, nowMs);
  }

  peerClosed(peer: Peer): void {
    this.connections.peerClosed(peer);
  }

  /** Runs the ticks that are due and sends what is due. A fault in the rules ends the match; it is not thrown. */
  advance(nowMs: number): void {
    const { schedule, connections } = this;
    this.noteTime(nowMs);
    const sending = schedule.takeSend(nowMs);
    try {
      if (sending) connections.sweep(nowMs);
      if (sending && this.isReadyToPlay()) this.play();
      // Time that passes while the match waits for its back end is not made up for.
      if (this.match.backEnd.isBackedUp) schedule.startTicking();
      if (this.running) this.counters.skippedTicks += schedule.skipOverdue(nowMs);
      while (this.running && schedule.takeTick(nowMs)) this.step();
      if (sending && !this.muted) this.send();
    } catch (error) {
      if (!(error instanceof RulesFault)) throw error;
      this.crash(error);
    }
  }

  private close(reason: 'empty' | 'closed'): void {
    try {
      if (this.match.owesLeave && !this.suspended) this.step();
    } catch (error) {
      if (!(error instanceof RulesFault)) throw error;
      this.crash(error);
    }
    this.end(reason);
  }

  private end(reason: 'finished' | 'empty' | 'closed'): void {
    if (this.farewell) return;
    const result = this.match.tick > 0 && reason !== 'empty' ? this.match.result() : undefined;
    this.match.noteEnd(reason);
    this.conclude({ reason, tick: this.match.tick, result }, { type: 'goodbye', reason, result });
  }

  /** The end is on record. Clients are told only now, so that none is told an end that another host could undo. */
  endStored(): void {
    this.muted = false;
  }

  save(): Save {
    return this.match.save();
  }

  /** Stops time for good, so that the match can go on elsewhere from this save. */
  suspend(): Save {
    this.suspended = true;
    return this.match.save(true);
  }

  /** Sends the clients to look for the match's new home. */
  redirect(): void {
    if (this.farewell) return;
    this.closeAll({ type: 'moved' });
    // A move is a pause for the players, so this does not wait for the next send.
    this.connections.send(this.nowMs);
  }

  private get running(): boolean {
    return this.phase === 'playing' && !this.suspended && !this.match.backEnd.isBackedUp;
  }

  private noteTime(nowMs: number): void {
    const overdueMs = nowMs - Math.max(this.nowMs, this.nextWakeMs);
    if (overdueMs > MAX_CATCH_UP_MS) this.connections.discountStall(overdueMs);
    this.nowMs = nowMs;
  }

  private isReadyToPlay(): boolean {
    const { layout, state } = this.match.simulation;
    if (this.suspended) return false;
    if (this.phase === 'waiting') {
      const bots = this.match.lineup.members.filter(({ bot }) => bot).length;
      const { players } = this.counters;
      return this.match.lineup.start !== 'held' && players > 0 && players + bots >= layout.minPlayers;
    }
    if (this.phase !== 'resuming') return false;
    const wasPlaying = (player: number): boolean =>
      state.tick > 0 ? state.presence[player] === CONNECTED && !state.roleOf(player).bot : player > 0;
    const awaited = this.roster
      .all()
      .some(({ member, connection }) => !connection && !member.bot && wasPlaying(member.player));
    return !awaited || this.nowMs >= this.resumeByMs;
  }

  private send(): void {
    if (!this.match.broken) this.match.sync.publish(this.running, this.nowMs);
    this.connections.send(this.nowMs);
  }

  private play(): void {
    // The last to return has had no packet, and so has nothing in view for the events of the coming tick to be at.
    if (this.phase === 'resuming') this.send();
    this.phase = 'playing';
    this.schedule.startTicking();
    if (this.match.lineup.takeOver) this.roster.startTakingOver();
    this.roster.broadcast({ type: 'phase', phase: this.phase });
    this.config.notify({ type: 'started' });
  }

  private step(): void {
    const { counters, match } = this;
    const { simulation } = match;
    // A checkpoint may have been taken on the last tick.
    if (!simulation.finished) match.step();
    counters.ticks++;
    counters.tick = match.tick;
    counters.entities = simulation.state.entityCount;
    if (this.joinable !== simulation.joinable) {
      this.joinable = simulation.joinable;
      this.config.notify({ type: 'joinable', joinable: this.joinable });
    }
    if (simulation.finished) this.end('finished');
  }

  private crash(fault: RulesFault): void {
    // `interest` threw over the last snapshot of a finished match. The goodbye goes without it.
    if (this.farewell) return this.roster.all().forEach(({ connection }) => connection && this.closeBody(connection));
    const { cause, message } = fault;
    this.match.noteEnd('crashed');
    const error = cause instanceof Error ? `${message}\n${cause.stack}` : message;
    this.conclude({ reason: 'crashed', tick: fault.tick, error }, { type: 'goodbye', reason: 'crashed' });
  }

  private conclude(end: MatchEnd, goodbye: RoomControl): void {
    this.phase = 'ended';
    this.muted = true;
    // The last snapshot goes beside the goodbye. Lockstep's small packets would only hold the goodbye up.
    this.closeAll(goodbye, end.reason === 'finished' && !this.match.simulation.layout.lockstep);
    this.config.ended(end);
  }

  private closeAll(last: RoomControl, keepBodies = false): void {
    this.farewell = encodeControl(last);
    for (const { connection } of this.roster.all()) {
      if (connection && keepBodies) this.connections.closeGracefully(connection, this.farewell, this.nowMs);
      else if (connection) this.closeGracefully(connection, this.farewell);
    }
  }

  private closeGracefully(connection: ServerConnection, last: RoomControl | Uint8Array): void {
    this.closeBody(connection);
    this.connections.closeGracefully(connection, last, this.nowMs);
  }

  private closeBody({ channel }: ServerConnection): void {
    if (!channel?.body) return;
    this.match.sync.close(channel.body);
    channel.body = undefined;
  }

  private welcome(
    connection: ServerConnection,
    channel: Channel,
    { layoutHash, previousTag }: ChallengeResponse,
  ): void {
    const { match, roster, phase } = this;
    if (this.farewell) return this.closeGracefully(connection, this.farewell);
    if (layoutHash !== match.simulation.layout.hash)
      return this.closeGracefully(connection, { type: 'goodbye', reason: 'incompatible' });

    const member = memberWith(this.match.lineup, connection.tokenHash)!;
    const age = ({ tokenHash }: ServerConnection): number => member.tokens.findIndex(({ hash }) => hash === tokenHash);
    const earlier = roster.get(member.id)?.connection;
    const replaced = earlier && age(earlier) > age(connection) ? connection : earlier;
    if (replaced) this.closeGracefully(replaced, { type: 'goodbye', reason: 'replaced' });
    if (replaced === connection) return;

    roster.put(member, connection);
    connection.tell({
      type: 'welcome',
      build: this.config.build,
      phase,
      options: match.options,
      roster: roster.entries(),
    });
    if (this.countdownEndsMs !== undefined) connection.tell(this.countdown());
    match.shareRoster();
    const handshake = { tag: connectionTag(match.runs, connection.id), previousTag };
    channel.body = match.sync.open(syncMemberOf(member), channel, handshake);
    this.reportPresence();
  }

  private countdown(): RoomControl {
    const { countdownEndsMs: endsMs } = this;
    return {
      type: 'countdown',
      leftMs: endsMs === undefined ? undefined : Math.max(0, Math.round(endsMs - this.nowMs)),
    };
  }

  private onControl(connection: ServerConnection, control: ClientControl): void {
    const participant = this.roster.connectedBy(connection);
    if (!participant || this.farewell) return;
    if (control.type === 'disconnect') {
      this.connections.closeGracefully(connection, undefined, this.nowMs);
      this.drop(connection);
    } else {
      this.chat.receive(participant, control.text, !!control.team, this.nowMs);
    }
  }

  private drop(connection: ServerConnection): void {
    this.closeBody(connection);
    this.roster.put(this.roster.connectedBy(connection)!.member, undefined);
    this.reportPresence();
  }

  /** The connections are the one source of who is connected. The room's record only follows them. */
  private reportPresence(): void {
    const tokenHashes = this.roster.all().flatMap(({ connection }) => connection?.tokenHash ?? []);
    this.config.notify({ type: 'presence', tokenHashes });
    this.countPlayers();
  }

  private countPlayers(): void {
    this.counters.players = this.roster
      .all()
      .filter(({ member, connection }) => member.player > 0 && connection).length;
  }
}

export function newCounters(): RoomCounters {
  const dropped = Object.fromEntries(DROP_REASONS.map((reason) => [reason, 0])) as RoomCounters['dropped'];
  const traffic = { sentBytes: 0, sentPackets: 0, receivedBytes: 0, receivedPackets: 0 };
  return {
    tick: 0,
    ticks: 0,
    skippedTicks: 0,
    players: 0,
    entities: 0,
    ...traffic,
    clampedValues: 0,
    failedSpawns: 0,
    inputsOnTime: 0,
    inputsMissed: 0,
    dropped,
  };
}

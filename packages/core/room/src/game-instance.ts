import type { Lineup } from '#core/seats';
import { CONNECTED, RulesFault } from '#core/sim';
import type { Phase, RoomControl } from '#core/wire';
import type { ConnectionTable } from './connection-table.js';
import { type GameInstanceConfig, type MatchEnd, type Peer, RoomCounters, type Save } from './contract.js';
import { MAX_CATCH_UP_MS, RESUME_WAIT_MS } from './limits.js';
import { Match } from './match.js';
import { Presence } from './presence.js';
import { Schedule } from './schedule.js';

/**
 * One match and its connections. It has no socket and no clock: whoever runs it hands it datagrams and the time, and
 * calls `advance` again at `nextWakeMs`.
 */
export class GameInstance {
  readonly counters = new RoomCounters();
  readonly match: Match;
  readonly presence: Presence;
  phase: Phase;
  private readonly connections: ConnectionTable;
  private readonly schedule: Schedule;
  private readonly resumeByMs: number;
  /** As last reported. */
  private joinable: boolean | undefined;
  private suspended = false;
  /** From its end until that is stored. If that takes too long, the clients ask the lobby. */
  private muted = false;

  constructor(
    private readonly config: GameInstanceConfig,
    public nowMs: number,
  ) {
    const match = (this.match = new Match(config, this.counters));
    this.presence = new Presence(config, match, this);
    this.connections = this.presence.connections;
    this.schedule = new Schedule(match.simulation.layout.tickRate, match.sync.packetsPerSecond, nowMs);
    this.counters.tick = match.tick;
    // The room's record may be ahead of the checkpoint, or behind it.
    this.phase = match.tick > 0 || config.lineup.start === 'made' ? 'resuming' : 'waiting';
    this.resumeByMs = nowMs + RESUME_WAIT_MS;
    // A restored match reports it on its first tick, since the room's record may be ahead of the checkpoint.
    this.joinable = config.checkpoint ? undefined : true;
  }

  get nextWakeMs(): number {
    return this.schedule.nextSendMs;
  }

  /** No goodbye is left to send, so the socket may close. */
  get done(): boolean {
    return this.presence.farewell !== undefined && this.connections.idle;
  }

  /** Takes the room's members as they now are. */
  follow(lineup: Lineup, nowMs: number): void {
    if (this.presence.farewell) return;
    this.noteTime(nowMs);
    this.presence.follow(lineup);
    for (const memberId of lineup.rowsWanted) {
      this.config.notify({ type: 'lastRow', memberId, row: this.match.rowOf(memberId) ?? {} });
    }
    if (lineup.closing) this.close(lineup.closing);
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
    if (this.presence.farewell) return;
    const result = this.match.tick > 0 && reason !== 'empty' ? this.match.result() : undefined;
    this.match.noteEnd(reason);
    this.conclude({ reason, tick: this.match.tick, result }, { type: 'goodbye', reason, result });
  }

  /** The end is on record. Clients are told only now, so that none is told an end that another host could undo. */
  endStored(): void {
    this.muted = false;
  }

  /** Stops time for good, so that the match can go on elsewhere from this save. */
  suspend(): Save {
    this.suspended = true;
    return this.match.save(true);
  }

  /** Sends the clients to look for the match's new home. */
  redirect(): void {
    if (this.presence.farewell) return;
    this.presence.closeAll({ type: 'moved' });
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
    const awaited = this.match.roster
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
    if (this.match.lineup.takeOver) this.match.roster.startTakingOver();
    this.match.roster.broadcast({ type: 'phase', phase: this.phase });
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
    if (this.presence.farewell) return this.presence.closeBodies();
    const { cause, message } = fault;
    this.match.noteEnd('crashed');
    const error = cause instanceof Error ? `${message}\n${cause.stack}` : message;
    this.conclude({ reason: 'crashed', tick: fault.tick, error }, { type: 'goodbye', reason: 'crashed' });
  }

  private conclude(end: MatchEnd, goodbye: RoomControl): void {
    this.phase = 'ended';
    this.muted = true;
    // The last snapshot goes beside the goodbye. Lockstep's small packets would only hold the goodbye up.
    this.presence.closeAll(goodbye, end.reason === 'finished' && !this.match.simulation.layout.lockstep);
    this.config.ended(end);
  }
}

import type { Room, Seat, Transport } from '#core/api';
import { Session } from '#core/session';
import type { CloseReason, Playing, SessionStats, SyncClass } from '#core/session';
import { type Game, layoutOf, type MatchResult, prepareGame, type Schema } from '#core/sim';
import { decodeTicket, ProtocolVersionError } from '#core/wire';
import { LobbyError } from './http.js';
import { MAX_REMEMBERED_TICKETS, QUEUE_START_MS } from './limits.js';
import type { Environment, Platform } from './platform.js';
import { closeReasonOf, isFinal, refusalToEnter, retryGapMs } from './refusals.js';
import { Route } from './route.js';
import type { RouteOptions } from './route.js';
import { Conditions } from './waiting.js';

const ENTER_MS = 12_000;
/** For each half of an attempt to connect: asking the lobby, and reaching the room. */
const STEP_MS = 3000;
/** Longer than a server holds a seat by default, so that a restart has time too. */
const GIVE_UP_MS = 300_000;
/**
 * A room sends at least four packets a second. After this much silence, the client keeps its connection and probes the
 * host with a rejoin. If the host answers, the link is at fault, and the next probe waits.
 */
const PROBE_AFTER_MS = 350;
const PROBE_INTERVAL_MS = 10_000;
const LEAVE_MS = 1000;

export interface Connection<S extends Schema = Schema> extends Playing<S> {
  /** As the lobby last gave it. Keep its `room.id` and `token` to rejoin after a reload. */
  readonly seat: Seat;
  readonly stats: SessionStats & { readonly transport: Transport };
  /** Predicts with another build of the rules, as after a `build` event. */
  useGame(game: Game<S>): void;
  /** Gives up the seat. */
  leave(): Promise<void>;
  /** Closes, and keeps the seat for `lobby.rejoin`, as if the link had dropped. */
  disconnect(): void;
}

export interface ConnectionOptions<S extends Schema> extends RouteOptions {
  readonly seat: Seat;
  readonly schema: S;
  readonly game?: Game<S>;
  readonly build?: string;
  readonly signal?: AbortSignal;
  /** Entering is not done until the match has started. */
  readonly awaitStart?: boolean;
  rejoin(seat: Seat, timeoutMs: number): Promise<Seat>;
  room(seat: Seat): Promise<Room>;
  leave(seat: Seat): Promise<void>;
}

/** Resolves once the room has accepted the connection. */
export async function enter<S extends Schema>(
  platform: Platform,
  options: ConnectionOptions<S>,
): Promise<Connection<S>> {
  const connection = new LiveConnection(platform, options, await platform.loadSync(layoutOf(options.schema)));
  await connection.start();
  return connection;
}

/** A session on its platform's clock and sockets, which reconnects by itself. */
class LiveConnection<S extends Schema> extends Session<S> implements Connection<S> {
  declare readonly stats: SessionStats & { transport: Transport };
  seat: Seat;
  private readonly route: Route;
  private cancelTimer: (() => void) | undefined;
  private timerMs = Infinity;
  private failure = 'the room did not answer';
  /** The first entry or a recovery is under way. */
  private busy = true;
  private leaving = false;
  private nextProbeMs = 0;
  private readonly conditions: Conditions;

  constructor(
    private readonly platform: Platform,
    private readonly options: ConnectionOptions<S>,
    Sync: SyncClass,
  ) {
    const { seat, schema, game, build = seat.room.build } = options;
    super({ schema, game, build, player: seat.player, cipher: platform.cipher, Sync });
    this.seat = seat;
    this.conditions = new Conditions(platform);
    this.route = new Route(platform, options, {
      isUnanswered: () => this.connection?.answered === false,
      rttMs: () => this.stats.rttMs,
      changed: () => this.flush(),
      ready: () => {
        this.connection?.reroute(this.nowMs());
        this.advance();
      },
      datagram: (datagram) => this.receive(datagram),
      closed: (cause) => this.socketClosed(cause),
    });
  }

  async start(): Promise<void> {
    this.events.paused = true;
    const { signal } = this.options;
    const giveUp = (): void => this.disconnect();
    if (signal?.aborted) throw signal.reason;
    signal?.addEventListener('abort', giveUp);
    try {
      await this.dial(this.seat);
      // The room may have ended or moved since the lobby gave the seat.
      await this.recover(ENTER_MS);
      if (this.options.awaitStart) await this.conditions.until(() => this.phase !== 'waiting', QUEUE_START_MS);
    } finally {
      signal?.removeEventListener('abort', giveUp);
    }
    if (signal?.aborted) throw signal.reason;
    if (this.status === 'closed') throw refusalToEnter(this.closeReason!, this.failure);
    // The first packet's events are emitted once the caller has had the chance to add listeners.
    this.platform.after(0, () => {
      this.events.paused = false;
      this.flush();
    });
  }

  /** Rules with a `prepare` take over once it has run. */
  override useGame(game: Game<S>): void {
    if (!game.rules.prepare) return super.useGame(game);
    prepareGame(game)
      .then(() => super.useGame(game))
      .catch((error: Error) => this.events.emit('fault', error));
  }

  async leave(): Promise<void> {
    if (this.status === 'closed') return;
    this.leaving = true;
    const left = this.options.leave(this.seat).catch(() => {});
    // The room's goodbye closes the connection. Closing it first would show as a drop before the leave.
    await this.conditions.until(() => this.status !== 'connected', LEAVE_MS);
    this.close('left');
    this.flush();
    await left;
  }

  protected override close(reason: CloseReason, result?: MatchResult): void {
    super.close(this.leaving && reason === 'replaced' ? 'left' : reason, result);
  }

  protected nowMs(): number {
    return this.platform.nowMs();
  }

  protected transmit(datagram: Uint8Array): void {
    this.route.send(datagram);
  }

  protected changed(): void {
    // A connection that has closed goes on naming the transport that it had.
    if (this.status !== 'closed') this.stats.transport = this.route.transport;
    this.conditions.check();
    if (this.status === 'closed') {
      this.cancelTimer?.();
      this.route.close();
      return;
    }
    if (this.needsRejoin && !this.busy) void this.recover(GIVE_UP_MS);

    const wakeMs = Math.min(this.nextWakeMs, this.route.nextDueMs);
    if (wakeMs >= this.timerMs) return;
    this.cancelTimer?.();
    this.timerMs = wakeMs;
    this.cancelTimer = this.platform.after(wakeMs - this.nowMs(), () => this.wake());
  }

  private get needsRejoin(): boolean {
    if (this.leaving || this.status === 'closed') return false;
    return this.status === 'reconnecting' || (this.silentMs > PROBE_AFTER_MS && this.nowMs() >= this.nextProbeMs);
  }

  private wake(): void {
    this.timerMs = Infinity;
    this.route.advance();
    this.advance();
  }

  private async dial(seat: Seat): Promise<void> {
    const { route } = this;
    const transport = route.choose(seat);
    let credentials;
    try {
      credentials = decodeTicket(seat.ticket);
    } catch (error) {
      if (!(error instanceof ProtocolVersionError)) throw error;
      return this.close('incompatible');
    }
    spendTicket(this.platform, seat.ticket);
    this.seat = seat;
    this.open(credentials);
    route.open(transport, seat);
    this.changed();
    do {
      await this.conditions.until(
        () => this.status !== 'reconnecting' || !this.connection,
        STEP_MS + 2 * route.simulatedRttMs,
      );
    } while (this.isWelcomeArriving);
    if (this.status === 'connected') route.worked();
  }

  private socketClosed(cause: string): void {
    this.failure = cause;
    this.route.close();
    this.interrupt();
    this.flush();
  }

  private async recover(giveUpMs: number): Promise<void> {
    this.busy = true;
    const startedMs = this.nowMs();
    const recovered = (): boolean => !this.needsRejoin;
    while (!recovered()) {
      const triedMs = this.nowMs();
      await this.tryRejoin();
      const elapsedMs = this.nowMs() - startedMs;
      if (!recovered() && elapsedMs > giveUpMs) this.close('unreachable');
      const gapMs = retryGapMs(elapsedMs, this.platform.random());
      await this.conditions.until(recovered, Math.max(0, triedMs + gapMs - this.nowMs()));
    }
    this.busy = false;
    this.flush();
  }

  private async tryRejoin(): Promise<void> {
    try {
      // Aborted and not just abandoned: a ticket that was granted late would void the next attempt's.
      const seat = await this.options.rejoin(this.seat, STEP_MS);
      // The old connection may have recovered meanwhile.
      const hasMoved = seat.room.host !== this.seat.room.host || seat.room.udpPort !== this.seat.room.udpPort;
      if (this.needsRejoin && (hasMoved || this.status === 'reconnecting')) await this.dial(seat);
      else this.nextProbeMs = this.nowMs() + PROBE_INTERVAL_MS;
    } catch (error) {
      if (!isFinal(error)) return;
      await this.closeIfOver(error);
    }
  }

  /** The room's record says why the lobby refused. While it is unavailable or stale, the rejoins go on. */
  private async closeIfOver(refusal: LobbyError): Promise<void> {
    let room: Room | undefined;
    try {
      room = await this.options.room(this.seat);
    } catch (error) {
      if (!isFinal(error)) return;
    }
    const reason = closeReasonOf(refusal, this.seat, room);
    if (reason) this.close(reason, room?.result as MatchResult | undefined);
  }
}

/** A second connection with the same keys would repeat their nonces. */
function spendTicket({ spentTickets }: Environment, ticket: string): void {
  if (spentTickets.has(ticket))
    throw new LobbyError('bad_request', 0, 'This ticket has been used: rejoin to get a new one.');
  spentTickets.add(ticket);
  if (spentTickets.size > MAX_REMEMBERED_TICKETS) spentTickets.delete(spentTickets.values().next().value!);
}

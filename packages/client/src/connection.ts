import type { ErrorCode, Room, Seat } from '#api';
import { loadLockstep, Session } from '#session';
import type { CloseReason, LinkOptions, Playing, SessionOptions, SessionStats } from '#session';
import type { Game, MatchResult, Schema } from '#sim';
import { decodeTicket } from '#wire';
import { LobbyError } from './http.js';
import type { Platform } from './platform.js';
import { Route } from './route.js';
import type { Transport } from './route.js';

export type { Platform };

/** With no answer over UDP in this long, `auto` tries a WebSocket. */
const UDP_TRIAL_MS = 1000;
const ENTER_MS = 12_000;
/** For each half of an attempt to connect: asking the lobby, and reaching the room. */
const STEP_MS = 3000;
/** Attempts come quickly while a restore is likely, and then slow down. */
const MIN_RETRY_MS = 200;
const MAX_RETRY_MS = 2000;
/** Longer than a server holds a seat by default, so that a restart has time too. */
const GIVE_UP_MS = 300_000;
const LEAVE_MS = 1000;
const MAX_REMEMBERED_TICKETS = 10_000;

const FINAL_REFUSALS: Partial<Record<ErrorCode | 'unreachable', CloseReason>> = {
  seat_expired: 'timed-out',
  kicked: 'kicked',
};

export interface Connection<S extends Schema = Schema> extends Playing<S> {
  /** As the lobby last gave it. Keep its `room.id` and `token` to rejoin after a reload. */
  readonly seat: Seat;
  readonly stats: SessionStats & { readonly transport: Transport };
  /** Predicts with another build of the rules, as after a `build` event. */
  useGame(game: Game<S>): void;
  /** Gives up the seat. */
  leave(): Promise<void>;
}

export interface ConnectionOptions<S extends Schema> {
  readonly seat: Seat;
  readonly schema: S;
  readonly game?: Game<S>;
  readonly transport?: 'auto' | Transport;
  readonly link?: LinkOptions;
  relayUrl(seat: Seat): string;
  rejoin(seat: Seat): Promise<Seat>;
  room(seat: Seat): Promise<Room>;
  leave(seat: Seat): Promise<void>;
}

/** A second connection with the same keys would repeat their nonces. */
const usedTickets = new Set<string>();

function spend(ticket: string): void {
  if (usedTickets.has(ticket))
    throw new LobbyError('bad_request', 0, 'This ticket has been used: rejoin to get a new one.');
  usedTickets.add(ticket);
  if (usedTickets.size > MAX_REMEMBERED_TICKETS) usedTickets.delete(usedTickets.values().next().value!);
}

/** Resolves once the room has accepted the connection. */
export async function enter<S extends Schema>(
  platform: Platform,
  options: ConnectionOptions<S>,
): Promise<Connection<S>> {
  const connection = new LiveConnection(platform, options, await loadLockstep(options.schema));
  await connection.start();
  return connection;
}

/** A session on the real clock and real sockets, which finds its own way back after a break. */
class LiveConnection<S extends Schema> extends Session<S> implements Connection<S> {
  declare readonly stats: SessionStats & { transport: Transport };
  seat: Seat;
  private readonly route: Route;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private timerMs = Infinity;
  private udpTrialEndsMs = Infinity;
  private udpFailed = false;
  private failure = 'the room did not answer';
  /** The first entry or a recovery is under way. */
  private busy = true;
  private leaving = false;
  private readonly waiters = new Set<() => void>();

  constructor(
    private readonly platform: Platform,
    private readonly options: ConnectionOptions<S>,
    Lockstep: SessionOptions<S>['Lockstep'],
  ) {
    super({
      schema: options.schema,
      game: options.game,
      player: options.seat.player,
      cipher: platform.cipher,
      Lockstep,
    });
    this.seat = options.seat;
    this.route = new Route(platform, options.relayUrl, options.link, {
      ready: () => {
        this.line?.reroute(this.nowMs());
        this.advance();
      },
      datagram: (datagram) => this.receive(datagram),
      closed: (cause) => this.socketClosed(cause),
    });
  }

  async start(): Promise<void> {
    this.events.paused = true;
    await this.dial(this.seat);
    // The room may have ended or moved since the lobby gave the seat.
    await this.recover(ENTER_MS);
    if (this.status !== 'connected') throw refusalToEnter(this.closeReason!, this.failure);
    // What the first packet brought is told once the caller has had the chance to listen.
    setTimeout(() => {
      this.events.paused = false;
      this.settle();
    });
  }

  async leave(): Promise<void> {
    if (this.status === 'closed') return;
    this.leaving = true;
    this.line?.tell({ type: 'leave' });
    const confirmed =
      this.status === 'connected' &&
      (await this.until(() => this.status !== 'connected', LEAVE_MS)) &&
      this.closeReason;
    this.close('left');
    this.settle();
    if (!confirmed) await Promise.allSettled([this.options.leave(this.seat)]);
  }

  protected nowMs(): number {
    return performance.now();
  }

  protected transmit(datagram: Uint8Array): void {
    this.route.send(datagram);
  }

  protected changed(): void {
    for (const waiter of this.waiters) waiter();
    if (this.status === 'closed') {
      clearTimeout(this.timer);
      this.route.close();
      return;
    }
    if (this.status === 'reconnecting' && !this.busy && !this.leaving) void this.recover(GIVE_UP_MS);

    const wakeMs = Math.min(this.nextWakeMs, this.route.nextDueMs, this.udpTrialEndsMs);
    if (wakeMs >= this.timerMs) return;
    clearTimeout(this.timer);
    this.timerMs = wakeMs;
    this.timer = setTimeout(() => this.wake(), Math.max(0, Math.ceil(wakeMs - this.nowMs())));
  }

  private wake(): void {
    this.timerMs = Infinity;
    if (this.nowMs() >= this.udpTrialEndsMs) {
      this.udpTrialEndsMs = Infinity;
      if (this.line && !this.line.answered) this.fallBack();
    }
    this.route.pass();
    this.advance();
  }

  private async dial(seat: Seat): Promise<void> {
    const { transport = 'auto', link } = this.options;
    const canUdp = this.platform.openUdp !== undefined && seat.udp !== null;
    if (transport === 'udp' && !canUdp) {
      throw new LobbyError(
        'bad_request',
        0,
        this.platform.openUdp ? 'This room has no public UDP address.' : 'A browser cannot use UDP.',
      );
    }
    const credentials = decodeTicket(seat.ticket);
    spend(seat.ticket);
    this.seat = seat;
    this.stats.transport = transport !== 'ws' && canUdp && !this.udpFailed ? 'udp' : 'ws';
    const simulatedRttMs = 2 * (link?.latencyMs ?? 0);
    const onTrial = transport === 'auto' && this.stats.transport === 'udp';
    this.udpTrialEndsMs = onTrial ? this.nowMs() + UDP_TRIAL_MS + simulatedRttMs : Infinity;
    this.open(credentials);
    this.route.open(this.stats.transport, seat);
    this.changed();
    await this.until(() => this.status !== 'reconnecting' || !this.line, STEP_MS + 2 * simulatedRttMs);
    // Silence on both ways was the room's, and says nothing against UDP.
    this.udpFailed ||= onTrial && this.stats.transport === 'ws' && this.status === 'connected';
  }

  /** To the room this is a change of address, so the ticket still serves. */
  private fallBack(): void {
    this.stats.transport = 'ws';
    this.route.open('ws', this.seat);
  }

  private socketClosed(cause: string): void {
    if (this.udpTrialEndsMs !== Infinity && this.stats.transport === 'udp' && !this.line?.answered)
      return this.fallBack();
    this.failure = cause;
    this.route.close();
    this.interrupt();
    this.settle();
  }

  private async recover(giveUpMs: number): Promise<void> {
    this.busy = true;
    const startedMs = this.nowMs();
    const recovered = (): boolean => this.status !== 'reconnecting' || this.leaving;
    while (!recovered()) {
      await this.tryRejoin();
      const elapsedMs = this.nowMs() - startedMs;
      if (!recovered() && elapsedMs > giveUpMs) this.close('lost');
      await this.until(recovered, Math.min(MAX_RETRY_MS, Math.max(MIN_RETRY_MS, elapsedMs / 30)));
    }
    this.busy = false;
    this.settle();
  }

  private async tryRejoin(): Promise<void> {
    try {
      const seat = await within(STEP_MS, this.options.rejoin(this.seat));
      // The old connection may have come back to life meanwhile.
      if (seat && this.status === 'reconnecting' && !this.leaving) await this.dial(seat);
    } catch (error) {
      if (!(error instanceof LobbyError) || error.status < 400 || error.status === 429 || error.status >= 500) return;
      const room = error.code === 'room_ended' ? await this.options.room(this.seat).catch(() => undefined) : undefined;
      this.close(room?.endReason ?? FINAL_REFUSALS[error.code] ?? 'lost', room?.result as MatchResult | undefined);
    }
  }

  /** Resolves to whether the condition came true in time. */
  private async until(condition: () => boolean, timeoutMs: number): Promise<boolean> {
    let waiter!: () => void;
    const met = new Promise<true>((resolve) => (waiter = () => condition() && resolve(true)));
    this.waiters.add(waiter);
    waiter();
    const inTime = await within(timeoutMs, met);
    this.waiters.delete(waiter);
    return inTime === true;
  }
}

/** Undefined if the promise takes longer. */
function within<T>(timeoutMs: number, promise: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), timeoutMs);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function refusalToEnter(reason: CloseReason, failure: string): LobbyError {
  if (reason === 'lost') return new LobbyError('unreachable', 0, `Could not enter the room: ${failure}.`);
  if (reason === 'incompatible')
    return new LobbyError('bad_request', 0, "The room's game has another schema than the one passed as `game`.");
  if (reason === 'kicked') return new LobbyError('kicked', 0, 'This seat was removed from the room.');
  if (reason === 'timed-out' || reason === 'left' || reason === 'replaced')
    return new LobbyError('seat_expired', 0, 'This seat is no longer held.');
  return new LobbyError('room_ended', 0, 'The room has ended.');
}
